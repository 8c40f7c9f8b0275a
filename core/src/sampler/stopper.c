#include "sampler/stopper.h"

#include "target/os_thread.h"

static const uint64_t WAIT_FOR_RESUME = 100000;
static const uint64_t WAIT_FOR_SIGNAL = 5000000;
static const uint64_t WAIT_FOR_CALLBACK = 500000000; /* LLDB's own interrupt takes 0.1 s */
static const unsigned MOST_MISSES = 400;

static bool inspect_watched(const pyu_stopper *stopper, pyu_os_thread *thread) {
    return stopper->tid && pyu_os_thread_inspect(stopper->pid, stopper->tid, thread) &&
           thread->tracer;
}

/* Moves on to another thread if the watched one is gone, and a request to it with it. */
static bool inspect_any(pyu_stopper *stopper, pyu_os_thread *thread) {
    if (inspect_watched(stopper, thread))
        return true;
    if (stopper->tid)
        stopper->unanswered = false;
    stopper->tid = stopper->pid ? pyu_os_thread_choose(stopper->pid) : 0;
    return inspect_watched(stopper, thread);
}

pyu_sighting pyu_stopper_look(pyu_stopper *stopper) {
    pyu_os_thread thread;
    if (!inspect_any(stopper, &thread))
        return (pyu_sighting){.running = stopper->pid == 0};
    return (pyu_sighting){.running = !thread.held, .interrupt_blocked = thread.interrupt_blocked};
}

void pyu_stopper_request(pyu_stopper *stopper, uint64_t now) {
    stopper->seemed_lost = false;
    if (stopper->tid) {
        stopper->misses = 0;
        stopper->unanswered = pyu_os_thread_stop(stopper->pid, stopper->tid);
        stopper->check_at = now + WAIT_FOR_SIGNAL;
    } else if (stopper->pid && stopper->misses < MOST_MISSES) {
        /* It is in an exit or an exec, which LLDB fails to report if it is interrupted. */
        stopper->misses++;
        stopper->check_at = now + WAIT_FOR_SIGNAL;
    } else {
        stopper->request_stop(stopper->context);
        stopper->unanswered = true;
        stopper->check_at = now + WAIT_FOR_CALLBACK;
    }
}

uint64_t pyu_stopper_pursue(pyu_stopper *stopper, uint64_t now) {
    if (stopper->unanswered && now < stopper->check_at)
        return stopper->check_at;
    pyu_os_thread thread;
    if (inspect_any(stopper, &thread)) {
        if (stopper->unanswered) {
            /* One sighting is not enough: the thread may be just taking the signal. */
            bool before = stopper->seemed_lost;
            stopper->seemed_lost = !thread.held && !thread.stop_pending;
            if (!before || !stopper->seemed_lost)
                return stopper->check_at = now + WAIT_FOR_SIGNAL;
        } else if (thread.held) {
            return now + WAIT_FOR_RESUME;
        }
    }
    pyu_stopper_request(stopper, now);
    return stopper->check_at;
}

void pyu_stopper_stopped(pyu_stopper *stopper, bool answered) {
    if (!stopper->unanswered)
        return;
    pyu_os_thread thread;
    if (!stopper->pid)
        stopper->unanswered = !answered;
    else if (!inspect_watched(stopper, &thread))
        stopper->unanswered = false;
    else if (answered)
        stopper->unanswered = thread.stop_pending;
}
