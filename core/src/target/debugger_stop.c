#include "target/debugger_stop.h"

#include "base/clock.h"

static pyu_hold_result hold_process(pyu_hold *hold, uint64_t tid, pyu_held_work *work,
                                    void *context) {
    pyu_debugger_stop *stop = (pyu_debugger_stop *)hold;
    stop->work = work;
    stop->context = context;
    stop->result = PYU_HOLD_REFUSED;
    pyu_stop_request_aim(&stop->request, tid);
    while (stop->work &&
           pyu_debugger_stop_wait(stop, pyu_stop_request_pursue(&stop->request, pyu_now())))
        continue;
    return stop->result;
}

void pyu_debugger_stop_init(pyu_debugger_stop *stop, uint64_t pid, void (*request_stop)(void *),
                            void *context) {
    *stop = (pyu_debugger_stop){
        .hold = {hold_process},
        .request = {.pid = pid, .request_stop = request_stop, .context = context},
        .turn = PYU_TURN_DEBUGGER,
    };
    pthread_mutex_init(&stop->lock, NULL);
    pyu_init_condition(&stop->woken);
    pyu_init_condition(&stop->parked);
}

void pyu_debugger_stop_free(pyu_debugger_stop *stop) {
    pthread_cond_destroy(&stop->parked);
    pthread_cond_destroy(&stop->woken);
    pthread_mutex_destroy(&stop->lock);
}

bool pyu_debugger_stop_wait(pyu_debugger_stop *stop, uint64_t until) {
    if (until == 0 && stop->turn == PYU_TURN_SAMPLER)
        return true; /* so that ticks without a break take no lock */
    pthread_mutex_lock(&stop->lock);
    stop->is_parked = true;
    pthread_cond_signal(&stop->parked);
    if (stop->turn == PYU_TURN_SAMPLER && !stop->is_woken)
        pyu_wait_until(&stop->woken, &stop->lock, until);
    while (stop->turn == PYU_TURN_DEBUGGER)
        pthread_cond_wait(&stop->woken, &stop->lock);
    stop->is_parked = stop->is_woken = false;
    bool is_open = stop->turn != PYU_TURN_CLOSED;
    pthread_mutex_unlock(&stop->lock);
    return is_open;
}

void pyu_debugger_stop_wake(pyu_debugger_stop *stop) {
    pthread_mutex_lock(&stop->lock);
    stop->is_woken = true;
    pthread_mutex_unlock(&stop->lock);
    pthread_cond_signal(&stop->woken);
}

static void give_turn(pyu_debugger_stop *stop, pyu_turn turn) {
    pthread_mutex_lock(&stop->lock);
    stop->turn = turn;
    pthread_mutex_unlock(&stop->lock);
    pthread_cond_signal(&stop->woken);
}

void pyu_debugger_stop_resume(pyu_debugger_stop *stop) {
    give_turn(stop, PYU_TURN_SAMPLER);
}

void pyu_debugger_stop_close(pyu_debugger_stop *stop) {
    give_turn(stop, PYU_TURN_CLOSED);
}

void pyu_debugger_stop_park(pyu_debugger_stop *stop) {
    pthread_mutex_lock(&stop->lock);
    stop->turn = PYU_TURN_DEBUGGER;
    while (!stop->is_parked)
        pthread_cond_wait(&stop->parked, &stop->lock);
    pthread_mutex_unlock(&stop->lock);
}

bool pyu_debugger_stop_stopped(pyu_debugger_stop *stop, uint32_t causes) {
    pyu_debugger_stop_park(stop);
    bool was_asked_for = causes == PYU_STOP_REQUESTED && stop->request.unanswered;
    pyu_stop_request_stopped(&stop->request, causes & PYU_STOP_REQUESTED);
    if (was_asked_for && stop->work) {
        stop->work(stop->context);
        stop->result = PYU_HOLD_KEPT;
    }
    stop->work = NULL;
    return was_asked_for;
}
