#include "analysis/object_names.h"

#include "objects/dict.h"
#include "objects/str.h"

#include <stdio.h>

enum { MAX_FRAMES = 16, MAX_MISSES = 2, MAX_PART = 80 };

/* A name is written from its end, as the search climbs from the object to a root. */
typedef struct naming {
    pyu_path_finder *finder;
    pyu_object_reader *objects;
    pyu_bytes text, part;
    uint64_t holder; /* the object that `text` is to follow; 0 once the name is whole */
    bool is_global;
} naming;

static bool put(naming *self, const char *text, pyu_error *error) {
    return pyu_bytes_append(&self->part, text, strlen(text)) || PYU_FAIL_MEMORY(error);
}

static bool put_str(naming *self, uint64_t object, pyu_error *error) {
    pyu_str str;
    return pyu_locate_str(self->objects, object, &str, "the name", error) &&
           pyu_read_str(self->objects, &str, pyu_min(str.length, MAX_PART), &self->part, "the name",
                        error) &&
           (str.length <= MAX_PART || put(self, "...", error));
}

static bool put_index(naming *self, uint64_t index, pyu_error *error) {
    char text[32];
    (void)snprintf(text, sizeof text, "[%" PRIu64 "]", index);
    return put(self, text, error);
}

static bool put_key(naming *self, uint64_t key, pyu_error *error) {
    pyu_type type;
    uint64_t number = 0;
    if (!pyu_read_type_of(self->objects, key, &type, error))
        return false;
    if (type.flags & PYU_TYPE_STR)
        return put(self, "['", error) && put_str(self, key, error) && put(self, "']", error);
    if (pyu_read_unsigned(self->objects, key, &number, error))
        return put_index(self, number, error);
    return !pyu_error_is_fatal(error) && put(self, "[...]", error);
}

/* A script is better known by its file than as __main__. */
static bool put_script(naming *self, uint64_t file, bool *is_put, pyu_error *error) {
    pyu_str str;
    char end[MAX_PART + 1] = "";
    *is_put = false;
    if (!pyu_locate_str(self->objects, file, &str, "the name", error))
        return !pyu_error_is_fatal(error);
    size_t size = pyu_min(str.length, MAX_PART);
    if (str.width != 1 || size < sizeof ".py")
        return true;
    if (!pyu_read_part(self->objects, str.data + str.length - size, end, size, error))
        return false;
    const char *slash = strrchr(end, '/');
    const char *stem = slash ? slash + 1 : end;
    size_t length = strspn(stem, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    *is_put = length && strcmp(stem + length, ".py") == 0;
    return !*is_put || pyu_bytes_append(&self->part, stem, length) || PYU_FAIL_MEMORY(error);
}

static bool put_module(naming *self, uint64_t namespace, pyu_error *error) {
    uint64_t name = 0;
    uint64_t file = 0;
    bool is_main = false;
    bool is_put = false;
    return pyu_dict_get(self->objects, namespace, "__name__", &name, error) &&
           pyu_str_equals(self->objects, name, "__main__", &is_main, error) &&
           (!is_main || (pyu_dict_get(self->objects, namespace, "__file__", &file, error) &&
                         put_script(self, file, &is_put, error))) &&
           (is_put || (name ? put_str(self, name, error) : put(self, "<globals>", error)));
}

static bool put_class(naming *self, uint64_t type, pyu_error *error) {
    uint64_t str = 0;
    pyu_c_name name;
    return pyu_read_type_name(self->finder->classifier, type, false, &str, &name, error) &&
           (str ? put_str(self, str, error) : put(self, name.text, error));
}

static bool prepend_part(naming *self, uint64_t holder, pyu_error *error) {
    if (!pyu_bytes_append(&self->part, self->text.items, self->text.count))
        return PYU_FAIL_MEMORY(error);
    pyu_bytes old = self->text;
    self->text = self->part;
    self->part = old;
    self->part.count = 0;
    self->holder = holder;
    return true;
}

static bool start_at_global(naming *self, const pyu_global *global, pyu_error *error) {
    self->is_global = true;
    return put_module(self, global->namespace, error) && put(self, ".", error) &&
           put_str(self, global->name, error) && prepend_part(self, 0, error);
}

/* The dict of a module, or 0 for another object. */
static bool find_namespace(naming *self, uint64_t object, uint64_t *namespace, pyu_error *error) {
    pyu_class class;
    *namespace = 0;
    return pyu_class_of(self->finder->classifier, object, &class, error) &&
           (class.kind != PYU_KIND_MODULE ||
            pyu_read_member(self->objects, object + (uint64_t)class.type.dict_offset, 0, namespace,
                            error));
}

static bool climb_hop(naming *self, const pyu_hop *hop, pyu_error *error) {
    uint64_t holder = self->finder->hops.items[hop->previous].object;
    pyu_global global = {.name = hop->key};
    switch (hop->kind) {
    case PYU_HOP_INDEX:
        return put_index(self, hop->key, error) && prepend_part(self, holder, error);
    case PYU_HOP_KEY:
        return put_key(self, hop->key, error) && prepend_part(self, holder, error);
    case PYU_HOP_CLASS:
        return put_class(self, hop->object, error) && prepend_part(self, 0, error);
    default:
        if (!find_namespace(self, holder, &global.namespace, error))
            return false;
        return global.namespace ? start_at_global(self, &global, error)
                                : put(self, ".", error) && put_str(self, hop->key, error) &&
                                      prepend_part(self, holder, error);
    }
}

/* `*variable` is the name of the variable where the path starts, unless the name became whole. */
static bool climb_path(naming *self, uint32_t last, uint64_t *variable, pyu_error *error) {
    const pyu_path_finder *finder = self->finder;
    *variable = 0;
    for (uint32_t at = last; self->holder; at = finder->hops.items[at].previous) {
        const pyu_hop *hop = &finder->hops.items[at];
        const pyu_global *global = hop->kind == PYU_HOP_GLOBAL
                                       ? &finder->globals.items[hop->key]
                                       : pyu_global_holding(finder, hop->object);
        if (global)
            return start_at_global(self, global, error);
        if (hop->kind == PYU_HOP_VARIABLE) {
            *variable = hop->key;
            break;
        }
        if (!climb_hop(self, hop, error))
            return false;
    }
    return true;
}

/* `self` says little, so a path that starts there goes on in the caller's frame. */
static bool climb_frames(naming *self, const uint64_t *frames, size_t count, pyu_error *error) {
    size_t misses = 0;
    for (size_t i = 0; i < count && self->holder && misses < MAX_MISSES; i++) {
        bool is_first = !self->text.count;
        bool is_self = false;
        uint32_t last = PYU_NONE;
        uint64_t variable = 0;
        if (!frames[i])
            continue;
        if (!pyu_find_path(self->finder, frames[i], self->holder, false, &last, error) ||
            (last == PYU_NONE && is_first && !misses &&
             !pyu_find_path(self->finder, frames[i], self->holder, true, &last, error)))
            return false;
        if (last == PYU_NONE) {
            misses++;
            continue;
        }
        if (!climb_path(self, last, &variable, error) ||
            (variable && !pyu_str_equals(self->objects, variable, "self", &is_self, error)))
            return false;
        if (variable && !is_self)
            return !is_first || (put_str(self, variable, error) && prepend_part(self, 0, error));
    }
    return true;
}

static bool write_name(naming *self, const uint64_t *frames, size_t count, pyu_error *error) {
    pyu_type type;
    for (size_t i = 0; i < count; i++) {
        if (frames[i] && !pyu_learn_globals(self->finder, frames[i], error))
            return false;
    }
    if (!climb_frames(self, frames, count, error))
        return false;
    const pyu_global *global = self->holder ? pyu_global_holding(self->finder, self->holder) : NULL;
    if (global)
        return start_at_global(self, global, error);
    return !self->holder || !self->text.count ||
           (pyu_read_type_of(self->objects, self->holder, &type, error) && put(self, "<", error) &&
            put_class(self, type.address, error) && put(self, ">", error) &&
            prepend_part(self, 0, error));
}

bool pyu_name_object(pyu_path_finder *finder, const uint64_t *frames, size_t frame_count,
                     uint64_t object, pyu_interner *interner, pyu_object_name *name,
                     pyu_error *error) {
    naming self = {finder, finder->classifier->objects, .holder = object};
    *name = (pyu_object_name){.text = PYU_NONE};
    bool ok = write_name(&self, frames, pyu_min(frame_count, MAX_FRAMES), error) &&
              (!self.text.count ||
               pyu_intern_string(interner, self.text.items, self.text.count, &name->text, error));
    name->is_global = ok && self.is_global;
    free(self.text.items);
    free(self.part.items);
    return ok || !pyu_error_is_fatal(error);
}
