#include "analysis/greenlet_library.h"

#include "objects/dict.h"
#include "objects/str.h"

enum { NEWEST_MAJOR = 3, NEWEST_MINOR = 5, MAX_VERSION = 24, MAX_CLASSES = 1 << 16 };
/* From release 2, a greenlet has a list of weak references, a dict, and then a C++ object. That
 * has a table of methods, from 3.1 a link back, the exception state, and a switch's arguments. */
enum { IMPLEMENTATION = 16, LINK_BACK = 8, SWITCH_ARGUMENTS = 16 };
/* Then come these words, with which a greenlet of release 1 begins. */
enum { STACK_START, STACK_STOP, STACK_COPY, STACK_SAVED, STACK_PREVIOUS, SHARED_WORDS };
enum { CONTEXT = SHARED_WORDS, TOP_FRAME, STATE_WORDS };
enum { OLD_PARENT = SHARED_WORDS, OLD_THREAD_DICT, OLD_TOP_FRAME, OLD_WORDS };
enum { MAX_STATE_WORDS = 32, GC_HEADER = 16, GC_FLAGS = 3 };

static const uint64_t MAIN_STACK_STOP = UINT64_MAX;
static const char GREENLET[] = "the greenlet";

static bool is_at_least(const pyu_greenlet_library *self, unsigned major, unsigned minor,
                        unsigned micro) {
    return self->major != major   ? self->major > major
           : self->minor != minor ? self->minor > minor
                                  : self->micro >= micro;
}

static bool read_release(pyu_greenlet_library *self, uint64_t module, pyu_error *error) {
    const char *what = "greenlet's version";
    unsigned *parts[] = {&self->major, &self->minor, &self->micro};
    uint64_t version = 0;
    char text[MAX_VERSION] = {0};
    pyu_str str;
    if (!pyu_attribute_get(self->objects, module, "__version__", &version, error))
        return false;
    if (!version)
        return PYU_FAIL(error, PYU_UNSUPPORTED, module, "greenlet does not name its release");
    if (!pyu_locate_str(self->objects, version, &str, what, error) ||
        !pyu_read(&self->objects->reader, str.data, text, pyu_min(str.length, sizeof text - 1),
                  what, error))
        return false;
    for (size_t at = 0, part = 0; part < PYU_COUNT_OF(parts); at++) {
        if (text[at] >= '0' && text[at] <= '9')
            *parts[part] = 10 * *parts[part] + (unsigned)(text[at] - '0');
        else if (text[at] == '.')
            part++;
        else
            break;
    }
    return true;
}

/* From CPython 3.12, a chain passes through the C stack, which a switch moves to the heap. From
 * 3.0.3, greenlet links a parked chain past those parts. */
static bool choose_layout(pyu_greenlet_library *self, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    if (self->major < 1 || self->major > NEWEST_MAJOR ||
        (layout->has_entry_frames && !is_at_least(self, 3, 0, 3)) ||
        (self->major == 1 && !pyu_has(layout->aio_thread_dict)))
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0, "the layout of greenlet %u.%u.%u is not known",
                        self->major, self->minor, self->micro);
    int32_t exceptions = LINK_BACK + (is_at_least(self, 3, 1, 0) ? 8 : 0);
    self->stack_state =
        self->major == 1 ? -1 : exceptions + 8 + layout->handler_extent + SWITCH_ARGUMENTS;
    return true;
}

bool pyu_check_greenlet_release(const pyu_greenlet_library *library, pyu_error *error) {
    return !is_at_least(library, NEWEST_MAJOR, NEWEST_MINOR + 1, 0) ||
           PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                    "the layout of greenlet %u.%u.%u is not known, and was taken for that of %d.%d",
                    library->major, library->minor, library->micro, NEWEST_MAJOR, NEWEST_MINOR);
}

typedef PYU_ARRAY(uint64_t) class_queue;

static bool add_class(pyu_greenlet_library *self, class_queue *queue, uint64_t class,
                      pyu_error *error) {
    if (pyu_map_get(&self->classes, class, 0) != PYU_NONE)
        return true;
    if (queue->count >= MAX_CLASSES)
        return PYU_FAIL(error, PYU_LIMIT, class, "greenlet has over %d subclasses", MAX_CLASSES);
    self->class_sum += class;
    return (pyu_map_put(&self->classes, class, 0, 0) && PYU_PUSH(*queue, class)) ||
           PYU_FAIL_MEMORY(error);
}

/* A class has a dict whose keys are the addresses of its subclasses. */
static bool add_subclasses(pyu_greenlet_library *self, class_queue *queue, uint64_t class,
                           pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    uint64_t dict = 0;
    pyu_items items;
    if (!pyu_read_field(objects, class, objects->layout->type_subclasses, &dict, "the type",
                        error) ||
        !pyu_dict_items(objects, dict, &items, error))
        return false;
    if (items.count > 4 * (uint64_t)MAX_CLASSES)
        return pyu_fail_corrupt(error, "the type", class, "has too many subclasses");
    for (;;) {
        uint64_t key = 0, reference = 0, subclass = 0;
        if (!pyu_items_next(objects, &items, &key, &reference, error))
            return false;
        if (!key)
            return true;
        if (!pyu_read_unsigned(objects, key, &subclass, error) ||
            !add_class(self, queue, subclass, error))
            return false;
    }
}

static bool find_classes(pyu_greenlet_library *self, uint64_t base, pyu_error *error) {
    class_queue queue = {0};
    bool ok = add_class(self, &queue, base, error);
    for (size_t i = 0; ok && i < queue.count; i++)
        ok = add_subclasses(self, &queue, queue.items[i], error);
    free(queue.items);
    return ok;
}

bool pyu_greenlet_library_open(pyu_object_reader *objects, const pyu_thread_list *list,
                               pyu_greenlet_library *library, pyu_error *error) {
    *library = (pyu_greenlet_library){.objects = objects, .list = list};
    for (size_t i = 0; i < list->interpreters.count; i++) {
        uint64_t interpreter = list->interpreters.items[i].address, module = 0, base = 0;
        if (!pyu_module_get(objects, interpreter, "greenlet", &module, error) ||
            !pyu_attribute_get(objects, module, "greenlet", &base, error))
            return false;
        if (base) {
            library->interpreter = interpreter;
            library->module = module;
            return read_release(library, module, error) && choose_layout(library, error) &&
                   find_classes(library, base, error);
        }
    }
    return true;
}

void pyu_greenlet_library_free(pyu_greenlet_library *library) {
    pyu_map_clear(&library->classes);
}

/* A word that cannot be read is 0. Only a fatal error fails. */
static bool peek(pyu_greenlet_library *self, uint64_t base, int32_t offset, uint64_t *word,
                 pyu_error *error) {
    bool is_read =
        pyu_is_pointer(base) && pyu_read_member(self->objects, base, offset, word, error);
    if (!is_read)
        *word = 0;
    return is_read || !pyu_is_pointer(base) || !pyu_error_is_fatal(error);
}

static bool has_greenlet_class(pyu_greenlet_library *self, uint64_t object, bool *has,
                               pyu_error *error) {
    uint64_t type = 0;
    bool ok = peek(self, object, self->objects->layout->object_type, &type, error);
    *has = type && pyu_map_get(&self->classes, type, 0) != PYU_NONE;
    return ok;
}

/* One that runs has given up its frame, and has all of its C stack in place. */
static pyu_greenlet describe(const uint64_t *words, uint64_t top_frame) {
    return (pyu_greenlet){.is_parked = words[STACK_START] && (top_frame || words[STACK_SAVED]),
                          .is_main = words[STACK_STOP] == MAIN_STACK_STOP,
                          .stack_start = words[STACK_START],
                          .top_frame = top_frame};
}

/* In release 1, a greenlet that has started holds its thread's dict until it is freed. */
static bool read_old_greenlet(pyu_greenlet_library *self, uint64_t object, pyu_greenlet *greenlet,
                              pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    uint64_t words[OLD_WORDS];
    if (!pyu_read_part(self->objects, object + (uint64_t)layout->aio_header, words, sizeof words,
                       error))
        return !pyu_error_is_fatal(error);
    pyu_greenlet found = describe(words, words[OLD_TOP_FRAME]);
    for (size_t i = 0; found.is_parked && i < self->list->threads.count; i++) {
        if (!peek(self, self->list->threads.items[i].state.address, layout->aio_thread_dict,
                  &found.family, error))
            return false;
        if (found.family && found.family == words[OLD_THREAD_DICT]) {
            *greenlet = found;
            break;
        }
    }
    return true;
}

/* Leaves 0 unless the object is a main greenlet. */
static bool find_main_implementation(pyu_greenlet_library *self, uint64_t object,
                                     uint64_t *implementation, pyu_error *error) {
    bool is_greenlet = false;
    uint64_t stop = 0;
    if (!has_greenlet_class(self, object, &is_greenlet, error) ||
        !peek(self, is_greenlet ? object : 0, self->objects->layout->aio_header + IMPLEMENTATION,
              implementation, error) ||
        !peek(self, *implementation, self->stack_state + 8 * STACK_STOP, &stop, error))
        return false;
    if (stop != MAIN_STACK_STOP)
        *implementation = 0;
    return true;
}

/* Leaves `*main` 0 unless the C++ object names a main greenlet, and links back to `object`. Before
 * 3.1, that link lies just before the main greenlet. In a main greenlet the two are one. */
static bool find_main(pyu_greenlet_library *self, uint64_t object, uint64_t implementation,
                      bool is_main, uint64_t *main, pyu_error *error) {
    int32_t *known = &self->main_fields[is_main];
    int32_t first = *known ? *known : self->stack_state + 8 * STATE_WORDS;
    int32_t last = *known ? *known : self->stack_state + 8 * MAX_STATE_WORDS;
    for (int32_t field = first; field <= last; field += 8) {
        int32_t link = is_at_least(self, 3, 1, 0) ? LINK_BACK : is_main ? field : field - 8;
        uint64_t back = 0, main_implementation = 0;
        if (!peek(self, implementation, link, &back, error) ||
            !peek(self, back == object ? implementation : 0, field, main, error) ||
            !find_main_implementation(self, *main, &main_implementation, error))
            return false;
        if (main_implementation) {
            *known = field;
            return true;
        }
    }
    *main = 0;
    return true;
}

/* A main greenlet ends with the library's state of its thread, which is NULL once that has ended.
 */
static bool has_living_thread(pyu_greenlet_library *self, uint64_t main, bool *has,
                              pyu_error *error) {
    uint64_t implementation = 0, same = main, state = 0;
    if (!find_main_implementation(self, main, &implementation, error) ||
        (!self->main_fields[true] && !find_main(self, main, implementation, true, &same, error)))
        return false;
    if (same != main)
        return pyu_fail_corrupt(error, GREENLET, main, "is damaged, or has an unknown layout");
    if (!pyu_read_field(self->objects, implementation, self->main_fields[true] + 8, &state,
                        GREENLET, error))
        return false;
    *has = state != 0;
    return true;
}

/* Many words point to a class. One is an object's if the garbage collector lists that object. */
static bool reject(pyu_greenlet_library *self, uint64_t object, pyu_error *error) {
    uint64_t links = self->objects->layout->free_threaded ? 0 : object - GC_HEADER;
    uint64_t next = 0, back = 0;
    return peek(self, links, 0, &next, error) &&
           peek(self, next & ~(uint64_t)GC_FLAGS, 8, &back, error) &&
           (!back || (back & ~(uint64_t)GC_FLAGS) != links ||
            pyu_fail_corrupt(error, GREENLET, object, "is damaged, or has an unknown layout"));
}

bool pyu_read_greenlet(pyu_greenlet_library *library, uint64_t object, pyu_greenlet *greenlet,
                       pyu_error *error) {
    uint64_t implementation = 0, words[STATE_WORDS];
    bool is_greenlet = false;
    *greenlet = (pyu_greenlet){0};
    if (!has_greenlet_class(library, object, &is_greenlet, error))
        return false;
    if (!is_greenlet || !pyu_has(library->stack_state))
        return !is_greenlet || read_old_greenlet(library, object, greenlet, error);
    if (!peek(library, object, library->objects->layout->aio_header + IMPLEMENTATION,
              &implementation, error))
        return false;
    if (!implementation) /* it is being made, or has been freed */
        return true;
    if (!pyu_read_part(library->objects, implementation + (uint64_t)library->stack_state, words,
                       sizeof words, error))
        return !pyu_error_is_fatal(error) && reject(library, object, error);
    pyu_greenlet found = describe(words, words[TOP_FRAME]);
    if (!found.is_parked)
        return true;
    if (!find_main(library, object, implementation, found.is_main, &found.family, error))
        return false;
    if (!found.family)
        return reject(library, object, error);
    *greenlet = found;
    return has_living_thread(library, found.family, &greenlet->is_parked, error);
}
