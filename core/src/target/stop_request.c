#include "target/stop_request.h"

#include "target/os_thread.h"

static const uint64_t WAIT_FOR_RESUME = 100000;
static const uint64_t WAIT_FOR_SIGNAL = 5000000;
static const uint64_t WAIT_FOR_CALLBACK = 500000000; /* LLDB's own interrupt takes 0.1 s */
static const unsigned MOST_MISSES = 400;

static bool inspect_watched(const pyu_stop_request *request, pyu_os_thread *thread) {
    return request->tid && pyu_os_thread_inspect(request->pid, request->tid, thread) &&
           thread->tracer;
}

/* Moves on to another thread if the watched one is gone, and a request to it with it. */
static bool inspect_any(pyu_stop_request *request, pyu_os_thread *thread) {
    if (inspect_watched(request, thread))
        return true;
    if (request->tid)
        request->unanswered = false;
    request->tid = request->pid ? pyu_os_thread_choose(request->pid) : 0;
    return inspect_watched(request, thread);
}

pyu_process_state pyu_stop_request_look(pyu_stop_request *request) {
    pyu_os_thread thread;
    if (!inspect_any(request, &thread))
        return (pyu_process_state){.running = request->pid == 0};
    pyu_os_thread main;
    bool main_has_exited =
        request->tid != request->pid && !pyu_os_thread_inspect(request->pid, request->pid, &main);
    return (pyu_process_state){.running = !thread.held,
                               .interrupt_blocked = thread.interrupt_blocked,
                               .threads = thread.siblings - main_has_exited};
}

void pyu_stop_request_aim(pyu_stop_request *request, uint64_t tid) {
    if (!request->unanswered)
        request->tid = tid ? tid : request->pid;
}

void pyu_stop_request_send(pyu_stop_request *request, uint64_t now) {
    request->seemed_lost = false;
    if (request->tid) {
        request->misses = 0;
        request->unanswered = pyu_os_thread_stop(request->pid, request->tid);
        request->check_at = now + WAIT_FOR_SIGNAL;
    } else if (request->pid && request->misses < MOST_MISSES) {
        /* It is in an exit or an exec, which LLDB fails to report if it is interrupted. */
        request->misses++;
        request->check_at = now + WAIT_FOR_SIGNAL;
    } else {
        request->request_stop(request->context);
        request->unanswered = true;
        request->check_at = now + WAIT_FOR_CALLBACK;
    }
}

uint64_t pyu_stop_request_pursue(pyu_stop_request *request, uint64_t now) {
    if (request->unanswered && now < request->check_at)
        return request->check_at;
    pyu_os_thread thread;
    if (inspect_any(request, &thread)) {
        if (request->unanswered) {
            /* One look is not enough: the thread may be just taking the signal. */
            bool before = request->seemed_lost;
            request->seemed_lost = !thread.held && !thread.stop_pending;
            if (!before || !request->seemed_lost)
                return request->check_at = now + WAIT_FOR_SIGNAL;
        } else if (thread.held) {
            return now + WAIT_FOR_RESUME;
        }
    }
    pyu_stop_request_send(request, now);
    return request->check_at;
}

void pyu_stop_request_stopped(pyu_stop_request *request, bool answered) {
    if (!request->unanswered)
        return;
    pyu_os_thread thread;
    if (!request->pid)
        request->unanswered = !answered;
    else if (!inspect_watched(request, &thread))
        request->unanswered = false;
    else if (answered)
        request->unanswered = thread.stop_pending;
}
