/* Starting a thread inside someone else's process. */
#ifndef PYU_BASE_THREAD_H
#define PYU_BASE_THREAD_H

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

/* The thread blocks every signal: GDB hangs if another thread takes its SIGCHLD. */
static inline bool pyu_start_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                                    pyu_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure == 0 ||
           PYU_FAIL(error, PYU_SYSTEM, 0, "cannot start a thread: %s", strerror(failure));
}

#endif
