#include "profile/tachyon_decoder.h"

#include "profile/tachyon_format.h"

#include <inttypes.h>

/* A few compressed bytes can stand for gigabytes of records. So the memory and the work that a file
 * may ask for are in proportion to its size, beyond an allowance. Real samples have irregular times
 * and stacks, and come nowhere near. */
enum {
    ENTRY_ALLOWANCE = 1500000, /* nodes, counts and threads */
    ENTRIES_PER_BYTE = 4,
    MAX_ENTRIES = 30000000,
    THREAD_ENTRIES = 4,
    WORK_ALLOWANCE = 1 << 26, /* in frames */
    WORK_PER_BYTE = 256,
    RECORD_WORK = 8,
    RUN_WORK = 8,
};

static const uint64_t LATEST = INT64_MAX / 1000; /* in microseconds */

typedef struct thread_state {
    uint32_t node, depth;
    uint64_t clock; /* the sum of its delays, which wrap around to go back */
    uint64_t time, gap;
    bool was_empty;
} thread_state;

typedef struct decoder {
    pyu_input *input;
    const pyu_record_facts *facts;
    pyu_profile *profile;
    PYU_ARRAY(thread_state) threads;
    pyu_map thread_index;
    uint64_t samples;
    uint64_t work, work_limit, entry_limit;
} decoder;

static bool check_limits(const decoder *self, pyu_error *error) {
    const pyu_profile *profile = self->profile;
    uint64_t entries =
        profile->nodes.count + profile->counts.count + THREAD_ENTRIES * profile->threads.count;
    if (entries > self->entry_limit)
        return PYU_FAIL(error, PYU_LIMIT, 0,
                        "its stacks and threads unpack to over %" PRIu64
                        " entries, the limit for its size",
                        self->entry_limit);
    return self->work <= self->work_limit ||
           PYU_FAIL(error, PYU_LIMIT, 0, "it unpacks to far more records than its size warrants");
}

static bool find_thread(decoder *self, const uint8_t *head, uint32_t *index, pyu_error *error) {
    uint64_t tid = pyu_input_load(self->input, head + RECORD_THREAD, 8);
    uint64_t interpreter = pyu_input_load(self->input, head + RECORD_INTERPRETER, 4);
    *index = pyu_map_get(&self->thread_index, tid, interpreter);
    if (*index < self->threads.count)
        return true;
    if (self->threads.count == self->facts->threads)
        return PYU_FAIL_DAMAGED(error, "it has more threads than the %" PRIu64 " in its header",
                                self->facts->threads);
    pyu_profile_thread thread = {.tid = tid, .interpreter = (int64_t)interpreter, .name = PYU_NONE};
    return pyu_profile_add_thread(self->profile, thread, index, error) &&
           ((PYU_PUSH(self->threads, (thread_state){.node = PYU_NONE}) &&
             pyu_map_put(&self->thread_index, tid, interpreter, *index)) ||
            PYU_FAIL_MEMORY(error));
}

static bool claim_samples(decoder *self, uint64_t count, pyu_error *error) {
    if (count > self->facts->samples - self->samples)
        return PYU_FAIL_DAMAGED(error, "it has more samples than the %" PRIu64 " in its header",
                                self->facts->samples);
    self->samples += count;
    return true;
}

static inline bool read_moment(decoder *self, uint32_t index, uint64_t *delay, pyu_error *error) {
    uint8_t status = 0;
    if (!pyu_input_number(self->input, delay, error) ||
        !pyu_input_byte(self->input, &status, error))
        return false;
    self->profile->threads.items[index].is_main |= (status & STATUS_MAIN) != 0;
    return true;
}

/* A sample of the thread's current stack. A profile keeps none of an empty one. */
static inline bool add_sample(decoder *self, uint32_t index, uint64_t delay, pyu_error *error) {
    thread_state *thread = &self->threads.items[index];
    thread->clock += delay;
    uint64_t gap =
        thread->clock <= LATEST ? pyu_max(thread->clock, thread->time) - thread->time : 0;
    /* The file does not say which ticks a thread missed, so a pause must show it. */
    bool follows = !thread->was_empty && gap / 2 < pyu_max(self->facts->interval, thread->gap);
    thread->time += gap;
    thread->gap = gap;
    thread->was_empty = thread->node == PYU_NONE;
    self->work += follows || thread->was_empty ? 0 : RUN_WORK;
    return thread->was_empty || pyu_profile_add_sample(self->profile, index, thread->node,
                                                       thread->time * 1000, follows, error);
}

static bool read_repeats(decoder *self, uint32_t index, pyu_error *error) {
    uint64_t count = 0, delay = 0;
    if (!pyu_input_number(self->input, &count, error) || !claim_samples(self, count, error))
        return false;
    for (; count > 0 && self->work <= self->work_limit; count--) {
        if (!read_moment(self, index, &delay, error) || !add_sample(self, index, delay, error))
            return false;
    }
    return true;
}

static bool pop_frames(decoder *self, thread_state *thread, uint8_t kind, pyu_error *error) {
    uint64_t number = 0;
    if (kind != KIND_FULL && !pyu_input_number(self->input, &number, error))
        return false;
    if (kind == KIND_SUFFIX && number > thread->depth)
        return PYU_FAIL_DAMAGED(error, "a sample keeps more frames than its thread had");
    uint64_t kept = kind == KIND_POP_PUSH ? thread->depth - pyu_min(number, thread->depth) : number;
    for (; thread->depth > kept; thread->depth--)
        thread->node = self->profile->nodes.items[thread->node].parent;
    return true;
}

static bool push_frames(decoder *self, thread_state *thread, pyu_error *error) {
    uint32_t locations[PYU_TACHYON_MAX_DEPTH];
    uint64_t count = 0, frame = 0;
    if (!pyu_input_number(self->input, &count, error))
        return false;
    if (count > PYU_TACHYON_MAX_DEPTH - thread->depth)
        return PYU_FAIL_DAMAGED(error, "a stack has over %d frames", PYU_TACHYON_MAX_DEPTH);
    for (size_t i = 0; i < count; i++) {
        if (!pyu_input_number(self->input, &frame, error))
            return false;
        if (frame >= self->facts->frame_count)
            return PYU_FAIL_DAMAGED(error, "a sample names frame %" PRIu64 ", and there are %zu",
                                    frame, self->facts->frame_count);
        locations[i] = self->facts->locations[frame];
    }
    self->work += count;
    for (; count > 0; thread->depth++) {
        if (!pyu_profile_node(self->profile, thread->node, locations[--count], &thread->node,
                              error))
            return false;
    }
    return true;
}

static bool read_record(decoder *self, pyu_error *error) {
    uint8_t head[RECORD_HEAD_SIZE];
    uint32_t index = 0;
    if (!pyu_input_take(self->input, head, sizeof head, error))
        return false;
    uint8_t kind = head[RECORD_KIND];
    if (kind > KIND_POP_PUSH)
        return PYU_FAIL_DAMAGED(error, "a record is of the unknown kind %u", kind);
    if (!find_thread(self, head, &index, error))
        return false;
    self->work += RECORD_WORK;
    if (kind == KIND_REPEAT)
        return read_repeats(self, index, error);
    thread_state *thread = &self->threads.items[index];
    uint64_t delay = 0;
    return claim_samples(self, 1, error) && read_moment(self, index, &delay, error) &&
           pop_frames(self, thread, kind, error) && push_frames(self, thread, error) &&
           add_sample(self, index, delay, error);
}

static bool read_records(decoder *self, pyu_error *error) {
    pyu_input *input = self->input;
    for (;;) {
        if (input->at == input->stop && !pyu_input_refill(input, error))
            return false;
        if (input->at == input->stop)
            break;
        if (!read_record(self, error) || !check_limits(self, error))
            return false;
    }
    return self->samples == self->facts->samples ||
           PYU_FAIL_DAMAGED(error, "it has %" PRIu64 " samples, and its header says %" PRIu64,
                            self->samples, self->facts->samples);
}

bool pyu_decode_records(pyu_input *input, const pyu_record_facts *facts, pyu_profile *profile,
                        pyu_error *error) {
    uint64_t size = pyu_min(input->end - input->offset, UINT64_MAX / 2 / WORK_PER_BYTE);
    decoder self = {
        .input = input,
        .facts = facts,
        .profile = profile,
        .work_limit = WORK_ALLOWANCE + WORK_PER_BYTE * size,
        .entry_limit = pyu_min(ENTRY_ALLOWANCE + ENTRIES_PER_BYTE * size, MAX_ENTRIES),
    };
    bool ok = read_records(&self, error);
    free(self.threads.items);
    pyu_map_clear(&self.thread_index);
    return ok;
}
