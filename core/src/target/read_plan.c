#include "target/read_plan.h"

#include "base/error.h"

#include <string.h>

/* A range outlives its last use for a while, since a program returns to what it just did. */
enum { MAX_IDLE_READS = 16, LEAN_IDLE_READS = 1, MAX_RANGES = 1 << 18 };
/* Past this many ranges a search would make a deep walk quadratic, so they are indexed. */
enum { MAX_SEARCHED = 64 };

static bool update_index(pyu_read_plan *plan) {
    size_t count = plan->ranges.count;
    for (; count > MAX_SEARCHED && plan->indexed < count; plan->indexed++) {
        uint64_t address = plan->ranges.items[plan->indexed].address;
        if (!pyu_map_put(&plan->index, address, 0, plan->indexed))
            return false;
    }
    return true;
}

static void forget_index(pyu_read_plan *plan) {
    pyu_map_clear(&plan->index);
    plan->indexed = 0;
}

static void put_lead_first(pyu_read_plan *plan) {
    pyu_planned_range *ranges = plan->ranges.items;
    for (size_t i = 1; i < plan->ranges.count && ranges[0].address != plan->lead; i++) {
        if (ranges[i].address == plan->lead) {
            pyu_planned_range lead = ranges[i];
            memmove(ranges + 1, ranges, i * sizeof *ranges);
            ranges[0] = lead;
            forget_index(plan);
        }
    }
}

static bool add_to_batch(pyu_read_plan *plan, pyu_ranges *batch) {
    put_lead_first(plan);
    size_t kept = 0;
    bool ok = PYU_RESERVE(*batch, batch->count + plan->ranges.count);
    for (size_t i = 0; i < plan->ranges.count; i++) {
        pyu_planned_range range = plan->ranges.items[i];
        if (range.next_size > range.size) {
            free(range.bytes);
            range.size = range.next_size;
            range.bytes = malloc(range.size);
            ok = ok && range.bytes;
        }
        if (!ok || range.failed ||
            ++range.idle_reads > (plan->is_lean ? LEAN_IDLE_READS : MAX_IDLE_READS)) {
            free(range.bytes);
            continue;
        }
        plan->ranges.items[kept++] = range;
        batch->items[batch->count++] = (pyu_range){range.address, range.size, range.bytes};
    }
    if (kept < plan->ranges.count)
        forget_index(plan);
    plan->ranges.count = kept;
    plan->missed = false;
    return ok && update_index(plan);
}

static void mark_failed(pyu_read_plan *const *plans, size_t index) {
    while (index >= (*plans)->ranges.count)
        index -= (*plans++)->ranges.count;
    (*plans)->ranges.items[index].failed = true;
}

bool pyu_read_plans_refresh(pyu_memory_reader *reader, pyu_read_plan *const *plans, size_t count,
                            pyu_ranges *scratch, pyu_error *error) {
    scratch->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!add_to_batch(plans[i], scratch))
            return PYU_FAIL_MEMORY(error);
    }
    for (size_t done = 0; done < scratch->count; done++) {
        done += pyu_read_ranges(reader, scratch->items + done, scratch->count - done);
        if (done < scratch->count)
            mark_failed(plans, done);
    }
    return true;
}

static bool holds(const pyu_planned_range *range, uint64_t address, size_t size) {
    return size <= range->size && address - range->address <= range->size - size;
}

static pyu_planned_range *find_range(pyu_read_plan *plan, uint64_t address, size_t size,
                                     pyu_region span) {
    size_t count = plan->ranges.count;
    if (count > MAX_SEARCHED) {
        uint32_t index = pyu_map_get(&plan->index, span.start, 0);
        pyu_planned_range *range = index == PYU_NONE ? NULL : &plan->ranges.items[index];
        return range && holds(range, address, size) ? range : NULL;
    }
    for (size_t tried = 0, i = plan->last_hit; tried < count; tried++, i++) {
        i = i < count ? i : 0;
        pyu_planned_range *range = &plan->ranges.items[i];
        if (holds(range, address, size)) {
            plan->last_hit = i;
            return range;
        }
    }
    return NULL;
}

static pyu_planned_range *add_range(pyu_read_plan *plan, pyu_memory_reader *reader, pyu_region span,
                                    const char *what, pyu_error *error) {
    if (plan->ranges.count >= MAX_RANGES) {
        pyu_error_set(error, PYU_LIMIT, span.start, "the stack lies in more than %d places",
                      MAX_RANGES);
        return NULL;
    }
    pyu_planned_range range = {.address = span.start, .size = span.end - span.start};
    range.failed = !pyu_probe(reader, range.address, range.size, what, error);
    range.bytes = range.failed ? NULL : malloc(range.size);
    if ((!range.failed && !range.bytes) || !PYU_PUSH(plan->ranges, range)) {
        free(range.bytes);
        (void)PYU_FAIL_MEMORY(error);
        return NULL;
    }
    plan->missed = true;
    pyu_planned_range *added = &plan->ranges.items[plan->ranges.count - 1];
    added->failed =
        range.failed || !pyu_read_once(reader, range.address, range.bytes, range.size, what, error);
    if (added->failed && pyu_error_is_fatal(error))
        return NULL;
    return update_index(plan) || PYU_FAIL_MEMORY(error) ? added : NULL;
}

const uint8_t *pyu_read_plan_get(pyu_read_plan *plan, pyu_memory_reader *reader, uint64_t address,
                                 size_t size, pyu_region span, size_t *available, const char *what,
                                 pyu_error *error) {
    pyu_planned_range *range = NULL;
    if (pyu_min(address, span.start) != 0 && span.start <= address && address < span.end &&
        size <= span.end - address) {
        range = find_range(plan, address, size, span);
        if (!range && !(range = add_range(plan, reader, span, what, error)))
            return NULL;
    }
    if (!range || range->failed) {
        pyu_fail_unreadable(error, what, address);
        return NULL;
    }
    range->idle_reads = 0;
    if (range->address == span.start)
        range->next_size = pyu_max(range->next_size, span.end - span.start);
    *available = range->size - (address - range->address);
    return range->bytes + (address - range->address);
}

void pyu_read_plan_free(pyu_read_plan *plan) {
    for (size_t i = 0; i < plan->ranges.count; i++)
        free(plan->ranges.items[i].bytes);
    free(plan->ranges.items);
    pyu_map_clear(&plan->index);
    *plan = (pyu_read_plan){0};
}
