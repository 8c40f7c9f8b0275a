/* A plain lock records no owner, so the stacks are asked: a frame inside `with lock:` claims it.
 * A claim counts only if nothing suggests that the lock was released since. */
#include "analysis/context_managers.h"
#include "analysis/frame_code.h"
#include "analysis/wait_search.h"
#include "analysis/with_blocks.h"
#include "objects/dict.h"
#include "objects/generator.h"
#include "objects/str.h"

enum { MAX_CLAIMS = 1 << 20, MAX_JUDGED_FRAMES = 1 << 16 }; /* of all threads */
enum { UNJUDGED, FIRM, DOUBTFUL, RELEASED };

static bool add_claim(pyu_wait_search *search, pyu_claim claim, pyu_error *error) {
    if (search->claims.count >= MAX_CLAIMS)
        return PYU_FAIL(error, PYU_LIMIT, 0, "too many locks are held");
    claim.next = pyu_map_get(&search->claim_by_object, claim.object, 0);
    return (PYU_PUSH(search->claims, claim) &&
            pyu_map_put(&search->claim_by_object, claim.object, 0, search->claims.count - 1)) ||
           PYU_FAIL_MEMORY(error);
}

/* `*lock` is 0 unless the object is a Condition. */
static bool read_condition_lock(pyu_wait_search *search, uint32_t state, uint64_t object,
                                uint64_t *lock, pyu_error *error) {
    bool is = false;
    *lock = 0;
    return pyu_is_condition(search, state, object, &is, error) &&
           (!is || pyu_attribute_get(search->objects, object, "_lock", lock, error));
}

/* The suspended frame of a function under @contextmanager, or 0 for another context manager. */
static bool read_manager_frame(pyu_wait_search *search, uint64_t manager, uint64_t *frame,
                               pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    const pyu_layout *layout = objects->layout;
    uint64_t object = 0;
    pyu_class class;
    pyu_generator generator;
    *frame = 0;
    if (!pyu_attribute_get(objects, manager, "gen", &object, error) ||
        (object && !pyu_class_of(search->paths.classifier, object, &class, error)))
        return false;
    if (!object || class.library != PYU_LIBRARY_GENERATOR)
        return true;
    if (!pyu_read_generator(objects, object, &generator, error))
        return false;
    if (generator.state != PYU_GENERATOR_SUSPENDED)
        return true;
    if (!pyu_has(layout->generator_frame))
        return pyu_read_member(objects, pyu_body_of(layout, object), 0, frame, error);
    *frame = object + (uint64_t)layout->generator_frame;
    return true;
}

static bool claim_if_lock(pyu_wait_search *search, pyu_claim claim, uint64_t manager, bool *is_lock,
                          pyu_error *error) {
    pyu_wait_kind kind = PYU_WAIT_NONE;
    uint64_t semaphore = 0;
    if (!read_condition_lock(search, claim.state, manager, &claim.object, error))
        return false;
    claim.object = claim.object ? claim.object : manager;
    if (!pyu_read_lock_kind(search, claim.state, claim.object, &kind, error))
        return false;
    *is_lock = kind != PYU_WAIT_NONE;
    return !*is_lock ||
           (pyu_read_member(search->objects, pyu_body_of(search->objects->layout, claim.object), 0,
                            &semaphore, error) &&
            add_claim(search, claim, error) &&
            (pyu_map_put(&search->claim_by_semaphore, semaphore, 0, search->claims.count - 1) ||
             PYU_FAIL_MEMORY(error)));
}

static bool claim_block(pyu_wait_search *search, pyu_claim claim, uint64_t manager,
                        pyu_error *error) {
    pyu_with_blocks inner = {.count = 0};
    bool is_lock = false;
    if (!claim_if_lock(search, claim, manager, &is_lock, error) ||
        (!is_lock && !read_manager_frame(search, manager, &claim.generator, error)) ||
        (claim.generator &&
         !pyu_find_with_blocks(&search->inspector->codes, claim.generator, &inner, error)))
        return false;
    for (size_t i = 0; i < inner.count; i++) {
        claim.generator_line = inner.items[i].line;
        if (!claim_if_lock(search, claim, inner.items[i].object, &is_lock, error))
            return false;
    }
    return true;
}

/* Most frames are at a few places that are inside no `with`, so those are remembered. */
static bool find_blocks(pyu_wait_search *search, uint64_t frame, pyu_with_blocks *blocks,
                        pyu_error *error) {
    const pyu_layout *layout = search->objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    blocks->count = 0;
    if (!pyu_read_part(search->objects, frame, copy, (size_t)layout->frame_extent, error))
        return false;
    pyu_raw_frame raw = pyu_parse_frame(layout, frame, copy);
    return pyu_map_get(&search->outside_blocks, raw.code, raw.instruction) != PYU_NONE ||
           (pyu_find_with_blocks(&search->inspector->codes, frame, blocks, error) &&
            (blocks->depth || pyu_map_put(&search->outside_blocks, raw.code, raw.instruction, 0) ||
             PYU_FAIL_MEMORY(error)));
}

static bool claim_frame(pyu_wait_search *search, uint32_t state, uint32_t frame, pyu_error *error) {
    uint64_t address = pyu_state_at(search, state)->addresses[frame];
    pyu_claim claim = {.state = state, .frame = frame};
    pyu_with_blocks blocks;
    uint64_t item = 0;
    if (!address)
        return true;
    if (pyu_frame_runs(search, state, frame, "concurrent/futures/thread.py", "run"))
        return pyu_read_self(search, state, frame, &item, error) &&
               pyu_attribute_get(search->objects, item, "future", &claim.object, error) &&
               (!claim.object || add_claim(search, claim, error));
    if (!find_blocks(search, address, &blocks, error))
        return false;
    for (; claim.block < blocks.count; claim.block++) {
        claim.line = blocks.items[claim.block].line;
        if (!claim_block(search, claim, blocks.items[claim.block].object, error))
            return false;
    }
    return true;
}

bool pyu_read_claims(pyu_wait_search *search, pyu_error *error) {
    const pyu_snapshot *snapshot = search->inspector->snapshot;
    if (search->has_claims)
        return true;
    search->has_claims = true;
    search->may_lack_claims = pyu_snapshot_problem(snapshot) != NULL;
    for (uint32_t state = 0; state < snapshot->threads.count; state++) {
        if (!pyu_inspector_read_stack(search->inspector, state, error))
            return false;
        search->may_lack_claims |= pyu_state_at(search, state)->problem != NULL;
        for (uint32_t frame = 0; frame < pyu_state_at(search, state)->frame_count; frame++) {
            if (claim_frame(search, state, frame, error))
                continue;
            if (pyu_error_is_fatal(error))
                return false;
            search->may_lack_claims = true;
        }
    }
    return true;
}

static bool may_manager_release(pyu_wait_search *search, uint64_t manager, uint64_t lock, bool *may,
                                pyu_error *error) {
    pyu_managers managers;
    if (!pyu_list_managers(search->objects, manager, &managers, error))
        return false;
    *may = managers.is_cut;
    for (size_t i = 0; i < managers.count && !*may; i++) {
        uint64_t generator = 0;
        if (!read_manager_frame(search, managers.items[i], &generator, error) ||
            !(generator ? pyu_has_passed_call(&search->inspector->codes, generator, "release", 0,
                                              may, error)
                        : pyu_manager_keeps(search->objects, managers.items[i], lock, may, error)))
            return false;
    }
    return true;
}

/* A context manager that is entered later may release the lock for the length of its own block. */
static bool may_blocks_release(pyu_wait_search *search, uint64_t frame, size_t count, uint64_t lock,
                               bool *may, pyu_error *error) {
    pyu_with_blocks blocks;
    if (!pyu_find_with_blocks(&search->inspector->codes, frame, &blocks, error))
        return false;
    for (size_t i = 0; i < pyu_min(blocks.count, count) && !*may; i++) {
        if (!may_manager_release(search, blocks.items[i].object, lock, may, error))
            return false;
    }
    return true;
}

static bool judge_frame(pyu_wait_search *search, pyu_claim *claim, uint32_t frame,
                        pyu_error *error) {
    uint64_t address = pyu_state_at(search, claim->state)->addresses[frame];
    bool is_own = frame == claim->frame;
    bool may_release = false;
    uint64_t object = 0;
    if (!is_own && pyu_frame_runs(search, claim->state, frame, "threading.py", "wait")) {
        if (!pyu_read_self(search, claim->state, frame, &object, error) ||
            !read_condition_lock(search, claim->state, object, &object, error))
            return false;
        claim->verdict = object == claim->object ? RELEASED : claim->verdict;
        return true;
    }
    /* That loops over a release, but only of a lock of its own. */
    if (!is_own && pyu_frame_takes_module_lock(search, claim->state, frame))
        return true;
    if (address && (!pyu_has_passed_call(&search->inspector->codes, address, "release",
                                         is_own ? claim->line : 0, &may_release, error) ||
                    !may_blocks_release(search, address, is_own ? claim->block : SIZE_MAX,
                                        claim->object, &may_release, error)))
        return false;
    claim->verdict = may_release ? DOUBTFUL : claim->verdict;
    return true;
}

/* Only a fatal error fails. */
static bool judge(pyu_wait_search *search, pyu_claim *claim, pyu_error *error) {
    bool may_release = false;
    if (claim->verdict != UNJUDGED)
        return true;
    claim->verdict = DOUBTFUL;
    if (pyu_state_at(search, claim->state)->problem ||
        search->judged_frames + claim->frame >= MAX_JUDGED_FRAMES)
        return true;
    search->judged_frames += claim->frame + 1;
    bool ok = !claim->generator ||
              pyu_has_passed_call(&search->inspector->codes, claim->generator, "release",
                                  claim->generator_line, &may_release, error);
    claim->verdict = may_release ? DOUBTFUL : FIRM;
    for (uint32_t frame = 0; ok && frame <= claim->frame && claim->verdict != RELEASED; frame++)
        ok = judge_frame(search, claim, frame, error);
    claim->verdict = ok ? claim->verdict : DOUBTFUL;
    return ok || !pyu_error_is_fatal(error);
}

static bool set_place(pyu_wait_search *search, const pyu_claim *claim, pyu_wait *wait,
                      pyu_error *error) {
    pyu_interner *interner = &search->inspector->snapshot->interner;
    pyu_location location =
        interner->locations.items[pyu_state_at(search, claim->state)->frames[claim->frame]];
    location.line = claim->line;
    return pyu_intern_location(interner, location, &wait->taken_at, error);
}

/* A new thread often gets the ident of one that is gone, and with it that one's recursive locks. */
static bool confirm_owner(pyu_wait_search *search, pyu_wait *wait, pyu_error *error) {
    bool has_acquired = false;
    for (uint32_t state = 0; state < search->inspector->snapshot->threads.count; state++) {
        const pyu_thread *thread = pyu_state_at(search, state);
        size_t count = search->thread_of_state[state] == wait->owner ? thread->frame_count : 0;
        for (size_t i = 0; i < count && !has_acquired; i++) {
            if (thread->addresses[i] && search->judged_frames++ < MAX_JUDGED_FRAMES &&
                !pyu_has_passed_call(&search->inspector->codes, thread->addresses[i], "acquire", 0,
                                     &has_acquired, error) &&
                pyu_error_is_fatal(error))
                return false;
        }
    }
    wait->is_unconfirmed = !has_acquired;
    return true;
}

/* Claims are listed from a thread's outermost, which is where it first took a recursive lock. */
static bool find_place(pyu_wait_search *search, pyu_wait *wait, pyu_error *error) {
    uint32_t at = pyu_map_get(&search->claim_by_object, wait->address, 0);
    for (; at != PYU_NONE; at = search->claims.items[at].next) {
        const pyu_claim *claim = &search->claims.items[at];
        if (search->thread_of_state[claim->state] == wait->owner)
            return set_place(search, claim, wait, error);
    }
    return wait->kind != PYU_WAIT_RLOCK || confirm_owner(search, wait, error);
}

static bool infer_owner(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    const pyu_claim *last[RELEASED + 1] = {0};
    size_t counts[RELEASED + 1] = {0};
    uint32_t at = pyu_map_get(&search->claim_by_object, wait->address, 0);
    for (; at != PYU_NONE; at = search->claims.items[at].next) {
        pyu_claim *claim = &search->claims.items[at];
        if (!judge(search, claim, error))
            return false;
        last[claim->verdict] = claim;
        counts[claim->verdict]++;
    }
    int verdict = counts[FIRM] ? FIRM : DOUBTFUL;
    const pyu_claim *claim = last[verdict];
    wait->ownership = search->may_lack_claims ? PYU_OWNERSHIP_UNREADABLE : PYU_OWNERSHIP_UNKNOWN;
    if (counts[verdict] != 1 || search->thread_of_state[claim->state] == PYU_NONE)
        return true;
    const pyu_thread *thread = pyu_state_at(search, claim->state);
    int32_t line = search->inspector->snapshot->interner.locations.items[thread->frames[0]].line;
    /* A call of acquire() on one's own lock takes back what was given up, or awaits a signal. */
    bool takes_back = false;
    if (claim->state == waiter->state &&
        !pyu_has_passed_call(&search->inspector->codes, thread->addresses[0], "acquire", line,
                             &takes_back, error))
        return false;
    wait->owner = search->thread_of_state[claim->state];
    wait->ownership =
        verdict == FIRM && !takes_back ? PYU_OWNERSHIP_INFERRED : PYU_OWNERSHIP_DOUBTFUL;
    return set_place(search, claim, wait, error);
}

bool pyu_find_lock_holder(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    if (wait->kind == PYU_WAIT_LOCK)
        return pyu_read_claims(search, error) && infer_owner(search, waiter, error);
    return wait->owner == PYU_NONE ||
           (pyu_read_claims(search, error) && find_place(search, wait, error));
}

bool pyu_find_future_runner(pyu_wait_search *search, pyu_wait *wait, pyu_error *error) {
    uint64_t state = 0;
    bool is_running = false;
    if (!pyu_attribute_get(search->objects, wait->address, "_state", &state, error) ||
        !pyu_str_equals(search->objects, state, "RUNNING", &is_running, error) ||
        (is_running && !pyu_read_claims(search, error)))
        return false;
    uint32_t at = is_running ? pyu_map_get(&search->claim_by_object, wait->address, 0) : PYU_NONE;
    if (at != PYU_NONE)
        wait->owner = search->thread_of_state[search->claims.items[at].state];
    if (wait->owner != PYU_NONE)
        wait->ownership = PYU_OWNERSHIP_INFERRED;
    return true;
}
