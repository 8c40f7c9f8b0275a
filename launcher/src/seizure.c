#include "seizure.h"

#include "base/clock.h"
#include "target/os_thread.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* In nanoseconds. */
static const uint64_t SHORTEST_NAP = 10000, LONGEST_NAP = 1000000;
static const uint64_t WAIT_FOR_STOP = 2000000; /* an interrupt reaches any processor far sooner */
static const uint64_t WAIT_FOR_REGISTERS = 500000000;
static const uint64_t WAIT_FOR_RIVAL = 50000000; /* another pyunwind soon lets go */

static bool trace(long request, uint64_t tid, long data) {
    return syscall(SYS_ptrace, request, tid, 0L, data) == 0;
}

/* Never spins, since the priority may be real-time. */
static void nap(uint64_t waited) {
    uint64_t length = pyu_min(pyu_max(waited / 4, SHORTEST_NAP), LONGEST_NAP);
    nanosleep(&(struct timespec){.tv_nsec = (long)length}, NULL);
}

static bool for_each_thread(uint64_t pid, bool (*visit)(void *context, uint64_t tid),
                            void *context) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/task", pid);
    DIR *folder = opendir(path);
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        uint64_t tid = strtoull(entry->d_name, NULL, 10);
        ok = !tid || visit(context, tid);
    }
    if (folder)
        closedir(folder);
    return ok;
}

static bool watch(pyu_seizure *seizure, pyu_seized_thread *thread) {
    pyu_thread_stat stat;
    thread->grip = PYU_GRIP_WATCHED;
    thread->turns = pyu_read_thread_turns(&seizure->files, thread->tid);
    return thread->turns && pyu_read_thread_stat(&seizure->files, thread->tid, &stat) &&
           stat.state != 'R' && pyu_thread_has_left_processor(&seizure->files, thread->tid);
}

static bool interrupt(pyu_seizure *seizure, pyu_seized_thread *thread) {
    uint64_t pid = seizure->files.pid, start = pyu_now();
    for (int tries = 0; pyu_os_thread_exists(pid, thread->tid); tries++) {
        if (trace(PTRACE_SEIZE, thread->tid, 0)) {
            if (trace(PTRACE_INTERRUPT, thread->tid, 0))
                thread->grip = PYU_GRIP_INTERRUPTED;
            return true;
        }
        pyu_os_thread status;
        if (!pyu_os_thread_inspect(pid, thread->tid, &status) || !status.has_memory)
            return true;
        uint64_t waited = pyu_now() - start;
        if (status.tracer && waited > WAIT_FOR_RIVAL)
            seizure->rival = status.tracer;
        /* With no tracer, one may have just left. */
        if (status.tracer ? status.tracer == seizure->rival : tries > 1 && waited > LONGEST_NAP)
            return watch(seizure, thread);
        nap(waited);
    }
    return true;
}

static bool add(void *context, uint64_t tid) {
    pyu_seizure *seizure = context;
    if (pyu_map_get(&seizure->known, tid, 0) != PYU_NONE)
        return true;
    pyu_seized_thread thread = {.tid = tid, .grip = PYU_GRIP_GONE};
    return pyu_map_put(&seizure->known, tid, 0, 0) && PYU_PUSH(seizure->threads, thread) &&
           interrupt(seizure, &seizure->threads.items[seizure->threads.count - 1]);
}

/* Leaves the event with the kernel. To take it would lose the signal if this process were killed.
 */
static bool peek(uint64_t tid, siginfo_t *event) {
    event->si_pid = 0;
    return waitid(P_PID, (id_t)tid, event, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

static bool is_awaited(pyu_seized_thread *thread) {
    siginfo_t event;
    if (thread->grip != PYU_GRIP_INTERRUPTED)
        return false;
    if (!peek(thread->tid, &event) || (event.si_pid && event.si_code != CLD_TRAPPED)) {
        thread->grip = PYU_GRIP_GONE;
    } else if (event.si_pid) {
        thread->grip = PYU_GRIP_STOPPED;
        thread->signal = event.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : event.si_status;
    }
    return thread->grip == PYU_GRIP_INTERRUPTED;
}

/* One that waits for a disk, or for the child of a vfork, may not stop for a long time. */
static bool is_worth_waiting(pyu_seizure *seizure, uint64_t tid, uint64_t waited) {
    pyu_thread_stat stat;
    return waited < WAIT_FOR_STOP || (seizure->needs_registers && waited < WAIT_FOR_REGISTERS &&
                                      pyu_read_thread_stat(&seizure->files, tid, &stat) &&
                                      stat.state != 'D' && stat.state != 'Z');
}

static void await_stops(pyu_seizure *seizure, size_t first) {
    uint64_t start = pyu_now();
    for (size_t i = first; i < seizure->threads.count; i++) {
        pyu_seized_thread *thread = &seizure->threads.items[i];
        while (is_awaited(thread) && is_worth_waiting(seizure, thread->tid, pyu_now() - start))
            nap(pyu_now() - start);
        (void)is_awaited(thread); /* it may have stopped during the last look */
    }
}

bool pyu_seize_thread(pyu_seizure *seizure, uint64_t tid) {
    bool ok = add(seizure, tid);
    await_stops(seizure, 0);
    return ok;
}

/* A thread can start another before it stops, so the list is read until it has no news. */
bool pyu_seize_process(pyu_seizure *seizure, uint64_t first) {
    if (first && !add(seizure, first))
        return false;
    for (size_t stopped = 0;; stopped = seizure->threads.count) {
        if (!for_each_thread(seizure->files.pid, add, seizure))
            return false;
        if (stopped == seizure->threads.count)
            return true;
        await_stops(seizure, stopped);
    }
}

bool pyu_seizure_release(pyu_seizure *seizure) {
    bool stood_still = true;
    for (size_t i = 0; i < seizure->threads.count; i++) {
        pyu_seized_thread *thread = &seizure->threads.items[i];
        if (!is_awaited(thread) && thread->grip == PYU_GRIP_STOPPED)
            (void)trace(PTRACE_DETACH, thread->tid, thread->signal);
        else if (thread->grip == PYU_GRIP_WATCHED)
            stood_still &= pyu_read_thread_turns(&seizure->files, thread->tid) == thread->turns;
    }
    free(seizure->threads.items);
    pyu_map_clear(&seizure->known);
    pyu_thread_files_close(&seizure->files);
    return stood_still;
}

static bool reap(void *pid, uint64_t tid) {
    siginfo_t event;
    if (tid != *(const uint64_t *)pid && peek(tid, &event) && event.si_pid &&
        event.si_code != CLD_TRAPPED)
        (void)waitid(P_PID, (id_t)tid, &event, WEXITED | WNOHANG | __WALL);
    return true;
}

void pyu_reap_traced_threads(uint64_t pid) {
    (void)for_each_thread(pid, reap, &pid);
}
