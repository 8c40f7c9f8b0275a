/* The shape and the names of a DataFrame or a Series. pandas promises no layout, so each step
 * checks the type of what it finds. */
#include "repr/numpy.h"

/* The members of pandas' Cython classes, after the pointer to their methods. */
enum { MANAGER_AXES = 16, BACKED_ARRAY = 8 };
enum { RANGE_LENGTH = 24 };

typedef struct labels {
    uint64_t count;
    bool has_count;
    uint64_t range;    /* they are this object, */
    pyu_ndarray array; /* or these elements, if it has a dimension */
    uint64_t store;    /* the object that holds them otherwise */
} labels;

static bool get(pyu_printer *printer, uint64_t object, const char *name, uint64_t *value) {
    return pyu_attribute_get(printer->objects, object, name, value, &printer->error);
}

static bool peek_member(pyu_printer *printer, uint64_t object, int32_t offset, uint64_t *word) {
    return pyu_peek_field(printer, pyu_body_of(printer->layout, object), offset, word);
}

static bool locate_list(pyu_printer *printer, uint64_t object, pyu_sequence *list) {
    pyu_class class;
    return pyu_peek_class(printer, object, &class) &&
           pyu_expect(printer, object, class.kind == PYU_KIND_LIST) &&
           pyu_locate_sequence(printer->objects, object, list, &printer->error);
}

static bool locate_axes(pyu_printer *printer, uint64_t object, uint64_t count, pyu_sequence *axes) {
    uint64_t manager = 0;
    uint64_t list = 0;
    pyu_class class;
    return get(printer, object, "_mgr", &manager) && pyu_peek_class(printer, manager, &class) &&
           (class.library == PYU_LIBRARY_PANDAS_MANAGER
                ? peek_member(printer, manager, MANAGER_AXES, &list)
                : get(printer, manager, "axes", &list)) &&
           locate_list(printer, list, axes) && pyu_expect(printer, list, axes->count == count);
}

static bool read_vector(pyu_printer *printer, uint64_t object, labels *found) {
    if (!pyu_read_ndarray(&printer->classifier, object, &found->array, &printer->error))
        return false;
    found->count = found->array.shape[0];
    found->has_count = true;
    return pyu_expect(printer, object, found->array.dimensions == 1);
}

static bool read_range(pyu_printer *printer, labels *found) {
    pyu_class class;
    uint64_t length = 0;
    found->has_count = true;
    return pyu_peek_class(printer, found->range, &class) &&
           pyu_expect(printer, found->range, class.library == PYU_LIBRARY_RANGE) &&
           peek_member(printer, found->range, RANGE_LENGTH, &length) &&
           pyu_read_unsigned(printer->objects, length, &found->count, &printer->error);
}

static bool read_store(pyu_printer *printer, labels *found) {
    pyu_class class;
    uint64_t array = 0;
    if (!pyu_peek_class(printer, found->store, &class))
        return false;
    if (class.library == PYU_LIBRARY_NUMPY_ARRAY)
        return read_vector(printer, found->store, found);
    /* Nullable numbers have a mask as long as they are. */
    if (class.library == PYU_LIBRARY_PANDAS_BACKED
            ? !peek_member(printer, found->store, BACKED_ARRAY, &array)
            : !get(printer, found->store, "_mask", &array))
        return false;
    if (array && !read_vector(printer, array, found))
        return false;
    /* Only strings are stored as they are. Dates lack their zone, and categories are codes. */
    if (found->array.dtype.kind != 'O')
        found->array.dimensions = 0;
    return true;
}

static bool read_labels(pyu_printer *printer, const pyu_sequence *axes, uint64_t axis,
                        labels *found) {
    uint64_t index = 0;
    uint64_t codes = 0;
    pyu_class class;
    *found = (labels){0};
    if (!pyu_peek_item(printer, axes, axis, &index) || !pyu_peek_class(printer, index, &class) ||
        !pyu_expect(printer, index, class.library == PYU_LIBRARY_PANDAS_INDEX) ||
        !get(printer, index, "_range", &found->range) || !get(printer, index, "_codes", &codes) ||
        !get(printer, index, "_data", &found->store))
        return false;
    if (found->range)
        return read_range(printer, found);
    if (!codes)
        return read_store(printer, found);
    /* A MultiIndex has an array of codes for each level. */
    pyu_sequence levels;
    uint64_t first = 0;
    found->store = index;
    if (!locate_list(printer, codes, &levels) || !pyu_expect(printer, codes, levels.count > 0) ||
        !pyu_peek_item(printer, &levels, 0, &first) || !read_vector(printer, first, found))
        return false;
    found->array.dimensions = 0;
    return true;
}

static bool put_count(pyu_printer *printer, const labels *found) {
    return found->has_count ? pyu_put_format(printer, "%" PRIu64, found->count)
                            : pyu_put(printer, "?");
}

static bool put_labels(pyu_printer *printer, const labels *found) {
    pyu_class class;
    if (found->range)
        return pyu_put_object(printer, found->range);
    if (found->array.dimensions)
        return pyu_put_elements(printer, &found->array, false);
    return pyu_peek_class(printer, found->store, &class) && pyu_put(printer, "<") &&
           pyu_put_short_type_name(printer, class.type.address) &&
           pyu_put(printer, ", not decoded>");
}

static bool put_start(pyu_printer *printer, const pyu_class *class, const labels *rows) {
    return pyu_put(printer, "<") && pyu_put_type_name(printer, class->type.address) &&
           pyu_put(printer, " shape=(") && put_count(printer, rows);
}

bool pyu_put_pandas_frame(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_sequence axes;
    labels columns;
    labels rows;
    return locate_axes(printer, object, 2, &axes) && read_labels(printer, &axes, 0, &columns) &&
           read_labels(printer, &axes, 1, &rows) && put_start(printer, class, &rows) &&
           pyu_put(printer, ", ") && put_count(printer, &columns) &&
           pyu_put(printer, ") columns=") && put_labels(printer, &columns) && pyu_put(printer, ">");
}

bool pyu_put_pandas_series(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_sequence axes;
    labels rows;
    uint64_t name = 0;
    return locate_axes(printer, object, 1, &axes) && read_labels(printer, &axes, 0, &rows) &&
           get(printer, object, "_name", &name) && pyu_expect(printer, object, name != 0) &&
           put_start(printer, class, &rows) && pyu_put(printer, ",) name=") &&
           pyu_put_object(printer, name) && pyu_put(printer, ">");
}

/* These have rows in the table only so that the functions above can recognise them. */
bool pyu_put_pandas_part(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    return pyu_put_instance(printer, object, class);
}
