/* Stacks that follow the awaits of asyncio and trio: a task's frames under those of the tasks that
 * await it. */
#ifndef PYU_SAMPLER_TASK_STACKS_H
#define PYU_SAMPLER_TASK_STACKS_H

#include "analysis/task_graph.h"
#include "sampler/collector.h"
#include "sampler/recorder.h"
#include "sampler/task_libraries.h"

enum { PYU_MAX_LINEAGE = 1000 };

typedef struct pyu_task_stacks {
    pyu_profile *profile;
    pyu_task_graph graph;
    pyu_task_choice choice;
    pyu_task_libraries libraries;
    bool knows_trio;     /* its tasks have been read once, so its layout is known */
    bool needs_debugger; /* the last read is void, since it could not look a section up */
    pyu_interner names;  /* of this tick's tasks: a profile must not grow with each new one */
    pyu_stack stack;
    pyu_bytes label;
    struct {
        uint32_t items[PYU_MAX_LINEAGE];
        size_t count;
    } lineage;
} pyu_task_stacks;

/* The stacks must not move afterwards. */
void pyu_task_stacks_init(pyu_task_stacks *stacks, pyu_object_reader *objects,
                          pyu_code_cache *codes, pyu_profile *profile, pyu_task_choice choice);
/* Call it once while the target is stopped. Only a fatal error fails. */
bool pyu_task_stacks_prepare(pyu_task_stacks *stacks, const pyu_thread_table *table,
                             pyu_error *error);
/* Reads the tasks of a target that stands still. Only a fatal error fails. */
bool pyu_task_stacks_read(pyu_task_stacks *stacks, const pyu_thread_table *table, bool is_stopped,
                          pyu_error *error);
/* Corrects the tick for a thread that it has counted as accepted. */
void pyu_task_stacks_tally(pyu_task_stacks *stacks, pyu_sampled_thread *thread, pyu_tick *tick);
/* Stands in for pyu_recorder_add. */
bool pyu_task_stacks_record(pyu_task_stacks *stacks, pyu_recorder *recorder,
                            pyu_sampled_thread *thread, pyu_error *error);
void pyu_task_stacks_free(pyu_task_stacks *stacks);

#endif
