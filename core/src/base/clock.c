#include "base/clock.h"

#include <time.h>
#include <unistd.h>

/* On macOS a condition can wait only by the wall clock. */
#if defined(_POSIX_CLOCK_SELECTION) && _POSIX_CLOCK_SELECTION > 0
#define CAN_CHOOSE_CLOCK
#endif

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * PYU_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t pyu_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void pyu_init_condition(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifdef CAN_CHOOSE_CLOCK
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void pyu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t time) {
#ifndef CAN_CHOOSE_CLOCK
    time += read_clock(CLOCK_REALTIME) - pyu_now();
#endif
    struct timespec until = {(time_t)(time / PYU_SECOND), (long)(time % PYU_SECOND)};
    pthread_cond_timedwait(condition, lock, &until);
}
