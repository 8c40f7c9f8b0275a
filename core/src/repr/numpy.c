/* NumPy's arrays, scalars and dtypes. Both versions are shown much as NumPy 2 shows them. */
#include "repr/numpy.h"

/* A wall of numbers would hide the shape, so a large array shows only the start of each axis. */
enum { MOST_WHOLE_ELEMENTS = 64, START_OF_AXIS = 6 };

static bool put_scalar_type(pyu_printer *printer, const pyu_dtype *dtype) {
    static const struct {
        char kind;
        bool has_bits;
        const char *name;
    } names[] = {
        {'b', false, "bool"},    {'i', true, "int"},       {'u', true, "uint"},
        {'f', true, "float"},    {'c', true, "complex"},   {'O', false, "object"},
        {'S', false, "bytes_"},  {'U', false, "str_"},     {'V', true, "void"},
        {'M', true, "datetime"}, {'m', true, "timedelta"},
    };
    for (size_t i = 0; i < PYU_COUNT_OF(names); i++) {
        if (names[i].kind == dtype->kind)
            return pyu_put(printer, names[i].name) &&
                   (!names[i].has_bits || pyu_put_format(printer, "%" PRIu64, dtype->size * 8));
    }
    return pyu_put_short_type_name(printer, dtype->type);
}

static bool put_unit(pyu_printer *printer, const pyu_dtype *dtype, const char *before,
                     const char *after) {
    return !dtype->unit || !*dtype->unit ||
           (pyu_put(printer, before) &&
            (dtype->multiple == 1 || pyu_put_format(printer, "%" PRId32, dtype->multiple)) &&
            pyu_put(printer, dtype->unit) && pyu_put(printer, after));
}

/* Like str(dtype), but a record is only named by its size. */
static bool put_dtype(pyu_printer *printer, const pyu_dtype *dtype) {
    char kind = dtype->kind;
    bool is_code = kind && (dtype->is_swapped || kind == 'S' || kind == 'U');
    const char *order = dtype->is_swapped ? ">" : kind == 'U' ? "<" : "|";
    return (is_code ? pyu_put_format(printer, "%s%c%" PRIu64, order, kind,
                                     kind == 'U' ? dtype->size / 4 : dtype->size)
                    : put_scalar_type(printer, dtype)) &&
           put_unit(printer, dtype, "[", "]");
}

bool pyu_put_numpy_dtype(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_dtype dtype;
    return pyu_read_dtype(&printer->classifier, object, &dtype, &printer->error) &&
           pyu_expect(printer, object, dtype.kind && dtype.kind != 'V') &&
           pyu_put(printer, "dtype('") && put_dtype(printer, &dtype) && pyu_put(printer, "')");
}

static bool put_arguments(pyu_printer *printer, const pyu_dtype *dtype, uint64_t address) {
    return pyu_put(printer, "(") && pyu_put_element(printer, dtype, address) &&
           put_unit(printer, dtype, ",'", "'") && pyu_put(printer, ")");
}

bool pyu_put_lone_element(pyu_printer *printer, const pyu_dtype *dtype, uint64_t address) {
    if (dtype->kind == 'O')
        return pyu_put_element(printer, dtype, address);
    if (dtype->kind == 'b')
        return pyu_put(printer, "np.") && pyu_put_element(printer, dtype, address) &&
               pyu_put(printer, "_");
    return pyu_put(printer, "np.") && put_scalar_type(printer, dtype) &&
           put_arguments(printer, dtype, address);
}

bool pyu_put_numpy_scalar(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_ndarray scalar;
    if (!pyu_read_numpy_scalar(&printer->classifier, object, &scalar, &printer->error))
        return false;
    if (class->type.address == class->library_type.address)
        return pyu_put_lone_element(printer, &scalar.dtype, scalar.data);
    return pyu_put_short_type_name(printer, class->type.address) &&
           put_arguments(printer, &scalar.dtype, scalar.data);
}

static bool put_axis(pyu_printer *printer, const pyu_ndarray *array, size_t axis, uint64_t start,
                     uint64_t most) {
    if (axis == array->dimensions)
        return pyu_put_element(printer, &array->dtype, start);
    bool ok = pyu_put(printer, "[");
    for (uint64_t i = 0; ok && i < array->shape[axis]; i++) {
        if (i && !pyu_put(printer, ", "))
            return false;
        if (i == most || pyu_is_full(printer))
            return pyu_put(printer, "...]");
        ok = put_axis(printer, array, axis + 1, start + i * array->strides[axis], most);
    }
    return ok && pyu_put(printer, "]");
}

bool pyu_put_elements(pyu_printer *printer, const pyu_ndarray *array, bool is_brief) {
    uint64_t count = 1;
    for (size_t axis = 0; axis < array->dimensions; axis++) {
        if (!array->shape[axis])
            return pyu_put(printer, "[]");
        count *= array->shape[axis];
    }
    if (!pyu_is_decoded(&array->dtype))
        return pyu_put(printer, "<not decoded>");
    size_t start = printer->out->count;
    uint64_t most = is_brief && count > MOST_WHOLE_ELEMENTS ? START_OF_AXIS : UINT64_MAX;
    if (put_axis(printer, array, 0, array->data, most))
        return true;
    /* The shape is still worth having: a core leaves out the pages of a mapped file. */
    printer->out->count = start;
    return pyu_can_go_on(printer) &&
           pyu_put_format(printer, "<unreadable at 0x%" PRIx64 ">", array->data);
}

static bool put_shape_and_dtype(pyu_printer *printer, const pyu_ndarray *array) {
    bool ok = pyu_put(printer, ", shape=(");
    for (size_t axis = 0; ok && axis < array->dimensions; axis++)
        ok = pyu_put_format(printer, "%s%" PRIu64, axis ? ", " : "", array->shape[axis]);
    return ok && pyu_put(printer, array->dimensions == 1 ? ",), dtype=" : "), dtype=") &&
           put_dtype(printer, &array->dtype);
}

bool pyu_put_ndarray(pyu_printer *printer, const pyu_ndarray *array) {
    return pyu_put(printer, "array(") && pyu_put_elements(printer, array, !printer->in_full) &&
           put_shape_and_dtype(printer, array) && pyu_put(printer, ")");
}

bool pyu_put_numpy_array(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_ndarray array;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "array(...)");
    if (!pyu_read_ndarray(&printer->classifier, object, &array, &printer->error))
        return false;
    if (class->type.address == class->library_type.address)
        return pyu_put_ndarray(printer, &array);
    /* A mask says which of the stored elements are no values. */
    uint64_t mask = 0;
    return pyu_attribute_get(printer->objects, object, "_mask", &mask, &printer->error) &&
           pyu_put_short_type_name(printer, class->type.address) && pyu_put(printer, "(") &&
           pyu_put_elements(printer, &array, !printer->in_full) &&
           put_shape_and_dtype(printer, &array) &&
           (!mask || (pyu_put(printer, ", mask=") && pyu_put_object(printer, mask))) &&
           pyu_put(printer, ")");
}
