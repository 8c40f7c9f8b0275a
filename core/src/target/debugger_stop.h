/* Holds the whole process by having its debugger stop it.
 *
 * Two threads take turns. The sampler's thread works only while the debugger has resumed the
 * target. From a stop until the next resume it is parked, and the debugger's thread may use all
 * that the sampler owns. The lock guards only that handover, so no callback ever runs under it. */
#ifndef PYU_TARGET_DEBUGGER_STOP_H
#define PYU_TARGET_DEBUGGER_STOP_H

#include "target/hold.h"
#include "target/stop_request.h"

#include <pthread.h>

typedef enum pyu_turn { PYU_TURN_DEBUGGER, PYU_TURN_SAMPLER, PYU_TURN_CLOSED } pyu_turn;

typedef struct pyu_debugger_stop {
    pyu_hold hold; /* runs its work on the debugger's thread, and returns after the next resume */
    pyu_stop_request request;

    pthread_mutex_t lock;
    pthread_cond_t woken, parked;
    _Atomic pyu_turn turn;
    bool is_parked, is_woken;

    pyu_held_work *work; /* for the next stop, or NULL */
    void *context;
    pyu_hold_result result;
} pyu_debugger_stop;

/* `pid` is 0 unless the target is on this host. The callback serves where no signal can be sent. */
void pyu_debugger_stop_init(pyu_debugger_stop *stop, uint64_t pid, void (*request_stop)(void *),
                            void *context);
void pyu_debugger_stop_free(pyu_debugger_stop *stop);

/* For the sampler's thread. It returns by the time `until` or when woken, but never while the
 * target is stopped. False once the stop is closed. */
bool pyu_debugger_stop_wait(pyu_debugger_stop *stop, uint64_t until);
/* For any thread. */
void pyu_debugger_stop_wake(pyu_debugger_stop *stop);

/* The rest are for the debugger's thread. */
void pyu_debugger_stop_resume(pyu_debugger_stop *stop);
/* Takes the turn without a stop. */
void pyu_debugger_stop_park(pyu_debugger_stop *stop);
/* Takes the turn, and runs the work that waited for this stop. False if it was not asked for. */
bool pyu_debugger_stop_stopped(pyu_debugger_stop *stop, uint32_t causes);
void pyu_debugger_stop_close(pyu_debugger_stop *stop);

#endif
