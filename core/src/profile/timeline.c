#include "profile/timeline.h"

#include "base/error.h"
#include "base/varint.h"

#include <string.h>

enum { SPILL_BYTES = 1 << 16, RUN_BYTES = 4 * PYU_VARINT_MAX };

bool pyu_timeline_start(pyu_timeline *timeline, pyu_error *error) {
    *timeline = (pyu_timeline){0};
    return pyu_spool_start(&timeline->spool, error);
}

void pyu_timeline_free(pyu_timeline *timeline) {
    for (size_t i = 0; i < timeline->lanes.count; i++)
        free(timeline->lanes.items[i].waiting.items);
    free(timeline->lanes.items);
    free(timeline->busy.items);
    free(timeline->chunks.items);
    pyu_spool_free(&timeline->spool);
    *timeline = (pyu_timeline){.spool = timeline->spool, .loss = timeline->loss};
}

static bool spill(pyu_timeline *timeline, pyu_error *error) {
    pyu_bytes *chunks = &timeline->chunks;
    chunks->count = 0;
    for (size_t i = 0; i < timeline->busy.count; i++) {
        pyu_lane *lane = &timeline->lanes.items[timeline->busy.items[i]];
        size_t start = chunks->count;
        if (!pyu_bytes_append(chunks, &lane->newest, sizeof lane->newest) ||
            !pyu_bytes_append(chunks, lane->waiting.items, lane->waiting.count))
            return PYU_FAIL_MEMORY(error);
        lane->newest = (pyu_extent){timeline->spool.size + start, chunks->count - start};
        free(lane->waiting.items); /* the thread may have ended */
        lane->waiting = (pyu_bytes){0};
    }
    timeline->busy.count = timeline->waiting_bytes = 0;
    return pyu_spool_append(&timeline->spool, chunks->items, chunks->count, error);
}

static bool add(pyu_timeline *timeline, const pyu_run *run, pyu_error *error) {
    uint32_t thread = run->thread;
    if (!PYU_RESERVE(timeline->lanes, (size_t)thread + 1))
        return PYU_FAIL_MEMORY(error);
    while (timeline->lanes.count <= thread)
        timeline->lanes.items[timeline->lanes.count++] = (pyu_lane){0};
    pyu_lane *lane = &timeline->lanes.items[thread];

    uint8_t bytes[RUN_BYTES];
    bool is_long = run->samples > 1;
    uint8_t *end = pyu_varint_put(bytes, (uint64_t)run->node << 1 | is_long);
    end = pyu_varint_put(end, run->first - lane->time);
    if (is_long)
        end = pyu_varint_put(pyu_varint_put(end, run->samples), run->last - run->first);
    lane->time = run->last;

    if ((!lane->waiting.count && !PYU_PUSH(timeline->busy, thread)) ||
        !pyu_bytes_append(&lane->waiting, bytes, (size_t)(end - bytes)))
        return PYU_FAIL_MEMORY(error);
    timeline->waiting_bytes += (size_t)(end - bytes);
    return timeline->waiting_bytes < SPILL_BYTES || spill(timeline, error);
}

void pyu_timeline_add(pyu_timeline *timeline, const pyu_run *run) {
    if (timeline->loss.status == PYU_OK && !add(timeline, run, &timeline->loss))
        pyu_timeline_free(timeline);
}

struct pyu_runs {
    const pyu_spool *spool;
    uint32_t thread;
    PYU_ARRAY(pyu_extent) chunks; /* those still to read, the next one last */
    pyu_bytes waiting;            /* the lane's own, which come after them */
    uint64_t time;
    pyu_bytes copy;
    PYU_ARRAY(pyu_run) batch;
};

static bool fail_changed(pyu_error *error) {
    return PYU_FAIL(error, PYU_SYSTEM, 0, "the profile's temporary file has been changed");
}

static bool list_chunks(pyu_runs *runs, pyu_extent chunk, pyu_error *error) {
    for (uint64_t end = runs->spool->size; chunk.size;) {
        if (chunk.size <= sizeof chunk || chunk.size > end || chunk.offset > end - chunk.size)
            return fail_changed(error);
        pyu_extent body = {chunk.offset + sizeof chunk, chunk.size - sizeof chunk};
        if (!PYU_PUSH(runs->chunks, body))
            return PYU_FAIL_MEMORY(error);
        end = chunk.offset;
        if (!pyu_spool_read(runs->spool, chunk.offset, &chunk, sizeof chunk, error))
            return false;
    }
    return true;
}

bool pyu_timeline_open(const pyu_timeline *timeline, uint32_t thread, pyu_runs **runs,
                       pyu_error *error) {
    *runs = NULL;
    if (timeline->loss.status != PYU_OK) {
        *error = timeline->loss;
        return false;
    }
    pyu_runs *self = calloc(1, sizeof *self);
    if (!self)
        return PYU_FAIL_MEMORY(error);
    pyu_lane lane = thread < timeline->lanes.count ? timeline->lanes.items[thread] : (pyu_lane){0};
    self->spool = &timeline->spool;
    self->thread = thread;
    self->waiting = lane.waiting;
    if (!list_chunks(self, lane.newest, error)) {
        pyu_runs_destroy(self);
        return false;
    }
    *runs = self;
    return true;
}

static bool decode(pyu_runs *runs, const pyu_bytes *bytes, pyu_error *error) {
    const uint8_t *end = bytes->items + bytes->count;
    for (const uint8_t *at = bytes->items; at < end;) {
        uint64_t head = 0, gap = 0, samples = 1, length = 0;
        if (!(at = pyu_varint_get(at, end, &head)) || !(at = pyu_varint_get(at, end, &gap)) ||
            (head & 1 && (!(at = pyu_varint_get(at, end, &samples)) ||
                          !(at = pyu_varint_get(at, end, &length)))))
            return fail_changed(error);
        uint64_t first = runs->time + gap;
        pyu_run run = {runs->thread, (uint32_t)(head >> 1), samples, first, first + length};
        runs->time = run.last;
        if (!PYU_PUSH(runs->batch, run))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

static bool decode_next_chunk(pyu_runs *runs, pyu_error *error) {
    pyu_extent chunk = runs->chunks.items[--runs->chunks.count];
    if (!PYU_RESERVE(runs->copy, chunk.size))
        return PYU_FAIL_MEMORY(error);
    runs->copy.count = chunk.size;
    return pyu_spool_read(runs->spool, chunk.offset, runs->copy.items, chunk.size, error) &&
           decode(runs, &runs->copy, error);
}

bool pyu_runs_next(pyu_runs *runs, const pyu_run **batch, size_t *count, pyu_error *error) {
    bool ok = true;
    runs->batch.count = 0;
    if (runs->chunks.count) {
        ok = decode_next_chunk(runs, error);
    } else if (runs->waiting.count) {
        ok = decode(runs, &runs->waiting, error);
        runs->waiting.count = 0;
    }
    *batch = runs->batch.items;
    *count = ok ? runs->batch.count : 0;
    return ok;
}

void pyu_runs_destroy(pyu_runs *runs) {
    if (!runs)
        return;
    free(runs->chunks.items);
    free(runs->copy.items);
    free(runs->batch.items);
    free(runs);
}
