#include "target/preemption.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "target/os_thread.h"
#include "target/process.h"

/* The kernel may move the thread as we arrive. */
enum { MOST_MOVES = 2 };

static void note_shared_processor(pyu_preemption *self, const pyu_thread_stat *stat,
                                  unsigned moves) {
    pyu_preemption_log *log = &self->log;
    if (!log->arrived_at) {
        log->arrived_at = self->here_since;
        log->moves = moves;
    }
    if (stat->state == 'R' && !log->preempted_since)
        log->preempted_since = self->here_since;
}

/* `*turns` is the thread's count from before it was seen on no processor. */
static pyu_hold_result take_hold(pyu_preemption *self, uint64_t tid, uint64_t *turns) {
    for (unsigned moves = 0; moves <= MOST_MOVES; moves++) {
        *turns = pyu_read_thread_turns(&self->files, tid);
        int here = pyu_current_processor();
        pyu_thread_stat stat;
        if (!*turns || !pyu_read_thread_stat(&self->files, tid, &stat))
            return PYU_HOLD_REFUSED;
        /* A real-time thread could keep us waiting for its processor for good. */
        self->log.processor = stat.is_real_time ? -1 : stat.processor;
        self->log.saw_debugger_stop |= stat.state == 't' || stat.state == 'T';
        if (stat.processor == here && here == pyu_current_processor()) {
            note_shared_processor(self, &stat, moves);
            return PYU_HOLD_KEPT;
        }
        if (stat.state != 'R' && pyu_thread_has_left_processor(&self->files, tid))
            return PYU_HOLD_KEPT;
        if (!self->may_move || !pyu_move_to_processor(self->log.processor))
            return PYU_HOLD_REFUSED;
        self->here_since = pyu_now();
    }
    return PYU_HOLD_BROKEN;
}

static pyu_hold_result hold_thread(pyu_hold *hold, uint64_t tid, pyu_held_work *work,
                                   void *context) {
    pyu_preemption *self = (pyu_preemption *)hold;
    uint64_t turns = 0;
    pyu_hold_result result = tid ? take_hold(self, tid, &turns) : PYU_HOLD_KEPT;
    if (result != PYU_HOLD_KEPT)
        return result;
    work(context);
    return pyu_read_thread_turns(&self->files, tid) == turns ? PYU_HOLD_KEPT : PYU_HOLD_BROKEN;
}

pyu_preemption pyu_preemption_open(const char *proc, uint64_t pid) {
    return (pyu_preemption){.hold = {hold_thread}, .files = pyu_thread_files_open(proc, pid)};
}

void pyu_preemption_close(pyu_preemption *preemption) {
    pyu_thread_files_close(&preemption->files);
}

void pyu_preemption_begin(pyu_preemption *preemption, bool may_move, uint64_t now) {
    preemption->may_move = may_move;
    preemption->here_since = now;
    preemption->log = (pyu_preemption_log){.processor = -1};
}

static void *try_priorities(void *best) {
    *(pyu_priority *)best = pyu_set_priority(PYU_PRIORITY_REAL_TIME);
    return NULL;
}

bool pyu_process_can_preempt(const pyu_process *process, const char **how, pyu_error *error) {
    static const char *const phrases[] = {
        [PYU_PRIORITY_ORDINARY] =
            "at ordinary priority, so it is given up whenever the kernel runs the sampler late",
        [PYU_PRIORITY_SHORT_SLICE] =
            "with a short time slice, which can be too late on a loaded machine",
        [PYU_PRIORITY_REAL_TIME] = "at real-time priority",
    };
    uint64_t pid = pyu_process_id(process), tid = pyu_os_thread_with_memory(pid);
    pyu_thread_files files = pyu_thread_files_open("/proc", pid);
    pyu_thread_stat stat;
    bool is_counted =
        pyu_read_thread_turns(&files, tid) && pyu_read_thread_stat(&files, tid, &stat);
    pyu_thread_files_close(&files);
    if (!is_counted)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "this kernel gives no counts in /proc/PID/task/TID/schedstat");
    if (stat.is_real_time)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0, "the target runs at real-time priority");
    if (!pyu_may_use_processor(stat.processor))
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "the target runs on processor %d, which this process may not use",
                        stat.processor);
    /* On a thread of its own, so that the caller's scheduling is left alone. */
    pyu_priority best = PYU_PRIORITY_ORDINARY;
    pthread_t thread;
    if (!pyu_start_thread(&thread, try_priorities, &best, error))
        return false;
    pthread_join(thread, NULL);
    *how = phrases[best];
    return true;
}
