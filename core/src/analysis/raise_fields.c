/* Where a debugger can watch for exceptions being set. */
#include "discovery/runtime.h"
#include "unwind/thread_list.h"

static pyu_raise_fields offsets_of(const pyu_layout *layout) {
    if (!pyu_has(layout->thread_raised_value))
        return (pyu_raise_fields){.value = (uint32_t)layout->thread_raised,
                                  .type = (uint32_t)layout->object_type,
                                  .traceback = (uint32_t)layout->exception_traceback,
                                  .is_instance = true};
    return (pyu_raise_fields){.type = (uint32_t)layout->thread_raised,
                              .value = (uint32_t)layout->thread_raised_value,
                              .traceback = (uint32_t)layout->thread_raised_value + 8};
}

bool pyu_raise_fields_find(const pyu_runtime *runtime, uint32_t thread, pyu_raise_fields *fields,
                           pyu_error *error) {
    const pyu_layout *layout = &runtime->layout;
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, layout);
    pyu_thread_list list = {0};
    *fields = offsets_of(layout);
    bool ok = pyu_thread_list_read(&objects, runtime->info.address, &list, error);
    if (ok && thread < list.threads.count) {
        const pyu_listed_thread *listed = &list.threads.items[thread];
        uint64_t gil = list.interpreters.items[listed->interpreter].gil_address;
        fields->thread_state = listed->state.address;
        if (gil && !layout->free_threaded)
            fields->gil_holder = gil + (uint64_t)layout->gil_holder;
    }
    pyu_thread_list_free(&list);
    pyu_object_reader_free(&objects);
    return ok;
}
