#include "sampler/call_history.h"

enum {
    RARE = 64,
    FAMILIAR = 4,
    CONFIRMATIONS_OF_A_PROOF = 3,
    PROVEN = 1 << 30,
    MAX_CALLS = 1 << 18
};

static bool set_count(pyu_call_history *calls, const pyu_frame *callee, uint32_t count,
                      pyu_error *error) {
    if (calls->callees.count >= MAX_CALLS) {
        pyu_map_clear(&calls->callees);
        pyu_map_clear(&calls->confirmations);
        calls->sightings.count = 0;
    }
    return pyu_map_put(&calls->callees, callee[-1].location, callee->function, count) ||
           PYU_FAIL_MEMORY(error);
}

static uint32_t count_of(const pyu_call_history *calls, const pyu_frame *callee) {
    uint32_t count = pyu_map_get(&calls->callees, callee[-1].location, callee->function);
    return count == PYU_NONE ? 0 : count;
}

static uint64_t *sightings_of(pyu_call_history *calls, uint32_t location) {
    if (!PYU_RESERVE(calls->sightings, (size_t)location + 1))
        return NULL;
    while (calls->sightings.count <= location)
        calls->sightings.items[calls->sightings.count++] = 0;
    return &calls->sightings.items[location];
}

bool pyu_call_history_observe(pyu_call_history *calls, const pyu_stack *stack, size_t from,
                              pyu_doubts *doubts, pyu_error *error) {
    const pyu_frame *frames = stack->frames.items;
    size_t unproven = doubts->unproven;
    if (unproven > 1 && count_of(calls, &frames[unproven - 1]) > 0)
        doubts->unproven = unproven = 0;
    for (size_t i = pyu_max(from, 1); i <= stack->frames.count; i++) {
        uint64_t *sightings = sightings_of(calls, frames[i - 1].location);
        if (!sightings)
            return PYU_FAIL_MEMORY(error);
        uint64_t seen = ++*sightings;
        if (i == stack->frames.count || i + 1 == unproven)
            continue;
        uint32_t count = count_of(calls, &frames[i]);
        if (count == PROVEN)
            continue;
        if ((uint64_t)++count * RARE < seen)
            doubts->unproven = pyu_max(doubts->unproven, i + 1);
        if (!set_count(calls, &frames[i], count, error))
            return false;
    }
    return true;
}

uint64_t pyu_call_history_weigh_new(const pyu_call_history *calls, const pyu_stack *stack,
                                    size_t from, bool *has_rare) {
    uint64_t needed = 0;
    *has_rare = false;
    for (size_t i = pyu_max(from, 1); i < stack->frames.count; i++) {
        const pyu_frame *callee = &stack->frames.items[i];
        uint32_t line = callee[-1].location;
        uint64_t count = count_of(calls, callee);
        if (count == 0 || count >= FAMILIAR || line >= calls->sightings.count)
            continue;
        uint64_t seen = calls->sightings.items[line];
        bool is_rare = count * RARE < seen;
        *has_rare |= is_rare;
        needed += is_rare ? 0 : FAMILIAR * RARE - seen;
    }
    return needed;
}

bool pyu_call_history_prove(pyu_call_history *calls, const pyu_stack *stack, size_t from, size_t to,
                            pyu_error *error) {
    for (size_t i = pyu_max(from, 1); i < to; i++) {
        if (!set_count(calls, &stack->frames.items[i], PROVEN, error))
            return false;
    }
    return true;
}

bool pyu_call_history_confirm(pyu_call_history *calls, const pyu_stack *stack, size_t from,
                              size_t to, pyu_error *error) {
    for (size_t i = pyu_max(from, 1); i < to; i++) {
        const pyu_frame *callee = &stack->frames.items[i];
        uint32_t before = pyu_map_get(&calls->confirmations, callee[-1].location, callee->function);
        uint32_t count = before == PYU_NONE ? 1 : before + 1;
        if (!(count >= CONFIRMATIONS_OF_A_PROOF
                  ? set_count(calls, callee, PROVEN, error)
                  : pyu_map_put(&calls->confirmations, callee[-1].location, callee->function,
                                count) ||
                        PYU_FAIL_MEMORY(error)))
            return false;
    }
    return true;
}

void pyu_call_history_free(pyu_call_history *calls) {
    pyu_map_clear(&calls->callees);
    pyu_map_clear(&calls->confirmations);
    free(calls->sightings.items);
}
