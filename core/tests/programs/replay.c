/* replay PID: races without racing. Through one round of a tour it takes snapshots of the real
 * memory, and has the collector read across each pair of them, changing from the earlier to the
 * later at every possible read. Another collector reads at each instruction, as if the thread had
 * been preempted there. It prints each stack that was accepted, after its count in the races. */
#include "tracee.h"

#include "base/array.h"
#include "sampler/collector.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_REGIONS = 1024, MAX_STRIDE = 256, MAX_REGION_SIZE = 1 << 26 };

typedef struct replay {
    const pyu_memory *later; /* the stopped process itself */
    pyu_region regions[MAX_REGIONS];
    size_t region_count;
    pyu_bytes earlier; /* the writable regions, end to end */
    size_t reads, switch_at;
} replay;

static void take_snapshot(replay *state, const pyu_target *target) {
    size_t count =
        pyu_min(target->regions(target->context, state->regions, MAX_REGIONS), MAX_REGIONS);
    state->region_count = state->earlier.count = 0;
    for (size_t i = 0; i < count; i++) {
        pyu_region region = state->regions[i];
        size_t size = pyu_min(region.end - region.start, MAX_REGION_SIZE);
        pyu_bytes *copy = &state->earlier;
        if ((region.flags & PYU_REGION_WRITABLE) && PYU_RESERVE(*copy, copy->count + size) &&
            state->later->read(state->later->context, region.start, copy->items + copy->count,
                               size)) {
            copy->count += size;
            state->regions[state->region_count++] =
                (pyu_region){region.start, region.start + size, 0};
        }
    }
}

static bool read_replayed(void *context, uint64_t address, void *buffer, size_t size) {
    replay *state = context;
    const uint8_t *copy = state->earlier.items;
    bool is_earlier = state->reads++ < state->switch_at;
    for (size_t i = 0; is_earlier && i < state->region_count; i++) {
        const pyu_region *region = &state->regions[i];
        if (address >= region->start && address + size <= region->end) {
            memcpy(buffer, copy + (address - region->start), size);
            return true;
        }
        copy += region->end - region->start;
    }
    return state->later->read(state->later->context, address, buffer, size);
}

static void tick(replay *state, pyu_collector *collector, size_t switch_at) {
    pyu_error error;
    pyu_tick result;
    state->reads = 0;
    state->switch_at = switch_at;
    require(pyu_collector_read(collector, false, &result, &error), &error);
    require(pyu_collector_record(collector, 0, &error), &error);
    if (!result.accepted)
        puts(switch_at ? "refused" : "refused at rest");
    state->switch_at = 0;
}

static void print_profile(pyu_collector *collector, bool of_races) {
    pyu_error error;
    pyu_profile *profile = NULL;
    require(pyu_collector_finish(collector, true, &profile, &error), &error);
    const pyu_profile_view *view = pyu_profile_describe(profile);
    for (const pyu_count *count = view->counts; count < view->counts + view->count_count; count++) {
        uint32_t path[64];
        size_t depth = 0;
        for (uint32_t node = count->node; node != PYU_NONE && depth < PYU_COUNT_OF(path);
             node = view->nodes[node].parent)
            path[depth++] = view->nodes[node].location;
        printf("%" PRIu64, of_races ? count->samples : 0);
        while (depth > 0)
            print_location(view->catalog, path[--depth]);
        putchar('\n');
    }
    pyu_profile_destroy(profile);
    pyu_collector_destroy(collector);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    static replay state;
    pyu_error error;
    pyu_process *process = NULL;
    pyu_runtime *runtime = NULL;
    pyu_collector *collector = NULL, *at_rest = NULL;
    tracee_seize(&pid);
    require(pyu_process_open((uint64_t)pid, &process, &error), &error);
    state.later = pyu_process_memory(process);
    pyu_target target = tracee_target(&pid, (pyu_memory){.context = &state, .read = read_replayed});
    require(pyu_runtime_open(&target, &runtime, &error), &error);
    require(pyu_collector_create(runtime, NULL, &collector, &error), &error);
    require(pyu_collector_create(runtime, NULL, &at_rest, &error), &error);

    uint32_t random = 1;
    for (tour_progress progress = {0}; !progress.is_over;) {
        take_snapshot(&state, &target);
        random = random * 1664525 + 1013904223;
        for (uint32_t steps = 1 + (random >> 16) % MAX_STRIDE; steps > 0; steps--) {
            tracee_step(pid);
            tick(&state, at_rest, 0);
        }
        /* Each race follows a tick of the earlier memory alone, as it would in a real run. */
        size_t switch_at = 0;
        do {
            tick(&state, collector, SIZE_MAX);
            tick(&state, collector, ++switch_at);
        } while (switch_at < state.reads);
        tick(&state, collector, 0);

        pyu_snapshot *snapshot = NULL;
        require(pyu_snapshot_take(runtime, NULL, &snapshot, &error), &error);
        tour_follow(&progress, snapshot);
        pyu_snapshot_destroy(snapshot);
    }
    print_profile(collector, true);
    print_profile(at_rest, false);
    pyu_runtime_destroy(runtime);
    pyu_process_destroy(process);
    free(state.earlier.items);
    return 0;
}
