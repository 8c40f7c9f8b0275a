#include "unwind/snapshot.h"

void pyu_snapshot_destroy(pyu_snapshot *snapshot) {
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        free((void *)snapshot->threads.items[i].frames);
        free((void *)snapshot->threads.items[i].anchors);
        free((void *)snapshot->threads.items[i].addresses);
        free((void *)snapshot->threads.items[i].problem);
        free((void *)snapshot->threads.items[i].variables);
    }
    free(snapshot->threads.items);
    pyu_interner_free(&snapshot->interner);
    free(snapshot);
}

size_t pyu_snapshot_thread_count(const pyu_snapshot *snapshot) {
    return snapshot->threads.count;
}

const pyu_thread *pyu_snapshot_thread(const pyu_snapshot *snapshot, size_t index) {
    return index < snapshot->threads.count ? &snapshot->threads.items[index] : NULL;
}

const pyu_catalog *pyu_snapshot_catalog(const pyu_snapshot *snapshot) {
    return &snapshot->catalog;
}

const char *pyu_snapshot_problem(const pyu_snapshot *snapshot) {
    return snapshot->problem.status == PYU_OK ? NULL : snapshot->problem.message;
}

size_t pyu_snapshot_collection_count(const pyu_snapshot *snapshot) {
    return snapshot->collection_count;
}
