#include "unwind/thread_names.h"

#include "objects/dict.h"
#include "objects/str.h"

enum { MAX_ACTIVE_ENTRIES = 1 << 22 };

static bool add_thread(pyu_thread_objects *thread_objects, uint64_t pthread, uint64_t thread,
                       pyu_error *error) {
    return pyu_map_get(&thread_objects->index, pthread, 0) != PYU_NONE ||
           (PYU_PUSH(thread_objects->addresses, thread) &&
            pyu_map_put(&thread_objects->index, pthread, 0, thread_objects->addresses.count - 1)) ||
           PYU_FAIL_MEMORY(error);
}

static bool add_active_threads(pyu_object_reader *objects, uint64_t interpreter,
                               pyu_thread_objects *thread_objects, pyu_error *error) {
    uint64_t threading = 0;
    uint64_t active = 0;
    pyu_items items;
    if (!pyu_module_get(objects, interpreter, "threading", &threading, error) ||
        !pyu_attribute_get(objects, threading, "_active", &active, error) ||
        !pyu_dict_items(objects, active, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_ACTIVE_ENTRIES);
    for (;;) {
        uint64_t key = 0;
        uint64_t thread = 0;
        uint64_t pthread = 0;
        if (!pyu_items_next(objects, &items, &key, &thread, error))
            return false;
        if (!key)
            return true;
        if (!pyu_read_unsigned(objects, key, &pthread, error)) {
            if (pyu_error_is_fatal(error))
                return false;
        } else if (!add_thread(thread_objects, pthread, thread, error)) {
            return false;
        }
    }
}

/* gevent's patch_all files the main thread under the id of its greenlet, in place of its own. */
static bool add_patched_main_thread(pyu_object_reader *objects, const pyu_thread_list *list,
                                    pyu_thread_objects *thread_objects, pyu_error *error) {
    if (!list->interpreters.count ||
        pyu_map_get(&thread_objects->index, list->main_pthread, 0) != PYU_NONE)
        return true;
    uint64_t interpreter = list->interpreters.items[0].address;
    uint64_t module = 0;
    uint64_t main = 0;
    if (!pyu_module_get(objects, interpreter, "gevent.monkey", &module, error) ||
        (module && !pyu_module_get(objects, interpreter, "threading", &module, error)) ||
        !pyu_attribute_get(objects, module, "_main_thread", &main, error))
        return false;
    /* To 3.12, it is whichever thread first imported `threading`. */
    for (size_t i = 0; main && i < list->threads.count; i++) {
        uint32_t index =
            pyu_map_get(&thread_objects->index, list->threads.items[i].state.pthread, 0);
        if (index != PYU_NONE && thread_objects->addresses.items[index] == main)
            return true;
    }
    return !main || add_thread(thread_objects, list->main_pthread, main, error);
}

bool pyu_thread_objects_read(pyu_object_reader *objects, const pyu_thread_list *list,
                             pyu_thread_objects *thread_objects, pyu_error *error) {
    for (size_t i = 0; i < list->interpreters.count; i++) {
        if (!add_active_threads(objects, list->interpreters.items[i].address, thread_objects,
                                error) &&
            pyu_error_is_fatal(error))
            return false;
    }
    return add_patched_main_thread(objects, list, thread_objects, error) ||
           !pyu_error_is_fatal(error);
}

/* This serves threads that `threading` never saw, and is right after a fork too. */
static bool ask_libc(pyu_object_reader *objects, uint64_t pthread, uint64_t *tid,
                     pyu_error *error) {
    int32_t stored = 0;
    if (*tid || !objects->layout->pthread_tid || !pyu_is_pointer(pthread))
        return true;
    if (!pyu_read(&objects->reader, pthread + objects->layout->pthread_tid, &stored, sizeof stored,
                  "the thread's id", error))
        return !pyu_error_is_fatal(error);
    *tid = stored > 0 ? (uint64_t)stored : 0;
    return true;
}

bool pyu_thread_identify(pyu_object_reader *objects, const pyu_thread_objects *thread_objects,
                         uint64_t pthread, pyu_interner *interner, uint32_t *name, uint64_t *tid,
                         pyu_error *error) {
    if (!ask_libc(objects, pthread, tid, error))
        return false;
    uint32_t index = pyu_map_get(&thread_objects->index, pthread, 0);
    if (index == PYU_NONE)
        return true;
    uint64_t thread = thread_objects->addresses.items[index];
    uint64_t value = 0;
    uint32_t found = PYU_NONE;
    pyu_str str;
    const char *what = "the thread's name";
    if (!pyu_attribute_get(objects, thread, "_name", &value, error) ||
        !pyu_locate_str(objects, value, &str, what, error) ||
        !pyu_intern_str(objects, &str, interner, &found, what, error))
        return !pyu_error_is_fatal(error);
    *name = found;
    return *tid ||
           (pyu_attribute_get(objects, thread, "_native_id", &value, error) &&
            pyu_read_unsigned(objects, value, tid, error)) ||
           !pyu_error_is_fatal(error);
}

void pyu_thread_objects_free(pyu_thread_objects *thread_objects) {
    pyu_map_clear(&thread_objects->index);
    free(thread_objects->addresses.items);
}
