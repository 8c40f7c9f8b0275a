#include "sampler/task_stacks.h"

enum { UNSEEN, ABOVE_ANOTHER, SHOWN, OWN_SAMPLE }; /* a task's mark */

static pyu_task_node *first_awaiter(const pyu_task_graph *graph, const pyu_task_node *task) {
    return task->awaiter_count ? &graph->tasks.items[graph->awaiters.items[task->first_awaiter]]
                               : NULL;
}

static void mark_sample(const pyu_task_graph *graph, pyu_task_node *task) {
    task->mark = task->running_frame ? SHOWN : OWN_SAMPLE;
    while ((task = first_awaiter(graph, task)) && task->mark < SHOWN)
        task->mark = SHOWN;
}

/* A task shows in the sample of any that it is the first awaiter of. Each other task needs its own,
 * and so does one of each ring of tasks that only await each other. */
static void choose_waiting_samples(const pyu_task_graph *graph) {
    pyu_task_node *tasks = graph->tasks.items;
    for (size_t i = 0; i < graph->tasks.count; i++)
        tasks[i].mark = UNSEEN;
    for (size_t i = 0; i < graph->tasks.count; i++) {
        pyu_task_node *awaiter = first_awaiter(graph, &tasks[i]);
        if (awaiter)
            awaiter->mark = ABOVE_ANOTHER;
    }
    for (size_t i = 0; i < graph->tasks.count; i++) {
        if (tasks[i].mark == UNSEEN || tasks[i].running_frame)
            mark_sample(graph, &tasks[i]);
    }
    for (size_t i = 0; i < graph->tasks.count; i++) {
        if (tasks[i].mark == ABOVE_ANOTHER)
            mark_sample(graph, &tasks[i]);
    }
}

/* Waiting tasks are sampled along with their thread's own stack, so they need a thread with one. */
static bool has_sampled_thread(const pyu_task_node *task, const pyu_thread_table *table) {
    for (size_t i = 0; task->thread_state && i < table->threads.count; i++) {
        const pyu_sampled_thread *thread = table->threads.items[i];
        if (thread->state.address == task->thread_state)
            return thread->read_state == PYU_THREAD_IGNORED || thread->stack.frames.count ||
                   thread->stack.fault;
    }
    return false;
}

static void count_omitted(const pyu_task_stacks *stacks, const pyu_thread_table *table) {
    const pyu_task_graph *graph = &stacks->graph;
    uint64_t omitted = graph->foreign;
    for (size_t i = 0; i < graph->tasks.count; i++) {
        const pyu_task_node *task = &graph->tasks.items[i];
        omitted += task->mark == OWN_SAMPLE && !has_sampled_thread(task, table);
    }
    if (omitted > stacks->profile->omitted_tasks)
        stacks->profile->omitted_tasks = omitted;
}

/* To find greenlets takes a search of the whole heap, which no tick can afford. */
static bool read_graph(pyu_task_stacks *stacks, const pyu_thread_table *table, pyu_error *error) {
    const uint64_t trio = 1 << PYU_TASK_TRIO, greenlet = 1 << PYU_TASK_GREENLET;
    pyu_task_graph *graph = &stacks->graph;
    if (!pyu_task_libraries_update(&stacks->libraries, graph->objects, &table->list, error))
        return false;
    graph->wanted_kinds |= stacks->libraries.kinds & trio;
    if (!pyu_task_graph_read(graph, &table->list, error))
        return false;
    pyu_status *status = &graph->problems[PYU_TASK_TRIO].status;
    stacks->knows_trio |= *status == PYU_OK && graph->tasks.count &&
                          graph->tasks.items[graph->tasks.count - 1].kind == PYU_TASK_TRIO;
    uint64_t *omitted = &stacks->profile->omitted_task_kinds;
    *omitted |= stacks->libraries.kinds & greenlet;
    if (stacks->knows_trio) {
        *omitted &= ~trio;
    } else if (*status == PYU_UNSUPPORTED) { /* no later tick would do better, so none is dropped */
        *omitted |= trio;
        *status = PYU_OK;
    }
    return true;
}

void pyu_task_stacks_init(pyu_task_stacks *stacks, pyu_object_reader *objects,
                          pyu_code_cache *codes, pyu_profile *profile, pyu_task_choice choice) {
    *stacks = (pyu_task_stacks){.profile = profile,
                                .graph = pyu_task_graph_open(objects, codes, &stacks->names),
                                .choice = choice};
}

bool pyu_task_stacks_prepare(pyu_task_stacks *stacks, const pyu_thread_table *table,
                             pyu_error *error) {
    return read_graph(stacks, table, error);
}

bool pyu_task_stacks_read(pyu_task_stacks *stacks, const pyu_thread_table *table, bool is_stopped,
                          pyu_error *error) {
    pyu_interner_free(&stacks->names);
    stacks->names = (pyu_interner){0};
    bool had_heads = stacks->graph.has_heads;
    if (!read_graph(stacks, table, error))
        return false;
    stacks->needs_debugger = !had_heads && stacks->graph.has_heads && !is_stopped;
    stacks->graph.has_heads &= !stacks->needs_debugger;
    if (stacks->choice == PYU_TASKS_ALL) {
        choose_waiting_samples(&stacks->graph);
        count_omitted(stacks, table);
    }
    const pyu_error *problem = &stacks->graph.wait_problem;
    if (problem->status == PYU_UNSUPPORTED && stacks->profile->task_problem.status == PYU_OK)
        stacks->profile->task_problem = *problem;
    return true;
}

/* The task, its first awaiter, that one's, and so on until none is left or a cycle closes. */
static pyu_fault trace_lineage(pyu_task_stacks *stacks, uint32_t index) {
    const pyu_task_graph *graph = &stacks->graph;
    stacks->lineage.count = 0;
    for (;;) {
        const pyu_task_node *task = &graph->tasks.items[index];
        for (size_t i = 0; i < stacks->lineage.count; i++) {
            if (stacks->lineage.items[i] == index)
                return PYU_FAULT_NONE;
        }
        if (task->is_damaged)
            return PYU_FAULT_UNREADABLE;
        if (stacks->lineage.count == PYU_COUNT_OF(stacks->lineage.items))
            return PYU_FAULT_TOO_DEEP;
        stacks->lineage.items[stacks->lineage.count++] = index;
        if (!task->awaiter_count)
            return PYU_FAULT_NONE;
        index = graph->awaiters.items[task->first_awaiter];
    }
}

/* The outermost, since an eager task runs inside the one that creates it. */
static uint32_t find_running(const pyu_task_stacks *stacks, const pyu_stack *stack, size_t *depth) {
    for (*depth = 0; *depth < stack->frames.count; ++*depth) {
        uint32_t index = pyu_task_running_at(&stacks->graph, &stack->frames.items[*depth]);
        if (index != PYU_NONE)
            return index;
    }
    return PYU_NONE;
}

static bool counts_as_waiting(const pyu_task_stacks *stacks, const pyu_task_node *task,
                              const pyu_sampled_thread *thread) {
    return stacks->choice == PYU_TASKS_ALL && task->mark == OWN_SAMPLE &&
           task->thread_state == thread->state.address;
}

void pyu_task_stacks_tally(pyu_task_stacks *stacks, pyu_sampled_thread *thread, pyu_tick *tick) {
    const pyu_task_graph *graph = &stacks->graph;
    size_t depth = 0;
    uint32_t running = find_running(stacks, &thread->stack, &depth);
    const pyu_error *problem = &graph->problems[PYU_TASK_ASYNCIO];
    if (problem->status == PYU_OK)
        problem = &graph->problems[PYU_TASK_TRIO];
    if (problem->status == PYU_OK && graph->wait_problem.status != PYU_UNSUPPORTED)
        problem = &graph->wait_problem;
    pyu_fault fault = problem->status != PYU_OK ? pyu_fault_of(problem)
                      : running != PYU_NONE     ? trace_lineage(stacks, running)
                                                : PYU_FAULT_NONE;
    if (fault != PYU_FAULT_NONE) {
        thread->stack.fault = fault;
        thread->read_state = PYU_THREAD_READ;
        tick->accepted--;
        tick->rejected[fault]++;
        tick->has_drops = true;
        return;
    }
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        if (!counts_as_waiting(stacks, &graph->tasks.items[i], thread))
            continue;
        fault = trace_lineage(stacks, i);
        if (fault == PYU_FAULT_NONE)
            tick->accepted++;
        else
            tick->rejected[fault]++;
        tick->has_drops |= fault != PYU_FAULT_NONE;
    }
}

static bool is_default_name(const char *name, size_t size) {
    size_t at = strlen("Task-");
    if (size <= at || memcmp(name, "Task-", at) != 0)
        return false;
    while (at < size && name[at] >= '0' && name[at] <= '9')
        at++;
    return at == size;
}

/* Default names are left out, so that equal work adds up. */
static bool push_marker(pyu_task_stacks *stacks, const pyu_task_node *task, pyu_error *error) {
    pyu_interner *interner = &stacks->profile->interner;
    pyu_bytes *label = &stacks->label;
    label->count = 0;
    bool ok = pyu_bytes_append(label, "<task", strlen("<task"));
    if (task->name != PYU_NONE) {
        pyu_catalog names = pyu_interner_catalog(&stacks->names);
        size_t start = names.string_starts[task->name];
        size_t size = names.string_starts[task->name + 1] - start;
        if (size && !is_default_name(names.text + start, size))
            ok = ok && pyu_bytes_append(label, " ", 1) &&
                 pyu_bytes_append(label, names.text + start, size);
    }
    if (!ok || !pyu_bytes_append(label, ">", 1))
        return PYU_FAIL_MEMORY(error);
    pyu_location marker = {.line = PYU_NO_LINE, .kind = PYU_FRAME_TASK};
    pyu_frame frame = {0};
    return pyu_intern_string(interner, label->items, label->count, &marker.function, error) &&
           pyu_intern_string(interner, "", 0, &marker.file, error) &&
           pyu_intern_location(interner, marker, &frame.location, error) &&
           (PYU_PUSH(stacks->stack.frames, frame) || PYU_FAIL_MEMORY(error));
}

static bool push_lineage(pyu_task_stacks *stacks, pyu_error *error) {
    const pyu_task_graph *graph = &stacks->graph;
    stacks->stack.frames.count = 0;
    for (size_t i = stacks->lineage.count; i-- > 0;) {
        const pyu_task_node *task = &graph->tasks.items[stacks->lineage.items[i]];
        if (!push_marker(stacks, task, error))
            return false;
        for (size_t at = 0; at < task->frame_count; at++) {
            if (!PYU_PUSH(stacks->stack.frames, graph->frames.frames.items[task->first_frame + at]))
                return PYU_FAIL_MEMORY(error);
        }
    }
    return true;
}

/* The thread's own stack is evidence for the next tick, so it is put back. */
static bool record_instead(pyu_task_stacks *stacks, pyu_recorder *recorder,
                           pyu_sampled_thread *thread, size_t gc_depth, pyu_error *error) {
    pyu_stack own = thread->stack;
    size_t own_gc_depth = thread->gc_depth;
    thread->stack = stacks->stack;
    thread->gc_depth = gc_depth;
    thread->record.node = PYU_NONE;
    bool ok = pyu_recorder_add(recorder, thread, error);
    thread->stack = own;
    thread->gc_depth = own_gc_depth;
    thread->record.node = PYU_NONE;
    return ok;
}

static bool record_running(pyu_task_stacks *stacks, pyu_recorder *recorder,
                           pyu_sampled_thread *thread, pyu_error *error) {
    size_t depth = 0;
    uint32_t running = find_running(stacks, &thread->stack, &depth);
    if (running == PYU_NONE)
        return pyu_recorder_add(recorder, thread, error);
    (void)trace_lineage(stacks, running); /* the tally has judged it */
    if (!push_lineage(stacks, error))
        return false;
    size_t gc_depth = 0;
    for (size_t i = depth; i < thread->stack.frames.count; i++) {
        const pyu_frame *frame = &thread->stack.frames.items[i];
        uint32_t inner = i > depth ? pyu_task_running_at(&stacks->graph, frame) : PYU_NONE;
        if (inner != PYU_NONE && !push_marker(stacks, &stacks->graph.tasks.items[inner], error))
            return false;
        if (!PYU_PUSH(stacks->stack.frames, *frame))
            return PYU_FAIL_MEMORY(error);
        if (i + 1 == thread->gc_depth)
            gc_depth = stacks->stack.frames.count;
    }
    return record_instead(stacks, recorder, thread, gc_depth, error);
}

bool pyu_task_stacks_record(pyu_task_stacks *stacks, pyu_recorder *recorder,
                            pyu_sampled_thread *thread, pyu_error *error) {
    for (uint32_t i = 0; i < stacks->graph.tasks.count; i++) {
        if (counts_as_waiting(stacks, &stacks->graph.tasks.items[i], thread) &&
            trace_lineage(stacks, i) == PYU_FAULT_NONE &&
            !(push_lineage(stacks, error) && record_instead(stacks, recorder, thread, 0, error)))
            return false;
    }
    return record_running(stacks, recorder, thread, error);
}

void pyu_task_stacks_free(pyu_task_stacks *stacks) {
    pyu_task_graph_free(&stacks->graph);
    pyu_interner_free(&stacks->names);
    free(stacks->stack.frames.items);
    free(stacks->label.items);
}
