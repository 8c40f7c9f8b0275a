#include "tracer.h"

#include "base/clock.h"
#include "base/thread.h"
#include "seizure.h"
#include "target/hold.h"
#include "target/os_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t REAP_INTERVAL = 20000000;

struct pyu_tracer {
    pyu_stops stops;
    uint64_t pid, rival;
    int memory; /* /proc/PID/mem, which is tied to one program's address space */
    bool copies_threads;
    uint64_t held;
    PYU_ARRAY(pyu_thread_copy) copies;
    size_t copy_count; /* the others only keep their buffers */
};

/* Each stop is a reader. */
static pthread_rwlock_t stops_lock = PTHREAD_RWLOCK_INITIALIZER;

typedef struct stop {
    pyu_tracer *tracer;
    bool is_whole;
    uint64_t tid;
    pyu_held_work *work;
    void *context;
    pyu_hold_result result;
    pthread_mutex_t lock;
    pthread_cond_t done;
    bool is_done;
} stop;

static void copy_threads(pyu_tracer *tracer, const pyu_seizure *seizure) {
    tracer->copy_count = 0;
    for (size_t i = 0; i < seizure->threads.count; i++) {
        const pyu_seized_thread *thread = &seizure->threads.items[i];
        if (thread->grip == PYU_GRIP_STOPPED && (tracer->copy_count < tracer->copies.count ||
                                                 PYU_PUSH(tracer->copies, (pyu_thread_copy){0})))
            tracer->copy_count +=
                pyu_copy_thread(thread->tid, &tracer->copies.items[tracer->copy_count]);
    }
}

static pyu_hold_result stop_and_work(const stop *job) {
    pyu_tracer *tracer = job->tracer;
    pyu_seizure seizure = {.files = pyu_thread_files_open("/proc", tracer->pid),
                           .needs_registers = job->is_whole && tracer->copies_threads,
                           .rival = tracer->rival};
    uint64_t start = pyu_now();
    bool is_held = job->is_whole ? pyu_seize_process(&seizure, job->tid)
                                 : pyu_seize_thread(&seizure, job->tid);
    if (is_held && seizure.needs_registers)
        copy_threads(tracer, &seizure);
    tracer->held = job->is_whole ? UINT64_MAX : job->tid;
    if (is_held)
        job->work(job->context);
    tracer->held = 0;
    bool stood_still = pyu_seizure_release(&seizure);
    tracer->stops.held_nanoseconds += pyu_now() - start;
    tracer->rival = seizure.rival;
    if (!is_held)
        return PYU_HOLD_REFUSED;
    return stood_still ? PYU_HOLD_KEPT : PYU_HOLD_BROKEN;
}

static void *trace(void *argument) {
    stop *job = argument;
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    job->result = stop_and_work(job);
    pthread_mutex_lock(&job->lock);
    job->is_done = true;
    pthread_cond_signal(&job->done);
    pthread_mutex_unlock(&job->lock);
    return NULL;
}

static void await_tracing(stop *job) {
    pthread_mutex_lock(&job->lock);
    while (!job->is_done) {
        pyu_wait_until(&job->done, &job->lock, pyu_now() + REAP_INTERVAL);
        if (!job->is_done)
            pyu_reap_traced_threads(job->tracer->pid);
    }
    pthread_mutex_unlock(&job->lock);
}

/* On a new thread, whose exit detaches whatever is left. */
static pyu_hold_result run_stop(stop *job) {
    job->result = PYU_HOLD_REFUSED;
    if (pyu_tracer_has_ended(job->tracer)) /* the id may be a stranger's by now */
        return job->result;
    pthread_mutex_init(&job->lock, NULL);
    pyu_init_condition(&job->done);
    pthread_rwlock_rdlock(&stops_lock);
    pthread_t thread;
    pyu_error error;
    if (pyu_start_thread(&thread, trace, job, &error)) {
        await_tracing(job);
        pthread_join(thread, NULL);
    }
    pthread_rwlock_unlock(&stops_lock);
    pthread_cond_destroy(&job->done);
    pthread_mutex_destroy(&job->lock);
    return job->result;
}

static pyu_hold_result stop_thread(pyu_hold *hold, uint64_t tid, pyu_held_work *work,
                                   void *context) {
    return run_stop(&(stop){.tracer = (pyu_tracer *)hold,
                            .is_whole = !tid,
                            .tid = tid,
                            .work = work,
                            .context = context});
}

static pyu_hold_result stop_process(pyu_hold *hold, uint64_t tid, pyu_held_work *work,
                                    void *context) {
    pyu_tracer *tracer = (pyu_tracer *)((char *)hold - offsetof(pyu_tracer, stops.process));
    return run_stop(
        &(stop){.tracer = tracer, .is_whole = true, .tid = tid, .work = work, .context = context});
}

static bool has_ended(const pyu_stops *stops) {
    return pyu_tracer_has_ended((const pyu_tracer *)stops);
}

bool pyu_tracer_create(uint64_t pid, pyu_tracer **tracer, pyu_error *error) {
    *tracer = NULL;
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/mem", pyu_os_thread_with_memory(pid));
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return PYU_FAIL(error, PYU_SYSTEM, 0, "cannot open %s: %s", path, strerror(errno));
    *tracer = malloc(sizeof **tracer);
    if (!*tracer) {
        close(memory);
        return PYU_FAIL_MEMORY(error);
    }
    **tracer = (pyu_tracer){
        .stops = {{stop_thread}, {stop_process}, has_ended, 0}, .pid = pid, .memory = memory};
    return true;
}

void pyu_tracer_destroy(pyu_tracer *tracer) {
    if (!tracer)
        return;
    for (size_t i = 0; i < tracer->copies.count; i++)
        free(tracer->copies.items[i].stack.items);
    free(tracer->copies.items);
    close(tracer->memory);
    free(tracer);
}

pyu_stops *pyu_tracer_stops(pyu_tracer *tracer) {
    return &tracer->stops;
}

/* An address that is not mapped gives an error. Only an address space that has gone gives none. */
bool pyu_tracer_has_ended(const pyu_tracer *tracer) {
    char byte;
    return pread(tracer->memory, &byte, 1, 0) == 0;
}

uint64_t pyu_tracer_held(const pyu_tracer *tracer) {
    return tracer->held;
}

void pyu_tracer_copy_threads(pyu_tracer *tracer) {
    tracer->copies_threads = true;
}

const pyu_thread_copy *pyu_tracer_copy_of(const pyu_tracer *tracer, uint64_t tid) {
    for (size_t i = 0; i < tracer->copy_count; i++) {
        if (tracer->copies.items[i].tid == tid)
            return &tracer->copies.items[i];
    }
    return NULL;
}

/* The TLS register holds the pthread_t on x86-64, and points just past that struct on aarch64. */
const pyu_thread_copy *pyu_tracer_copy_of_pthread(const pyu_tracer *tracer, uint64_t pthread) {
    enum { MAX_PTHREAD_SIZE = 4096 };
    for (size_t i = 0; pthread && i < tracer->copy_count; i++) {
        if (tracer->copies.items[i].thread_pointer - pthread <= MAX_PTHREAD_SIZE)
            return &tracer->copies.items[i];
    }
    return NULL;
}

static void exchange_id_for_pointer(void *word) {
    *(uint64_t *)word = pyu_read_thread_pointer(*(uint64_t *)word);
}

/* glibc keeps each thread's list of robust mutexes in its pthread struct, and tells the kernel. */
uint64_t pyu_tracer_thread_pointer(pyu_tracer *tracer, uint64_t tid) {
    uintptr_t head = 0;
    size_t size = 0;
    if (syscall(SYS_get_robust_list, tid, &head, &size) == 0 && head)
        return head;
    uint64_t word = tid;
    return stop_thread(&tracer->stops.thread, tid, exchange_id_for_pointer, &word) == PYU_HOLD_KEPT
               ? word
               : 0;
}

void pyu_tracers_lock(void) {
    pthread_rwlock_wrlock(&stops_lock);
}

void pyu_tracers_unlock(void) {
    pthread_rwlock_unlock(&stops_lock);
}
