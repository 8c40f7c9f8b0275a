/* Finds a cycle in a walk along links, within three laps and without memory (Brent's method). */
#ifndef PYU_BASE_CYCLE_H
#define PYU_BASE_CYCLE_H

#include <stdbool.h>
#include <stdint.h>

/* Zero it before the walk. */
typedef struct pyu_cycle_finder {
    uint64_t landmark, steps;
} pyu_cycle_finder;

/* Call it with each address in turn, none of which is 0. */
static inline bool pyu_closes_cycle(pyu_cycle_finder *finder, uint64_t address) {
    if (address == finder->landmark)
        return true;
    if ((finder->steps & (finder->steps - 1)) == 0)
        finder->landmark = address;
    finder->steps++;
    return false;
}

#endif
