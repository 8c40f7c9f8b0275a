#include "sampler/filter.h"

#include "target/os_thread.h"
#include "target/thread_files.h"
#include "unwind/exceptions.h"

static bool check_mode(const pyu_filter *filter, const pyu_thread_table *table, pyu_error *error) {
    const pyu_thread_list *list = &table->list;
    if ((unsigned)filter->mode > PYU_MODE_EXCEPTION)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "there is no such mode");
    if (filter->mode == PYU_MODE_CPU && !table->pid)
        return PYU_FAIL(
            error, PYU_UNSUPPORTED, 0,
            "the cpu mode asks this host's kernel about each thread, so it needs a local "
            "process and the direct reader");
    if (filter->mode == PYU_MODE_CPU &&
        pyu_os_thread_activity(table->pid, pyu_os_thread_with_memory(table->pid)) ==
            PYU_ACTIVITY_UNKNOWN)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "the cpu mode needs /proc/PID/task/TID/syscall, which cannot be read here");
    if (filter->mode == PYU_MODE_GIL && list->interpreters.count &&
        !list->interpreters.items[0].gil.enabled)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "the gil mode needs a GIL, and this interpreter runs without one");
    return true;
}

static uint64_t turns_of(const pyu_thread_table *table, const pyu_sampled_thread *thread) {
    pyu_thread_files files = pyu_thread_files_open("/proc", table->pid);
    uint64_t turns = pyu_read_thread_turns(&files, thread->os_thread);
    pyu_thread_files_close(&files);
    return turns;
}

/* A resume makes every thread ready to run, even one that will only go back to sleep. */
static bool is_still_resuming(const pyu_thread_table *table, pyu_sampled_thread *thread) {
    if (thread->turns_at_start && turns_of(table, thread) != thread->turns_at_start)
        thread->turns_at_start = 0;
    return thread->turns_at_start != 0;
}

static bool note_turns(const pyu_filter *filter, pyu_thread_table *table, pyu_error *error) {
    for (size_t i = 0; filter->mode == PYU_MODE_CPU && i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (!pyu_thread_table_find_os_thread(table, thread, error) && pyu_error_is_fatal(error))
            return false;
        thread->turns_at_start = turns_of(table, thread);
    }
    return true;
}

bool pyu_filter_start(pyu_filter *filter, const pyu_sampler_options *options,
                      pyu_thread_table *table, pyu_error *error) {
    filter->mode = options->mode;
    for (size_t i = 0; i < options->thread_count; i++) {
        if (!PYU_PUSH(filter->threads, options->threads[i]))
            return PYU_FAIL_MEMORY(error);
    }
    return pyu_thread_table_refresh(table, error) && check_mode(filter, table, error) &&
           (options->stops || note_turns(filter, table, error));
}

bool pyu_filter_takes_thread(const pyu_filter *filter, const pyu_thread_state *thread) {
    for (size_t i = 0; i < filter->threads.count; i++) {
        const pyu_thread_id *wanted = &filter->threads.items[i];
        if (wanted->pthread == thread->pthread && (!thread->tid || wanted->tid == thread->tid))
            return true;
    }
    return filter->threads.count == 0;
}

/* A stop hides whether a thread was working or waiting in a call such as read, and waits for the
 * disk to answer. So there the thread counts if it was running just before the stop. */
static bool is_on_cpu(pyu_activity activity, bool stopped, bool ran_before_stop) {
    return activity == PYU_ACTIVITY_RUNNING ||
           (stopped && (activity == PYU_ACTIVITY_USER_CODE ||
                        (activity == PYU_ACTIVITY_CALL && ran_before_stop)));
}

bool pyu_filter_before_stop(const pyu_filter *filter, pyu_thread_table *table, pyu_error *error) {
    for (size_t i = 0; filter->mode == PYU_MODE_CPU && i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        bool is_known = pyu_thread_table_find_os_thread(table, thread, error);
        if (!is_known && pyu_error_is_fatal(error))
            return false;
        thread->ran_before_stop =
            is_known &&
            pyu_os_thread_activity(table->pid, thread->os_thread) == PYU_ACTIVITY_RUNNING;
    }
    return true;
}

bool pyu_filter_takes_moment(const pyu_filter *filter, pyu_thread_table *table, pyu_walker *walker,
                             pyu_sampled_thread *thread, bool stopped, bool *takes,
                             pyu_error *error) {
    const pyu_thread_state *state = &thread->state;
    *takes = true;
    if (filter->mode == PYU_MODE_GIL) {
        *takes = pyu_gil_of(&table->list.interpreters.items[thread->interpreter].gil, state) ==
                 PYU_GIL_HOLDS;
    } else if (filter->mode == PYU_MODE_EXCEPTION && !state->raised) {
        uint64_t exception = 0;
        if (!pyu_find_handled_exception(walker, state, &exception, error))
            return false;
        *takes = exception != 0;
    } else if (filter->mode == PYU_MODE_CPU && thread->stack.frames.count > 0) {
        if (!pyu_thread_table_find_os_thread(table, thread, error))
            return false;
        pyu_activity activity = pyu_os_thread_activity(table->pid, thread->os_thread);
        if (activity == PYU_ACTIVITY_UNKNOWN)
            return pyu_fail_unreadable(error, "the activity of the thread", state->address);
        *takes = is_on_cpu(activity, stopped, thread->ran_before_stop) &&
                 !is_still_resuming(table, thread);
    }
    return true;
}
