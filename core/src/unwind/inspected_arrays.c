/* The inspector's readers of NumPy's arrays and scalars. */
#include "repr/numpy.h"
#include "unwind/inspector.h"

/* `*form` is PYU_ARRAY_NONE for any other object. A subclass may index in its own way. */
static bool read_array(pyu_inspector *inspector, uint64_t object, pyu_array_form *form,
                       pyu_ndarray *array, pyu_error *error) {
    pyu_class class;
    *form = PYU_ARRAY_NONE;
    *array = (pyu_ndarray){0};
    if (!pyu_inspector_open_printer(inspector, error))
        return false;
    pyu_classifier *classifier = &inspector->printer->classifier;
    if (!pyu_class_of(classifier, object, &class, error))
        return false;
    if (class.type.address != class.library_type.address)
        return true;
    if (pyu_is_numpy_scalar(class.library)) {
        *form = PYU_ARRAY_SCALAR;
        return pyu_read_numpy_scalar(classifier, object, array, error);
    }
    if (class.library != PYU_LIBRARY_NUMPY_ARRAY)
        return true;
    *form = PYU_ARRAY_NDARRAY;
    return pyu_read_ndarray(classifier, object, array, error);
}

bool pyu_inspector_read_array(pyu_inspector *inspector, uint64_t object, pyu_array_info *info,
                              pyu_error *error) {
    pyu_bytes *out = &inspector->contents;
    pyu_array_form form = PYU_ARRAY_NONE;
    pyu_ndarray array;
    if (!read_array(inspector, object, &form, &array, error))
        return false;
    out->count = 0;
    for (size_t i = 0; i < array.dimensions; i++) {
        const uint64_t axis[] = {array.shape[i], array.strides[i]};
        if (!pyu_bytes_append(out, axis, sizeof axis))
            return PYU_FAIL_MEMORY(error);
    }
    *info = (pyu_array_info){.data = array.data,
                             .axes = (const void *)out->items,
                             .dimensions = array.dimensions,
                             .item_size = array.dtype.size,
                             .dtype = array.dtype.object,
                             .form = form,
                             .kind = (uint32_t)array.dtype.kind};
    return true;
}

static bool read_owner(pyu_inspector *inspector, uint64_t object, pyu_ndarray *array,
                       pyu_error *error) {
    pyu_array_form form = PYU_ARRAY_NONE;
    return read_array(inspector, object, &form, array, error) &&
           (form != PYU_ARRAY_NONE ||
            pyu_fail_corrupt(error, "the object", object, "is no NumPy array"));
}

bool pyu_inspector_read_element(pyu_inspector *inspector, uint64_t object, uint64_t address,
                                pyu_element *element, pyu_error *error) {
    pyu_ndarray array;
    return read_owner(inspector, object, &array, error) &&
           pyu_read_element(&inspector->objects, &array.dtype, address, element, error);
}

bool pyu_inspector_read_view_text(pyu_inspector *inspector, uint64_t object, uint64_t data,
                                  const uint64_t *axes, size_t dimensions, pyu_part part,
                                  pyu_contents *contents, pyu_error *error) {
    pyu_bytes *out = &inspector->contents;
    pyu_ndarray view;
    *contents = (pyu_contents){0};
    if (dimensions > PYU_MAX_DIMENSIONS)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "no array has so many dimensions");
    if (!read_owner(inspector, object, &view, error))
        return false;
    view.data = data;
    view.dimensions = dimensions;
    for (size_t i = 0; i < dimensions; i++) {
        view.shape[i] = axes[2 * i];
        view.strides[i] = axes[2 * i + 1];
    }
    out->count = 0;
    pyu_begin_value(inspector->printer, part == PYU_PART_FULL_TEXT, out);
    bool ok = dimensions ? pyu_put_ndarray(inspector->printer, &view)
                         : pyu_put_lone_element(inspector->printer, &view.dtype, data);
    *contents = (pyu_contents){.data = out->items, .size = out->count, .length = 1};
    return pyu_end_value(inspector->printer, ok, error);
}
