#include "profile/profile.h"

#include "base/error.h"

bool pyu_profile_create(pyu_profile **profile, pyu_error *error) {
    *profile = calloc(1, sizeof **profile);
    if (!*profile)
        return PYU_FAIL_MEMORY(error);
    if (pyu_timeline_start(&(*profile)->timeline, error))
        return true;
    free(*profile);
    *profile = NULL;
    return false;
}

bool pyu_profile_add_thread(pyu_profile *profile, pyu_profile_thread thread, uint32_t *index,
                            pyu_error *error) {
    size_t count = profile->threads.count;
    if (!PYU_RESERVE(profile->open_runs, count + 1) || !PYU_PUSH(profile->threads, thread))
        return PYU_FAIL_MEMORY(error);
    profile->open_runs.items[profile->open_runs.count++] = (pyu_open_run){0};
    *index = (uint32_t)count;
    return true;
}

bool pyu_profile_node(pyu_profile *profile, uint32_t parent, uint32_t location, uint32_t *node,
                      pyu_error *error) {
    *node = pyu_map_get(&profile->node_index, parent, location);
    if (*node != PYU_NONE)
        return true;
    *node = (uint32_t)profile->nodes.count;
    return (PYU_PUSH(profile->nodes, ((pyu_node){parent, location})) &&
            pyu_map_put(&profile->node_index, parent, location, *node)) ||
           PYU_FAIL_MEMORY(error);
}

static bool add_count(pyu_profile *profile, pyu_count count, pyu_error *error) {
    uint32_t index = pyu_map_get(&profile->count_index, count.thread, count.node);
    if (index != PYU_NONE) {
        profile->counts.items[index].samples += count.samples;
        return true;
    }
    return (PYU_PUSH(profile->counts, count) &&
            pyu_map_put(&profile->count_index, count.thread, count.node,
                        profile->counts.count - 1)) ||
           PYU_FAIL_MEMORY(error);
}

bool pyu_profile_close_run(pyu_profile *profile, uint32_t thread, pyu_error *error) {
    pyu_run *run = &profile->open_runs.items[thread].run;
    if (!run->samples)
        return true;
    if (!add_count(profile, (pyu_count){thread, run->node, run->samples}, error))
        return false;
    pyu_timeline_add(&profile->timeline, run);
    run->samples = 0;
    return true;
}

bool pyu_profile_seal(pyu_profile *profile, pyu_error *error) {
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        if (!pyu_profile_close_run(profile, i, error))
            return false;
    }
    const pyu_error *loss = &profile->timeline.loss;
    pyu_map_clear(&profile->node_index);
    pyu_map_clear(&profile->count_index);
    profile->catalog = pyu_interner_catalog(&profile->interner);
    profile->view = (pyu_profile_view){
        .catalog = &profile->catalog,
        .nodes = profile->nodes.items,
        .node_count = profile->nodes.count,
        .threads = profile->threads.items,
        .thread_count = profile->threads.count,
        .counts = profile->counts.items,
        .count_count = profile->counts.count,
        .order_problem = loss->status == PYU_OK ? NULL : loss->message,
        .task_problem =
            profile->task_problem.status == PYU_OK ? NULL : profile->task_problem.message,
    };
    return true;
}

const pyu_profile_view *pyu_profile_describe(const pyu_profile *profile) {
    return &profile->view;
}

uint64_t pyu_profile_omitted_task_kinds(const pyu_profile *profile) {
    return profile->omitted_task_kinds;
}

uint64_t pyu_profile_omitted_tasks(const pyu_profile *profile) {
    return profile->omitted_tasks;
}

bool pyu_runs_open(const pyu_profile *profile, uint32_t thread, pyu_runs **runs, pyu_error *error) {
    *runs = NULL;
    if (thread >= profile->threads.count)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the profile has no thread %u", thread);
    return pyu_timeline_open(&profile->timeline, thread, runs, error);
}

void pyu_profile_destroy(pyu_profile *profile) {
    if (!profile)
        return;
    pyu_interner_free(&profile->interner);
    free(profile->nodes.items);
    free(profile->threads.items);
    free(profile->open_runs.items);
    free(profile->counts.items);
    pyu_timeline_free(&profile->timeline);
    pyu_map_clear(&profile->node_index);
    pyu_map_clear(&profile->count_index);
    free(profile);
}
