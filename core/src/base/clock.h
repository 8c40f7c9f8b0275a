/* Monotonic time in nanoseconds, and waits by it. */
#ifndef PYU_BASE_CLOCK_H
#define PYU_BASE_CLOCK_H

#include <pthread.h>
#include <stdint.h>

#define PYU_SECOND UINT64_C(1000000000)

uint64_t pyu_now(void);
void pyu_init_condition(pthread_cond_t *condition);
/* The condition must come from pyu_init_condition. */
void pyu_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t time);

#endif
