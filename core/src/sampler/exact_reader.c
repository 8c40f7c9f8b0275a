#include "sampler/exact_reader.h"

#include "base/clock.h"

enum { MOST_ROUNDS = 8 };
/* In nanoseconds. The kernel would move a thread that waited longer, and only a stop hears Ctrl-C.
 */
enum { LONGEST_HOLD = 20000000 };
/* Idle threads are read after the hold, if there are so many that they would prolong it. */
enum { IDLE_READS = 32, FEW_IDLE_THREADS = 8 };
enum { MOST_HELD_AT_ONCE = 64 };

/* One hold, and what is read within it. */
typedef struct held_read {
    pyu_exact_reader *exact;
    pyu_hold *hold;
    pyu_sampled_thread *const *held, *const *read;
    size_t held_count, read_count;
    size_t depth; /* of the holds that have been entered */
    pyu_hold_result result;
    bool ok; /* false after a fatal error */
    pyu_error *error;
} held_read;

/* Otherwise each thread must be held on its own. */
static bool has_one_gil(const pyu_exact_reader *exact) {
    return !exact->reader->objects->layout->free_threaded &&
           exact->table->list.interpreters.count == 1;
}

static bool may_be_running_python(const pyu_exact_reader *exact, const pyu_sampled_thread *thread) {
    /* Before 3.13 nothing marks the state of a subinterpreter that shares the GIL. */
    return thread->state.is_attached || pyu_is_last_holder(exact->table, thread) ||
           (thread->interpreter && !exact->reader->objects->layout->published);
}

static bool is_due(const pyu_exact_reader *exact, const pyu_sampled_thread *thread) {
    (void)exact;
    return thread->read_state == PYU_THREAD_DUE;
}

static bool is_idle(const pyu_exact_reader *exact, const pyu_sampled_thread *thread) {
    return is_due(exact, thread) &&
           thread->unchanged_reads >= (has_one_gil(exact) ? IDLE_READS : 1) &&
           !may_be_running_python(exact, thread);
}

static bool is_active(const pyu_exact_reader *exact, const pyu_sampled_thread *thread) {
    return is_due(exact, thread) && !is_idle(exact, thread);
}

typedef bool thread_test(const pyu_exact_reader *exact, const pyu_sampled_thread *thread);

/* Fills `chosen`, which has room for every thread, and returns its count. */
static size_t choose(pyu_exact_reader *exact, thread_test *passes) {
    exact->chosen.count = 0;
    for (size_t i = 0; i < exact->table->threads.count; i++) {
        if (passes(exact, exact->table->threads.items[i]))
            exact->chosen.items[exact->chosen.count++] = exact->table->threads.items[i];
    }
    return exact->chosen.count;
}

static bool relist(pyu_exact_reader *exact, pyu_error *error) {
    return pyu_thread_reader_relist(exact->reader, error) &&
           (PYU_RESERVE(exact->chosen, exact->table->threads.count) || PYU_FAIL_MEMORY(error));
}

/* Copies these threads and the runtime's words. `*moved` is about the GIL, since the last copy. */
static bool copy(pyu_exact_reader *exact, pyu_sampled_thread *const *threads, size_t count,
                 bool *moved, pyu_error *error) {
    pyu_thread_reader *reader = exact->reader;
    for (size_t i = 0; i < count; i++) {
        if (!pyu_thread_reader_queue(reader, threads[i], error))
            return false;
    }
    if (!pyu_thread_reader_copy(reader, count > 0, error))
        return false;
    *moved = pyu_thread_reader_take_gil_move(reader);
    exact->gil_was_moving |= *moved;
    return true;
}

static void discard(pyu_sampled_thread *thread) {
    thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    thread->read_state = PYU_THREAD_DUE;
}

/* A stack whose parts lie in several copies may join two moments, even if each has been seen. */
static bool recognise(pyu_exact_reader *exact, pyu_sampled_thread *thread,
                      const pyu_read_result *result, bool *is_known, pyu_error *error) {
    size_t assembled = result->doubts.assembled;
    *is_known = result->is_unchanged ||
                (thread->stack.frames.count > 0 && pyu_recorder_has_stack(exact->recorder, thread));
    if (!*is_known || result->is_unchanged || !assembled)
        return true;
    pyu_doubts doubts;
    bool ok =
        pyu_thread_reader_read_again(exact->reader, thread, true, &exact->again, &doubts, error);
    *is_known = exact->again.fault == PYU_FAULT_NONE &&
                pyu_frames_in_common(&thread->stack, &exact->again) >= assembled;
    return ok;
}

/* Reads the chosen threads without a hold, and leaves due those that need one. With `recognises`,
 * any stack that has been seen will do. Otherwise the thread must not have moved. */
static bool read_unheld(pyu_exact_reader *exact, bool recognises, size_t *failures,
                        pyu_error *error) {
    bool moved = false;
    if (!copy(exact, exact->chosen.items, exact->chosen.count, &moved, error))
        return false;
    for (size_t i = 0; i < exact->chosen.count; i++) {
        pyu_sampled_thread *thread = exact->chosen.items[i];
        pyu_read_result result;
        if (!pyu_thread_reader_read(exact->reader, thread, &result, error))
            return false;
        if (thread->read_state == PYU_THREAD_MISSING)
            continue;
        /* A second read of an earlier thread may have shown another holder than at this copy. */
        moved |= exact->reader->changes.gil_moved;
        bool is_off = !may_be_running_python(exact, thread);
        bool is_quiet = is_off && !moved;
        bool is_sound = thread->stack.fault == PYU_FAULT_NONE;
        bool is_exact =
            is_sound && ((is_quiet && !thread->plan.missed) || (is_off && result.is_unchanged));
        if (is_sound && !is_exact && recognises &&
            !recognise(exact, thread, &result, &is_exact, error))
            return false;
        if (is_exact) {
            thread->read_state = is_quiet ? PYU_THREAD_STILL : PYU_THREAD_READ;
        } else {
            discard(thread);
            ++*failures;
        }
    }
    pyu_thread_reader_take_gil_move(exact->reader); /* which a second read may have seen */
    return true;
}

static bool read_tasks(held_read *job) {
    pyu_exact_reader *exact = job->exact;
    if (!pyu_thread_reader_relist(exact->reader, job->error))
        return false;
    for (size_t i = 0; i < exact->table->threads.count; i++) {
        if (is_due(exact, exact->table->threads.items[i]))
            job->result = PYU_HOLD_BROKEN; /* every stack must be of the tasks' own moment */
    }
    if (job->result == PYU_HOLD_KEPT &&
        !pyu_task_stacks_read(exact->tasks, exact->table, false, job->error))
        return false;
    if (exact->tasks->needs_debugger)
        job->result = PYU_HOLD_REFUSED;
    return true;
}

static bool read_while_held(held_read *job) {
    pyu_exact_reader *exact = job->exact;
    bool checks_gil = has_one_gil(exact), moved = false;
    pyu_gil_state before =
        checks_gil ? exact->table->list.interpreters.items[0].gil : (pyu_gil_state){0};
    if (!copy(exact, job->read, job->read_count, &moved, job->error))
        return false;
    if (moved && checks_gil) {
        job->result = PYU_HOLD_BROKEN;
        return true;
    }
    for (size_t i = 0; i < job->read_count; i++) {
        pyu_sampled_thread *thread = job->read[i];
        pyu_read_result result;
        if (!pyu_thread_reader_read(exact->reader, thread, &result, job->error))
            return false;
        if (checks_gil && thread->stack.fault == PYU_FAULT_NONE &&
            !pyu_is_last_holder(exact->table, thread))
            thread->read_state = PYU_THREAD_STILL;
    }
    bool codes_are_same = true;
    if (!pyu_code_cache_check_deferred(exact->reader->codes, &codes_are_same, job->error))
        return false;
    if (!codes_are_same)
        job->result = PYU_HOLD_BROKEN;
    /* A new thread's state names its parent until it runs, so the wrong one may have been held. */
    for (size_t i = 0; i < job->held_count; i++) {
        uint64_t held = job->held[i]->os_thread;
        if (!pyu_thread_table_find_os_thread(exact->table, job->held[i], job->error) &&
            pyu_error_is_fatal(job->error))
            return false;
        if (job->held[i]->os_thread != held)
            job->result = PYU_HOLD_BROKEN;
    }
    bool has_tasks = exact->tasks->choice != PYU_TASKS_NONE;
    bool reads_only_held =
        job->read_count == 1 && job->held_count == 1 && job->read[0] == job->held[0];
    if (has_tasks && !read_tasks(job))
        return false;
    /* The walks have read more since the copy, and the hold covers only its own thread. */
    if (!checks_gil || (reads_only_held && !has_tasks))
        return true;
    if (!copy(exact, NULL, 0, &moved, job->error))
        return false;
    const pyu_gil_state *after =
        has_one_gil(exact) ? &exact->table->list.interpreters.items[0].gil : NULL;
    /* New threads would be read in another hold, and the tasks with them but not these stacks. */
    if (!after || after->switches != before.switches || after->last_holder != before.last_holder ||
        (has_tasks && moved))
        job->result = PYU_HOLD_BROKEN;
    return true;
}

/* Each hold lies within the one before, so that all are kept at once. */
static void enter_holds(void *context) {
    held_read *job = context;
    if (job->depth == job->held_count) {
        job->ok = read_while_held(job);
        return;
    }
    pyu_sampled_thread *thread = job->held[job->depth++];
    pyu_hold_result result = PYU_HOLD_BROKEN;
    bool is_found = pyu_thread_table_find_os_thread(job->exact->table, thread, job->error);
    uint64_t tid = thread->os_thread; /* a listing within the hold may free the thread */
    if (is_found)
        result = job->hold->run(job->hold, tid, enter_holds, job);
    else
        job->ok = !pyu_error_is_fatal(job->error);
    if (result != PYU_HOLD_KEPT && !pyu_os_thread_exists(job->exact->table->pid, tid)) {
        job->exact->reader->changes.lists_changed = true;
        result = PYU_HOLD_BROKEN;
    }
    job->exact->last_held = tid;
    job->result = result > job->result ? result : job->result;
}

static bool run_held_read(held_read job, bool *is_refused) {
    pyu_exact_reader *exact = job.exact;
    bool has_tasks = exact->tasks->choice != PYU_TASKS_NONE;
    job.ok = true;
    pyu_thread_reader_set_access(exact->reader, has_tasks ? PYU_ACCESS_ALL_HELD : PYU_ACCESS_HELD);
    if (!exact->reader->deadline)
        exact->reader->deadline = pyu_now() + LONGEST_HOLD;
    enter_holds(&job);
    if (!job.ok && job.error->status == PYU_CANCELLED) {
        job.ok = true;
        job.result = PYU_HOLD_REFUSED;
    }
    pyu_thread_reader_set_access(exact->reader, PYU_ACCESS_RUNNING);
    *is_refused |= job.result == PYU_HOLD_REFUSED;
    if (job.result == PYU_HOLD_KEPT)
        return job.ok;
    if (has_tasks) {
        /* The threads were listed again, and code was loaded without the checks of a running read.
         */
        pyu_code_cache_flush(exact->reader->codes);
        job.read = exact->table->threads.items;
        job.read_count = exact->table->threads.count;
    }
    for (size_t i = 0; i < job.read_count; i++) {
        if (pyu_has_stack(job.read[i]))
            discard(job.read[i]);
    }
    return job.ok;
}

static pyu_sampled_thread *find_holder(const pyu_exact_reader *exact) {
    for (size_t i = 0; i < exact->table->threads.count; i++) {
        if (pyu_is_last_holder(exact->table, exact->table->threads.items[i]))
            return exact->table->threads.items[i];
    }
    return NULL;
}

/* Reads the chosen threads. */
static bool read_held(pyu_exact_reader *exact, pyu_hold *hold, bool insists,
                      pyu_exact_outcome *outcome, pyu_error *error) {
    pyu_sampled_thread *const *chosen = exact->chosen.items;
    size_t count = exact->chosen.count;
    bool has_tasks = exact->tasks->choice != PYU_TASKS_NONE;
    held_read job = {exact, hold, .read = chosen, .read_count = count, .error = error};
    if (has_one_gil(exact)) {
        /* If only others are to be read, it is enough that the GIL stays where it is. */
        pyu_sampled_thread *holder = find_holder(exact);
        job.held = &holder;
        job.held_count =
            holder && !holder->has_exited && (is_due(exact, holder) || has_tasks || insists);
        return run_held_read(job, &outcome->needs_stop);
    }
    /* Before 3.10 nothing tells which thread runs a subinterpreter's state. */
    const pyu_layout *layout = exact->reader->objects->layout;
    job.held = exact->table->threads.items;
    job.held_count = exact->table->threads.count;
    outcome->needs_stop |= !(layout->published || pyu_has(layout->thread_cframe)) ||
                           (has_tasks && job.held_count > MOST_HELD_AT_ONCE);
    if (has_tasks)
        return outcome->needs_stop || run_held_read(job, &outcome->needs_stop);
    job.held_count = job.read_count = 1;
    for (size_t i = 0; i < count && !outcome->needs_stop; i++) {
        job.held = job.read = &chosen[i];
        if (!run_held_read(job, &outcome->needs_stop))
            return false;
    }
    return true;
}

static bool read_idle(pyu_exact_reader *exact, const pyu_exact_ways *ways, pyu_error *error) {
    size_t failures = 0;
    if (choose(exact, is_due) > FEW_IDLE_THREADS)
        ways->step_aside(ways->context);
    return read_unheld(exact, false, &failures, error);
}

bool pyu_read_exactly(pyu_exact_reader *exact, const pyu_exact_ways *ways,
                      pyu_exact_outcome *outcome, pyu_error *error) {
    bool has_tasks = exact->tasks->choice != PYU_TASKS_NONE;
    bool looks_first = exact->gil_was_moving; /* or the last holder is taken to be there still */
    bool may_defer = !has_tasks, has_copied = false, moved = false;
    size_t failures = 0;
    exact->gil_was_moving = false;
    exact->reader->deadline = 0;
    *outcome = (pyu_exact_outcome){0};
    if (!relist(exact, error))
        return false;
    if (ways->reads_running) {
        choose(exact, is_due);
        if (!read_unheld(exact, true, &failures, error))
            return false;
        outcome->running_read_failed = failures > 0;
        has_copied = true;
        looks_first = false;
    }
    for (int round = 0; !outcome->needs_stop; round++) {
        if (looks_first && !copy(exact, NULL, 0, &moved, error))
            return false;
        has_copied |= looks_first && !has_tasks;
        if (!relist(exact, error))
            return false;
        if (has_copied && !choose(exact, is_due))
            break;
        outcome->needs_stop = round == MOST_ROUNDS;
        bool defers =
            may_defer && choose(exact, is_idle) > (has_one_gil(exact) ? FEW_IDLE_THREADS : 0);
        if (!choose(exact, defers ? is_active : is_due) && defers) {
            may_defer = false;
            if (!read_idle(exact, ways, error))
                return false;
        } else if (!outcome->needs_stop &&
                   !read_held(exact, ways->hold, round > 2, outcome, error)) {
            return false;
        }
        has_copied = true;
        looks_first = false;
    }
    return true;
}

void pyu_exact_reader_free(pyu_exact_reader *exact) {
    free((void *)exact->chosen.items);
    free(exact->again.frames.items);
}
