#include "sampler/pacer.h"

/* However low the rate, a run starts with a tick: its duration counts from there. */
static const uint64_t LONGEST_FIRST_WAIT = 1000000;

pyu_pacer pyu_pacer_start(uint64_t interval, uint64_t now) {
    uint64_t wait = interval < LONGEST_FIRST_WAIT ? interval : LONGEST_FIRST_WAIT;
    return (pyu_pacer){.interval = interval, .due = now + wait, .random = now | 1};
}

/* Uniform from a half to one and a half intervals, or ticks lock step with periodic work. */
static uint64_t next_gap(pyu_pacer *pacer) {
    pacer->random ^= pacer->random << 13; /* xorshift64 */
    pacer->random ^= pacer->random >> 7;
    pacer->random ^= pacer->random << 17;
    return pacer->interval / 2 + pacer->random % (pacer->interval + 1);
}

void pyu_pacer_advance(pyu_pacer *pacer, uint64_t now) {
    /* Counting from the deadline keeps late wake-ups from lowering the rate. After a stall that
     * would bring a burst, so the missed ticks are skipped. */
    if (now > pacer->due + pacer->interval)
        pacer->due = now;
    pacer->due += next_gap(pacer);
}

void pyu_pacer_postpone(pyu_pacer *pacer, uint64_t nanoseconds) {
    pacer->due += nanoseconds;
}

void pyu_pacer_set_interval(pyu_pacer *pacer, uint64_t interval) {
    pacer->due += interval > pacer->interval ? interval - pacer->interval : 0;
    pacer->interval = interval;
}

void pyu_pacer_wait_until(pyu_pacer *pacer, uint64_t time) {
    pacer->due = time > pacer->due ? time : pacer->due;
}
