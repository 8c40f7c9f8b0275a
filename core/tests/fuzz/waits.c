/* What threads wait for. A thread's futex call comes from two symbols, which are named after its
 * id: one is the address, and the other packs the operation, the expected value and the timeout. */
#include "exercise.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 4096 };

static uint64_t look_up(const pyu_target *target, const char *prefix, uint64_t tid) {
    char name[40];
    uint64_t word = 0;
    (void)snprintf(name, sizeof name, "%s%" PRIu64, prefix, tid);
    return target->lookup(target->context, name, &word, 1) ? word : 0;
}

static void check_wait(const pyu_catalog *catalog, const pyu_wait *wait, size_t count) {
    bool has_owner = wait->ownership == PYU_OWNERSHIP_RECORDED ||
                     wait->ownership == PYU_OWNERSHIP_INFERRED ||
                     wait->ownership == PYU_OWNERSHIP_DOUBTFUL;
    CHECK(wait->kind <= PYU_WAIT_BARRIER && wait->ownership <= PYU_OWNERSHIP_UNREADABLE);
    CHECK(has_owner ? wait->owner < count : wait->owner == PYU_NONE);
    check_optional_string(catalog, wait->name);
    if (wait->taken_at != PYU_NONE)
        check_frames(catalog, &wait->taken_at, 1);
}

static bool read_waits(const pyu_target *target, pyu_inspector *inspector) {
    static pyu_futex_call calls[MOST_THREADS];
    static uint32_t call_of_thread[MOST_THREADS];
    static pyu_wait waits[MOST_THREADS];
    const pyu_snapshot *snapshot = pyu_inspector_snapshot(inspector);
    size_t count = pyu_snapshot_thread_count(snapshot);
    pyu_error error;
    bool has_wait = false;
    if (count > MOST_THREADS)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t tid = pyu_snapshot_thread(snapshot, i)->tid;
        uint64_t rest = look_up(target, "call", tid);
        calls[i] = (pyu_futex_call){
            tid, look_up(target, "futex", tid), rest & 0xffff, rest >> 32, rest >> 16 & 1, 0};
        call_of_thread[i] = tid ? i : PYU_NONE;
    }
    CHECK(pyu_inspector_read_waits(inspector, calls, count, call_of_thread, true, waits, &error));
    check_catalog(pyu_snapshot_catalog(snapshot));
    for (size_t i = 0; i < count; i++) {
        check_wait(pyu_snapshot_catalog(snapshot), &waits[i], count);
        has_wait |= waits[i].kind != PYU_WAIT_NONE;
    }
    return has_wait;
}

bool exercise_waits(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    pyu_inspector *inspector = NULL;
    bool ok = check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error) &&
              check_outcome(pyu_inspector_open(runtime, &inspector, &error), &error) &&
              read_waits(&given->target, inspector);
    pyu_inspector_destroy(inspector);
    pyu_runtime_destroy(runtime);
    return ok;
}
