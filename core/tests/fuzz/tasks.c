/* The graph of tasks. The choice is to list it, with or without variables, or sample it. */
#include "exercise.h"

enum { LIST, LIST_WITH_VARIABLES, SAMPLE_RUNNING, SAMPLE_ALL, CHOICES };
enum { TICKS = 2 };

static void check_task(const pyu_tasks_view *view, const pyu_asyncio_task *task) {
    check_optional_string(view->catalog, task->name);
    check_optional_string(view->catalog, task->problem);
    CHECK((size_t)task->first_frame + task->frame_count <= view->frame_count);
    CHECK((size_t)task->first_awaiter + task->awaiter_count <= view->awaiter_count);
    CHECK((size_t)task->first_variable + task->variable_count <= view->variable_count);
    if (task->variable_count)
        check_variables(view->catalog, view->variables + task->first_variable, task->variable_count,
                        task->frame_count);
}

static void check_wait(const pyu_tasks_view *view, const pyu_task_wait *wait) {
    check_optional_string(view->catalog, wait->name);
    CHECK(wait->holder == PYU_NONE || wait->holder < view->task_count);
    CHECK(wait->taken_at == PYU_NONE || wait->taken_at < view->catalog->location_count);
    CHECK(wait->next_in_cycle == PYU_NONE || wait->next_in_cycle < view->task_count);
    CHECK(wait->cycle_end <= PYU_CYCLE_UNKNOWN);
}

static bool list_tasks(const pyu_runtime *runtime, size_t variable_frames) {
    pyu_error error;
    pyu_tasks *tasks = NULL;
    pyu_snapshot_options options = {.struct_size = sizeof options,
                                    .variable_frames = variable_frames,
                                    .task_kinds = UINT64_MAX};
    if (!check_outcome(pyu_tasks_take(runtime, &options, &tasks, &error), &error))
        return false;
    const pyu_tasks_view *view = pyu_tasks_describe(tasks);
    check_catalog(view->catalog);
    check_message(view->problem);
    check_message(view->wait_problem);
    check_frames(view->catalog, view->frames, view->frame_count);
    for (size_t i = 0; i < view->awaiter_count; i++)
        CHECK(view->awaiters[i] < view->task_count);
    for (size_t i = 0; i < view->task_count; i++) {
        check_task(view, &view->tasks[i]);
        check_wait(view, &view->waits[i]);
        CHECK(view->kinds[i] < view->kind_count);
    }
    for (size_t kind = 0; kind < view->kind_count; kind++)
        check_message(view->kind_problems[kind]);
    bool has_graph = view->awaiter_count > 0;
    if (has_graph && view->loaded_kinds >> PYU_TASK_GREENLET & 1)
        has_graph = view->kinds[view->task_count - 1] == PYU_TASK_GREENLET;
    pyu_tasks_destroy(tasks);
    return has_graph;
}

static size_t (*list_regions)(void *context, pyu_region *regions, size_t capacity);

/* An image calls every other range a file's, where no greenlet would be sought. */
static size_t list_as_heap(void *context, pyu_region *regions, size_t capacity) {
    size_t count = list_regions(context, regions, capacity);
    for (size_t i = 0; i < count && i < capacity; i++)
        regions[i].flags &= ~(uint64_t)PYU_REGION_FILE;
    return count;
}

bool exercise_tasks(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    pyu_target target = given->target;
    list_regions = target.regions;
    target.regions = list_as_heap;
    if (!check_outcome(pyu_runtime_open(&target, &runtime, &error), &error))
        return false;
    uint64_t choice = given->choice % CHOICES;
    pyu_sampler_options options = {.tasks =
                                       choice == SAMPLE_ALL ? PYU_TASKS_ALL : PYU_TASKS_RUNNING};
    bool ok = choice >= SAMPLE_RUNNING ? exercise_collector(given, runtime, &options, TICKS)
                                       : list_tasks(runtime, choice == LIST_WITH_VARIABLES);
    pyu_runtime_destroy(runtime);
    return ok;
}
