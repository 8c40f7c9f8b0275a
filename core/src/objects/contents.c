#include "objects/contents.h"

#include "objects/collections.h"
#include "objects/containers.h"
#include "objects/descriptors.h"
#include "objects/dict.h"
#include "objects/str.h"
#include "objects/variables.h"

enum { MAX_LOG2_LENGTH = 48, MAX_UNITS = 1 << 22, MAX_INT_DIGITS = 1 << 16, BATCH_BYTES = 1 << 16 };

typedef struct copy {
    pyu_object_reader *objects;
    uint64_t object, first, count;
    pyu_bytes *out;
    uint64_t length;
} copy;

static bool append(copy *self, const void *data, size_t size, pyu_error *error) {
    return pyu_bytes_append(self->out, data, size) || PYU_FAIL_MEMORY(error);
}

static bool fail_too_long(const copy *self, pyu_error *error) {
    return PYU_FAIL(error, PYU_LIMIT, self->object,
                    "the object at 0x%" PRIx64 " is past the limit of %d items to read at once",
                    self->object, MAX_UNITS);
}

/* Sets the length, and narrows the request to it. */
static bool clip(copy *self, uint64_t length, pyu_error *error) {
    self->length = length;
    self->first = pyu_min(self->first, length);
    self->count = pyu_min(self->count, length - self->first);
    if (length >> MAX_LOG2_LENGTH)
        return pyu_fail_damaged(error, self->object);
    return self->count <= MAX_UNITS || fail_too_long(self, error);
}

/* In batches, so that a damaged length allocates no more than can be read. */
static bool copy_array(copy *self, uint64_t start, uint64_t length, size_t width,
                       pyu_error *error) {
    pyu_bytes *out = self->out;
    if (!clip(self, length, error))
        return false;
    for (uint64_t done = 0; done < self->count * width;) {
        size_t size = pyu_min(self->count * width - done, BATCH_BYTES);
        if (!PYU_RESERVE(*out, out->count + size))
            return PYU_FAIL_MEMORY(error);
        if (!pyu_read_part(self->objects, start + self->first * width + done,
                           out->items + out->count, size, error))
            return false;
        out->count += size;
        done += size;
    }
    return true;
}

static bool copy_int(copy *self, pyu_error *error) {
    pyu_int number;
    if (!pyu_locate_int(self->objects, self->object, &number, error))
        return false;
    if (number.count > MAX_INT_DIGITS)
        return PYU_FAIL(error, PYU_LIMIT, self->object,
                        "the int at 0x%" PRIx64 " is too large to compute with", self->object);
    uint8_t sign = number.negative;
    uint64_t pending = 0;
    bool ok = append(self, &sign, 1, error);
    for (uint64_t i = 0, bits = 0; ok && i < number.count; i++) {
        uint32_t digit = 0;
        if (!pyu_read_part(self->objects, number.digits + i * sizeof digit, &digit, sizeof digit,
                           error))
            return false;
        if (digit >> PYU_DIGIT_BITS)
            return pyu_fail_damaged(error, self->object);
        pending |= (uint64_t)digit << bits;
        bits += PYU_DIGIT_BITS;
        ok = append(self, &pending, bits / 8, error);
        pending >>= bits / 8 * 8;
        bits %= 8;
    }
    self->length = 1;
    return ok && append(self, &pending, 1, error);
}

static bool copy_str(copy *self, pyu_error *error) {
    pyu_str str;
    if (!pyu_locate_str(self->objects, self->object, &str, "the string", error) ||
        !clip(self, str.length, error))
        return false;
    str.data += self->first * str.width;
    return pyu_read_str(self->objects, &str, self->count, self->out, "the string", error);
}

static bool copy_set(copy *self, pyu_error *error) {
    pyu_set set;
    if (!pyu_set_open(self->objects, self->object, &set, error) || !clip(self, set.count, error))
        return false;
    for (uint64_t i = 0; self->count && i < self->first + self->count; i++) {
        uint64_t member = 0;
        if (!pyu_set_next(self->objects, &set, &member, error) ||
            !(member || pyu_fail_damaged(error, self->object)) ||
            (i >= self->first && !append(self, &member, sizeof member, error)))
            return false;
    }
    return true;
}

static bool copy_deque(copy *self, pyu_error *error) {
    pyu_deque deque;
    if (!pyu_deque_open(self->objects, self->object, &deque, error) ||
        !clip(self, deque.count, error))
        return false;
    if (self->count && self->first > MAX_UNITS) /* its blocks could form a cycle */
        return fail_too_long(self, error);
    for (uint64_t i = 0; self->count && i < self->first + self->count; i++) {
        uint64_t item = 0;
        if (!pyu_deque_next(self->objects, &deque, &item, error) ||
            (i >= self->first && !append(self, &item, sizeof item, error)))
            return false;
    }
    return true;
}

static bool copy_sequence(pyu_classifier *classifier, copy *self, pyu_error *error) {
    pyu_type type;
    pyu_class class;
    pyu_sequence array;
    if (!pyu_read_type_of(self->objects, self->object, &type, error))
        return false;
    if (type.flags & (PYU_TYPE_LIST | PYU_TYPE_TUPLE))
        return pyu_locate_sequence(self->objects, self->object, &array, error) &&
               copy_array(self, array.items, array.count, sizeof array.items, error);
    return pyu_class_of(classifier, self->object, &class, error) &&
           (class.library == PYU_LIBRARY_DEQUE
                ? copy_deque(self, error)
                : pyu_fail_corrupt(error, "the sequence", self->object, "has the wrong type"));
}

static bool copy_name(pyu_classifier *classifier, copy *self, bool qualified, pyu_error *error) {
    uint64_t str = 0;
    pyu_c_name name;
    if (!pyu_read_type_name(classifier, self->object, qualified, &str, &name, error))
        return false;
    self->object = str;
    self->length = str ? 0 : strlen(name.text);
    return str ? copy_str(self, error) : append(self, name.text, self->length, error);
}

static bool open_items(pyu_classifier *classifier, uint64_t object, pyu_part part, pyu_items *items,
                       pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    if (part == PYU_PART_ATTRIBUTES)
        return pyu_attribute_items(objects, object, items, error);
    if (part == PYU_PART_CLASS_DICT)
        return pyu_find_class_dict(objects, classifier->interpreter, object, &object, error) &&
               pyu_dict_items(objects, object, items, error);
    return part == PYU_PART_DICT
               ? pyu_dict_items(objects, object, items, error)
               : PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "there is no such part of an object");
}

static bool copy_pair(void *context, const pyu_frame_variable *pair, pyu_error *error) {
    copy *self = context;
    const uint64_t words[] = {pair->name, pair->value};
    uint64_t index = self->length++;
    if (index >= MAX_UNITS)
        return fail_too_long(self, error);
    return index < self->first || index - self->first >= self->count ||
           append(self, words, sizeof words, error);
}

static bool copy_items(pyu_classifier *classifier, copy *self, pyu_part part, pyu_error *error) {
    pyu_items items;
    pyu_frame_variable pair = {0};
    uint64_t used = 0;
    if (!open_items(classifier, self->object, part, &items, error))
        return false;
    if (part == PYU_PART_DICT && !self->count) { /* the length alone needs no walk */
        return pyu_read_member(self->objects, self->object, self->objects->layout->dict_used, &used,
                               error) &&
               clip(self, used <= items.capacity ? used : UINT64_MAX, error);
    }
    while (pyu_items_next(self->objects, &items, &pair.name, &pair.value, error)) {
        if (!pair.name)
            return true;
        if (!copy_pair(self, &pair, error))
            break;
    }
    return false;
}

static bool copy_part(pyu_classifier *classifier, copy *self, pyu_part part, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    const pyu_layout *layout = objects->layout;
    uint64_t object = self->object;
    pyu_sequence array;
    switch (part) {
    case PYU_PART_INT:
        return copy_int(self, error);
    case PYU_PART_FLOAT:
        return copy_array(self, object + (uint64_t)layout->float_value, 1, sizeof(double), error);
    case PYU_PART_COMPLEX:
        return copy_array(self, object + (uint64_t)layout->complex_value, 2, sizeof(double), error);
    case PYU_PART_STR:
        return copy_str(self, error);
    case PYU_PART_BYTES:
        return pyu_locate_bytes(objects, object, &array.items, &array.count, "the bytes", error) &&
               copy_array(self, array.items, array.count, 1, error);
    case PYU_PART_BYTEARRAY:
        return pyu_read_member(objects, object, layout->bytearray_data, &array.items, error) &&
               pyu_read_member(objects, object, layout->var_length, &array.count, error) &&
               copy_array(self, array.items, array.count, 1, error);
    case PYU_PART_SEQUENCE:
        return copy_sequence(classifier, self, error);
    case PYU_PART_SET:
        return copy_set(self, error);
    case PYU_PART_NAME:
    case PYU_PART_QUALIFIED_NAME:
        return copy_name(classifier, self, part == PYU_PART_QUALIFIED_NAME, error);
    case PYU_PART_VARIABLES:
        return pyu_visit_variables(classifier, object, copy_pair, self, error);
    default:
        return copy_items(classifier, self, part, error);
    }
}

bool pyu_copy_contents(pyu_classifier *classifier, uint64_t object, pyu_part part, uint64_t first,
                       uint64_t count, pyu_bytes *out, uint64_t *length, pyu_error *error) {
    copy self = {classifier->objects, object, first, count, out, 0};
    bool ok = copy_part(classifier, &self, part, error);
    *length = self.length;
    return ok;
}

typedef struct name_search {
    pyu_object_reader *objects;
    const char *name;
    size_t size;
    pyu_bytes scratch;
    uint64_t found;
} name_search;

static bool is_found(const name_search *search) {
    return search->found && search->found != PYU_UNBOUND;
}

static bool match_name(void *context, const pyu_frame_variable *pair, pyu_error *error) {
    name_search *search = context;
    pyu_type type;
    pyu_str str;
    if (is_found(search) || (!pair->value && pair->in_namespace))
        return true;
    if (!pyu_read_type_of(search->objects, pair->name, &type, error))
        return false;
    if (!(type.flags & PYU_TYPE_STR))
        return true;
    if (!pyu_locate_str(search->objects, pair->name, &str, "a name", error))
        return false;
    if (str.length > search->size || str.length * (str.width == 1 ? 2 : 4) < search->size)
        return true;
    search->scratch.count = 0;
    if (!pyu_read_str(search->objects, &str, str.length, &search->scratch, "a name", error))
        return false;
    if (search->scratch.count == search->size &&
        (!search->size || memcmp(search->scratch.items, search->name, search->size) == 0))
        search->found = pair->value ? pair->value : PYU_UNBOUND;
    return true;
}

static bool search_items(pyu_classifier *classifier, uint64_t object, pyu_part part,
                         name_search *search, pyu_error *error) {
    pyu_items items;
    pyu_frame_variable pair = {.name = 1};
    bool ok = open_items(classifier, object, part, &items, error);
    while (ok && pair.name && !search->found)
        ok = pyu_items_next(search->objects, &items, &pair.name, &pair.value, error) &&
             (!pair.name || match_name(search, &pair, error));
    return ok;
}

bool pyu_find_name(pyu_classifier *classifier, uint64_t object, pyu_part part, const char *name,
                   size_t size, uint64_t *value, pyu_error *error) {
    name_search search = {.objects = classifier->objects, .name = name, .size = size};
    bool ok = part == PYU_PART_VARIABLES
                  ? pyu_visit_variables(classifier, object, match_name, &search, error)
                  : search_items(classifier, object, part, &search, error);
    free(search.scratch.items);
    *value = search.found;
    /* Damage beyond the name does not put it in doubt. */
    return ok || (is_found(&search) && !pyu_error_is_fatal(error));
}
