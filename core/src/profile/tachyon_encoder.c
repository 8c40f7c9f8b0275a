#include "profile/tachyon_encoder.h"

#include "base/error.h"
#include "base/varint.h"
#include "profile/tachyon_format.h"

#include <string.h>

enum {
    MAX_REPEATS = 16384, /* CPython's reader makes a list of a record's samples */
    SAMPLE_SIZE = PYU_VARINT_MAX + 1,
    RECORD_SIZE = RECORD_HEAD_SIZE + SAMPLE_SIZE + (2 + PYU_TACHYON_MAX_DEPTH) * PYU_VARINT_MAX,
};

static bool fail_argument(pyu_error *error, const char *what) {
    return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the profile has %s", what);
}

static bool check_view(const pyu_profile_view *view, pyu_error *error) {
    const pyu_catalog *catalog = view->catalog;
    for (size_t i = 0; i < catalog->location_count; i++) {
        const pyu_location *place = &catalog->locations[i];
        if (pyu_max(place->function, place->file) >= catalog->string_count)
            return fail_argument(error, "a location without its names");
    }
    for (size_t i = 0; i < view->node_count; i++) {
        const pyu_node *node = &view->nodes[i];
        if (node->location >= catalog->location_count ||
            (node->parent != PYU_NONE && node->parent >= i))
            return fail_argument(error, "a node without its location or parent");
    }
    pyu_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < view->thread_count; i++) {
        const pyu_profile_thread *thread = &view->threads[i];
        ok = (pyu_map_put(&seen, thread->tid, (uint32_t)thread->interpreter, 0) ||
              PYU_FAIL_MEMORY(error)) &&
             (seen.count > i || fail_argument(error, "two threads with one id"));
    }
    pyu_map_clear(&seen);
    return ok;
}

bool pyu_encoder_start(pyu_encoder *encoder, const pyu_profile_view *view, uint8_t status,
                       pyu_error *error) {
    *encoder = (pyu_encoder){.view = view,
                             .tables = pyu_tables_open(view->catalog),
                             .status = status,
                             .thread = PYU_NONE};
    if (!check_view(view, error))
        return false;
    encoder->threads = calloc(view->thread_count + 1, sizeof *encoder->threads);
    if (!encoder->threads || !PYU_RESERVE(encoder->repeats, MAX_REPEATS * SAMPLE_SIZE))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < view->thread_count; i++)
        encoder->threads[i].node = PYU_NONE;
    return true;
}

void pyu_encoder_free(pyu_encoder *encoder) {
    pyu_tables_free(&encoder->tables);
    free(encoder->threads);
    free(encoder->repeats.items);
    free(encoder->records.items);
}

static void spell_stack(const pyu_encoder *encoder, uint32_t node, pyu_written_stack *stack) {
    const pyu_node *nodes = encoder->view->nodes;
    size_t depth = 0;
    for (; node != PYU_NONE && depth < PYU_TACHYON_MAX_DEPTH; node = nodes[node].parent)
        stack->locations[depth++] = nodes[node].location;
    if (node != PYU_NONE)
        stack->locations[depth - 1] = pyu_tables_cut_marker(&encoder->tables);
    stack->depth = depth;
}

static uint8_t *put_head(const pyu_encoder *encoder, uint8_t *to, uint8_t kind) {
    const pyu_profile_thread *thread = &encoder->view->threads[encoder->thread];
    uint32_t interpreter = (uint32_t)thread->interpreter;
    memcpy(to + RECORD_THREAD, &thread->tid, sizeof thread->tid);
    memcpy(to + RECORD_INTERPRETER, &interpreter, sizeof interpreter);
    to[RECORD_KIND] = kind;
    return to + RECORD_HEAD_SIZE;
}

static uint8_t status_of(const pyu_encoder *encoder) {
    return encoder->status | (encoder->view->threads[encoder->thread].is_main ? STATUS_MAIN : 0);
}

/* Moves the thread's clock on to `time`, and returns by how much. It never goes back. */
static uint64_t delay_until(pyu_written_thread *thread, uint64_t time) {
    uint64_t delay = pyu_max(time, thread->time) - thread->time;
    thread->time += delay;
    return delay;
}

bool pyu_encoder_flush(pyu_encoder *encoder, pyu_error *error) {
    if (!encoder->repeat_count)
        return true;
    uint8_t head[RECORD_HEAD_SIZE + PYU_VARINT_MAX];
    uint8_t *end = pyu_varint_put(put_head(encoder, head, KIND_REPEAT), encoder->repeat_count);
    if (!pyu_bytes_append(&encoder->records, head, (size_t)(end - head)) ||
        !pyu_bytes_append(&encoder->records, encoder->repeats.items, encoder->repeats.count))
        return PYU_FAIL_MEMORY(error);
    encoder->repeat_count = encoder->repeats.count = 0;
    return true;
}

static size_t outer_frames_in_common(const pyu_written_stack *a, const pyu_written_stack *b) {
    size_t same = 0;
    while (same < pyu_min(a->depth, b->depth) &&
           a->locations[a->depth - 1 - same] == b->locations[b->depth - 1 - same])
        same++;
    return same;
}

/* Writes the run's first sample if its stack differs from the thread's last. */
static bool change_stack(pyu_encoder *encoder, const pyu_run *run, pyu_error *error) {
    pyu_written_thread *thread = &encoder->threads[encoder->thread];
    pyu_written_stack *old = &encoder->stack, stack;
    spell_stack(encoder, run->node, &stack);
    thread->node = run->node;
    size_t kept = outer_frames_in_common(old, &stack);
    size_t dropped = old->depth - kept, added = stack.depth - kept;
    if (!dropped && !added)
        return true;

    uint8_t record[RECORD_SIZE];
    uint8_t kind = !kept ? KIND_FULL : !dropped ? KIND_SUFFIX : KIND_POP_PUSH;
    uint8_t *end =
        pyu_varint_put(put_head(encoder, record, kind), delay_until(thread, run->first / 1000));
    *end++ = status_of(encoder);
    if (kind != KIND_FULL)
        end = pyu_varint_put(end, kind == KIND_SUFFIX ? kept : dropped);
    end = pyu_varint_put(end, added);
    for (size_t i = 0; i < added; i++) {
        uint32_t frame = 0;
        if (!pyu_tables_frame(&encoder->tables, stack.locations[i], &frame, error))
            return false;
        end = pyu_varint_put(end, frame);
    }
    memcpy(old->locations, stack.locations, stack.depth * sizeof *stack.locations);
    old->depth = stack.depth;
    encoder->run_done = 1;
    return pyu_encoder_flush(encoder, error) &&
           (pyu_bytes_append(&encoder->records, record, (size_t)(end - record)) ||
            PYU_FAIL_MEMORY(error));
}

/* Spaces the run's samples evenly, as far as the current record has room. */
static void repeat(pyu_encoder *encoder, const pyu_run *run) {
    uint64_t count = pyu_min(run->samples - encoder->run_done, MAX_REPEATS - encoder->repeat_count);
    uint64_t first = run->first / 1000, span = pyu_max(run->last / 1000, first) - first;
    uint64_t gaps = pyu_max(run->samples - 1, 1);
    uint64_t step = span / gaps, rest = span % gaps;
    uint64_t time = first + step * encoder->run_done + rest * encoder->run_done / gaps;
    uint64_t owed = rest * encoder->run_done % gaps;

    pyu_written_thread thread = encoder->threads[encoder->thread];
    uint8_t status = status_of(encoder);
    uint8_t *end = encoder->repeats.items + encoder->repeats.count;
    for (uint64_t i = 0; i < count; i++) {
        end = pyu_varint_put(end, delay_until(&thread, time));
        *end++ = status;
        owed += rest;
        bool carries = owed >= gaps;
        time += step + carries;
        owed -= carries ? gaps : 0;
    }
    encoder->threads[encoder->thread] = thread;
    encoder->repeats.count = (size_t)(end - encoder->repeats.items);
    encoder->repeat_count += count;
    encoder->run_done += count;
}

static bool begin_run(pyu_encoder *encoder, const pyu_run *run, pyu_error *error) {
    const pyu_profile_view *view = encoder->view;
    uint32_t thread = run->thread;
    if (thread >= view->thread_count || (run->node != PYU_NONE && run->node >= view->node_count))
        return fail_argument(error, "a run without its thread or stack");
    if (run->samples > PYU_TACHYON_MAX_SAMPLES - encoder->samples)
        return PYU_FAIL(error, PYU_LIMIT, 0, "the profile is past the limit of %d samples",
                        PYU_TACHYON_MAX_SAMPLES);
    if (thread != encoder->thread) {
        if (!pyu_encoder_flush(encoder, error))
            return false;
        encoder->thread = thread;
        spell_stack(encoder, encoder->threads[thread].node, &encoder->stack);
    }
    encoder->samples += run->samples;
    return run->node == encoder->threads[thread].node || change_stack(encoder, run, error);
}

bool pyu_encoder_step(pyu_encoder *encoder, const pyu_run *run, pyu_error *error) {
    if (!run->samples)
        return true;
    if (!encoder->run_done && !begin_run(encoder, run, error))
        return false;
    if (encoder->run_done < run->samples)
        repeat(encoder, run);
    if (encoder->run_done >= run->samples)
        encoder->run_done = 0;
    encoder->duration = pyu_max(encoder->duration, encoder->threads[encoder->thread].time);
    return encoder->repeat_count < MAX_REPEATS || pyu_encoder_flush(encoder, error);
}
