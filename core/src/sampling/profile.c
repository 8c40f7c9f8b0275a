#include "sampling/profile.h"

#include "base/error.h"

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

bool pyu_profile_count(pyu_profile *profile, pyu_count count, pyu_error *error) {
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

void pyu_profile_seal(pyu_profile *profile) {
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
    };
}

const pyu_profile_view *pyu_profile_describe(const pyu_profile *profile) {
    return &profile->view;
}

void pyu_profile_destroy(pyu_profile *profile) {
    if (!profile)
        return;
    pyu_interner_free(&profile->interner);
    free(profile->nodes.items);
    free(profile->threads.items);
    free(profile->counts.items);
    pyu_map_clear(&profile->node_index);
    pyu_map_clear(&profile->count_index);
    free(profile);
}
