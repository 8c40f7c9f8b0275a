#include "analysis/wait_search.h"

#include "discovery/runtime.h"
#include "objects/dict.h"

enum { MAX_ATTRIBUTES = 256 };

bool pyu_frame_runs(const pyu_wait_search *search, uint32_t state, size_t frame, const char *file,
                    const char *function) {
    const pyu_thread *thread = pyu_state_at(search, state);
    return frame < thread->frame_count && pyu_location_is_in(&search->inspector->snapshot->interner,
                                                             thread->frames[frame], file, function);
}

/* Once `importlib` is imported, a traceback may show the file instead. */
bool pyu_frame_takes_module_lock(const pyu_wait_search *search, uint32_t state, size_t frame) {
    return pyu_frame_runs(search, state, frame, "<frozen importlib._bootstrap>", "acquire") ||
           pyu_frame_runs(search, state, frame, "importlib/_bootstrap.py", "acquire");
}

bool pyu_read_self(pyu_wait_search *search, uint32_t state, size_t frame, uint64_t *self,
                   pyu_error *error) {
    const pyu_layout *layout = search->objects->layout;
    uint64_t address = pyu_state_at(search, state)->addresses[frame];
    pyu_type type = {0};
    if (!pyu_read_member(search->objects, address, layout->frame_locals, self, error))
        return false;
    *self &= ~(uint64_t)layout->ref_tag_mask;
    /* The search by name is slower, but can look into a cell. */
    return (!*self || pyu_read_type_of(search->objects, *self, &type, error)) &&
           ((type.flags & PYU_TYPE_HEAP) ||
            pyu_inspector_find_variable(search->inspector, address, "self", self, error));
}

bool pyu_is_condition(pyu_wait_search *search, uint32_t state, uint64_t object, bool *is,
                      pyu_error *error) {
    const pyu_lock_classes *classes = pyu_classes_of(search, state, error);
    *is = false;
    return classes &&
           (!object || pyu_is_instance(search->objects, object, classes->condition, is, error));
}

bool pyu_has_attribute_value(pyu_wait_search *search, uint64_t object, uint64_t value, bool *has,
                             pyu_error *error) {
    pyu_items items;
    uint64_t name = 0;
    uint64_t found = 0;
    *has = false;
    if (!pyu_attribute_items(search->objects, object, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_ATTRIBUTES);
    while (pyu_items_next(search->objects, &items, &name, &found, error)) {
        *has = name && found == value;
        if (*has || !name)
            return true;
    }
    return false;
}

pyu_lock_classes *pyu_classes_of(pyu_wait_search *search, uint32_t state, pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    uint64_t interpreter = pyu_interpreter_of(search, state)->address;
    pyu_lock_classes *classes =
        &search->classes[search->inspector->list.threads.items[state].interpreter];
    uint64_t module = 0;
    classes->is_read =
        classes->is_read ||
        (pyu_module_get(objects, interpreter, "_thread", &module, error) &&
         pyu_attribute_get(objects, module, "LockType", &classes->lock, error) &&
         pyu_attribute_get(objects, module, "RLock", &classes->rlock, error) &&
         pyu_module_get(objects, interpreter, "threading", &module, error) &&
         pyu_attribute_get(objects, module, "Condition", &classes->condition, error) &&
         pyu_attribute_get(objects, module, "_active", &classes->active_threads, error));
    return classes->is_read ? classes : NULL;
}

/* gevent and eventlet put classes of their own in `_thread`, so a type's name comes first. But a
 * core may lack that text. Only a fatal error fails. */
static bool read_own_kind(pyu_wait_search *search, const pyu_lock_classes *classes,
                          const pyu_type *type, pyu_wait_kind *kind, pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    bool is_python = false;
    uint64_t text = 0;
    pyu_c_name name = {""};
    if (!pyu_is_python_class(objects, type, &is_python, error) || is_python)
        return is_python || !pyu_error_is_fatal(error);
    if ((!pyu_read_member(objects, type->address, objects->layout->type_name, &text, error) ||
         !pyu_read_c_name(objects, text, &name, error)) &&
        pyu_error_is_fatal(error))
        return false;
    bool has_name = strchr(name.text, '.') != NULL;
    if (has_name ? strcmp(name.text, "_thread.lock") == 0 : type->address == classes->lock)
        *kind = PYU_WAIT_LOCK;
    if (has_name ? strcmp(name.text, "_thread.RLock") == 0 : type->address == classes->rlock)
        *kind = PYU_WAIT_RLOCK;
    return true;
}

bool pyu_read_lock_kind(pyu_wait_search *search, uint32_t state, uint64_t object,
                        pyu_wait_kind *kind, pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    const pyu_lock_classes *classes = pyu_classes_of(search, state, error);
    uint64_t class = 0;
    *kind = PYU_WAIT_NONE;
    if (!classes || !pyu_read_member(objects, object, objects->layout->object_type, &class, error))
        return false;
    uint32_t known = pyu_map_get(&search->lock_kinds, class, 0);
    if (known != PYU_NONE) {
        *kind = (pyu_wait_kind)known;
        return true;
    }
    uint64_t base = class;
    for (int i = 0; base && !*kind && i < PYU_MAX_BASES; i++) {
        pyu_type type;
        if (!pyu_read_type(objects, base, &type, error) ||
            !read_own_kind(search, classes, &type, kind, error) ||
            !pyu_read_member(objects, base, objects->layout->type_base, &base, error))
            return false;
    }
    return pyu_map_put(&search->lock_kinds, class, 0, *kind) || PYU_FAIL_MEMORY(error);
}

bool pyu_read_libc_tid(pyu_wait_search *search, uint64_t pthread, uint64_t *tid) {
    int32_t stored = 0;
    pyu_error error;
    if (!search->has_sought_tid) {
        search->has_sought_tid = true;
        search->tid_offset = search->objects->layout->pthread_tid;
        if (pyu_has(search->objects->layout->thread_tid))
            (void)pyu_find_pthread_tid(search->objects->reader.target, &search->tid_offset, &error);
    }
    bool is_read =
        search->tid_offset && pyu_read_part(search->objects, pthread + search->tid_offset, &stored,
                                            sizeof stored, &error);
    *tid = is_read && stored > 0 ? (uint64_t)stored : 0;
    return search->tid_offset != 0;
}

/* A thread of C code can take a lock and then give up its state. */
static bool may_be_stateless(pyu_wait_search *search, uint64_t pthread) {
    uint64_t tid = 0;
    return search->has_stateless_threads && (!pyu_read_libc_tid(search, pthread, &tid) || tid);
}

void pyu_set_recorded_owner(pyu_wait_search *search, const pyu_map *ids, uint64_t id,
                            pyu_wait *wait) {
    wait->owner_id = id;
    wait->owner = id ? pyu_map_get(ids, id, 0) : PYU_NONE;
    if (!id)
        wait->ownership = PYU_OWNERSHIP_UNKNOWN;
    else if (wait->owner != PYU_NONE)
        wait->ownership = PYU_OWNERSHIP_RECORDED;
    else if (!search->knows_all_ids ||
             (ids == &search->thread_by_pthread && may_be_stateless(search, id)))
        wait->ownership = PYU_OWNERSHIP_UNLISTED;
    else
        wait->ownership = PYU_OWNERSHIP_GONE;
}
