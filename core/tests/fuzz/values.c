/* The variables and the exception of one thread, which keeps a seed small. The choice is which. */
#include "exercise.h"

#include "discovery/runtime.h"
#include "repr/locals.h"
#include "unwind/exception_text.h"

static bool show_thread(pyu_object_reader *objects, uint64_t interpreter,
                        const pyu_thread_state *state) {
    pyu_error error;
    pyu_interner interner = {0};
    pyu_code_cache codes = pyu_code_cache_open(objects, &interner, PYU_CODES_FOR_ONE_STOP);
    pyu_walker walker = pyu_walker_open(objects, &interner, &codes, false);
    pyu_locals locals = pyu_locals_open(objects, &interner, interpreter);
    pyu_stack stack = {0};
    pyu_thread thread = {0};
    check_outcome(pyu_walk_chain(&walker, state, &stack, &error), &error);
    for (uint32_t i = 0; i < stack.frames.count; i++)
        CHECK(pyu_locals_add_frame(&locals, stack.frames.items[i].address, i, &error));
    CHECK(pyu_describe_exception(&walker, state, &thread, &error));

    pyu_variables variables = pyu_locals_take(&locals);
    pyu_catalog catalog = pyu_interner_catalog(&interner);
    check_catalog(&catalog);
    check_variables(&catalog, variables.items, variables.count, stack.frames.count);
    if (thread.exception == PYU_EXCEPTION_RAISED || thread.exception == PYU_EXCEPTION_HANDLED)
        CHECK(pyu_max(thread.exception_type, thread.exception_message) < catalog.string_count);
    free(variables.items);
    free(stack.frames.items);
    pyu_locals_free(&locals);
    pyu_walker_free(&walker);
    pyu_code_cache_free(&codes);
    pyu_interner_free(&interner);
    return variables.count > 0;
}

bool exercise_values(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    if (!check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error))
        return false;
    pyu_object_reader objects = pyu_object_reader_open(&given->target, &runtime->layout);
    pyu_thread_list list = {0};
    CHECK(pyu_thread_list_read(&objects, runtime->info.address, &list, &error));
    bool ok = list.threads.count > 0 &&
              show_thread(&objects, list.interpreters.items[0].address,
                          &list.threads.items[given->choice % list.threads.count].state);
    pyu_thread_list_free(&list);
    pyu_object_reader_free(&objects);
    pyu_runtime_destroy(runtime);
    return ok;
}
