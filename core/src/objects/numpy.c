#include "objects/numpy.h"

#include <math.h>

enum { MAX_STRING_BYTES = 1 << 16, FIRST_CUSTOM_TYPE = 256 };

/* NumPy's structs, from the end of the object header. They are its ABI within a major version. */
typedef struct array_body {
    uint64_t data;
    int32_t dimensions;
    uint64_t shape, strides, base, dtype;
} array_body;

typedef struct dtype_body {
    uint64_t scalar_type;
    char kind, code, byte_order, flags;
    int32_t number;
    union {
        int32_t size_in_1;
        struct {
            uint64_t flags_in_2, size_in_2;
        };
    };
} dtype_body;

typedef struct time_unit {
    int32_t unit, multiple;
} time_unit;

/* The size of the class numpy.dtype tells the two versions apart. */
enum { DTYPE_BYTES_IN_1 = 80, DTYPE_BYTES_IN_2 = 72 };
/* Where c_metadata is in a dtype's body, and the unit in that. */
enum { METADATA_IN_1 = 64, METADATA_IN_2 = 96, METADATA_UNIT = 32 };

/* In the order of NPY_TYPES. A size of 0 varies. */
static const struct classic_type {
    char kind;
    uint8_t size;
    pyu_library scalar;
} classic_types[] = {
    {'b', 1, PYU_LIBRARY_NUMPY_BOOL},
    {'i', 1, PYU_LIBRARY_NUMPY_INT8},
    {'u', 1, PYU_LIBRARY_NUMPY_UINT8},
    {'i', 2, PYU_LIBRARY_NUMPY_INT16},
    {'u', 2, PYU_LIBRARY_NUMPY_UINT16},
    {'i', 4, PYU_LIBRARY_NUMPY_INT32},
    {'u', 4, PYU_LIBRARY_NUMPY_UINT32},
    {'i', 8, PYU_LIBRARY_NUMPY_INT64},
    {'u', 8, PYU_LIBRARY_NUMPY_UINT64},
    {'i', 8, PYU_LIBRARY_NUMPY_LONGLONG},
    {'u', 8, PYU_LIBRARY_NUMPY_ULONGLONG},
    {'f', 4, PYU_LIBRARY_NUMPY_FLOAT32},
    {'f', 8, PYU_LIBRARY_NUMPY_FLOAT64},
    {'f', 16, PYU_LIBRARY_NONE},
    {'c', 8, PYU_LIBRARY_NUMPY_COMPLEX64},
    {'c', 16, PYU_LIBRARY_NUMPY_COMPLEX128},
    {'c', 32, PYU_LIBRARY_NONE},
    {'O', 8, PYU_LIBRARY_NONE},
    {'S', 0, PYU_LIBRARY_NONE},
    {'U', 0, PYU_LIBRARY_NONE},
    {'V', 0, PYU_LIBRARY_NONE},
    {'M', 8, PYU_LIBRARY_NUMPY_DATETIME64},
    {'m', 8, PYU_LIBRARY_NUMPY_TIMEDELTA64},
    {'f', 2, PYU_LIBRARY_NUMPY_FLOAT16},
};

static bool is_time(const pyu_dtype *dtype) {
    return dtype->kind == 'M' || dtype->kind == 'm';
}

static bool read_unit(pyu_object_reader *objects, uint64_t address, pyu_dtype *dtype,
                      pyu_error *error) {
    /* NPY_DATETIMEUNIT, with a gap where business days were. */
    static const char *const units[] = {"Y",  "M",  "W",  NULL, "D",  "h",  "m", "s",
                                        "ms", "us", "ns", "ps", "fs", "as", ""};
    time_unit read;
    if (!pyu_read_part(objects, address, &read, sizeof read, error))
        return false;
    if ((uint32_t)read.unit >= PYU_COUNT_OF(units) || !units[read.unit] || read.multiple < 1)
        return pyu_fail_damaged(error, address);
    dtype->unit = units[read.unit];
    dtype->multiple = read.multiple;
    return true;
}

bool pyu_read_dtype(pyu_classifier *classifier, uint64_t object, pyu_dtype *dtype,
                    pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    uint64_t start = pyu_body_of(objects->layout, object);
    pyu_class class;
    dtype_body body;
    if (!pyu_class_of(classifier, object, &class, error) ||
        !pyu_read_part(objects, start, &body, sizeof body, error))
        return false;
    int64_t bytes = pyu_body_size(objects->layout, &class.library_type);
    bool is_1 = bytes == DTYPE_BYTES_IN_1;
    if (class.library != PYU_LIBRARY_NUMPY_DTYPE || (!is_1 && bytes != DTYPE_BYTES_IN_2))
        return pyu_fail_corrupt(error, "the dtype", object, "is not one of NumPy 1 or 2");
    *dtype = (pyu_dtype){.is_swapped = body.byte_order == '>',
                         .size = is_1 ? (uint64_t)body.size_in_1 : body.size_in_2,
                         .object = object,
                         .type = class.type.address};
    if (body.number >= FIRST_CUSTOM_TYPE)
        return true;
    if ((uint32_t)body.number >= PYU_COUNT_OF(classic_types))
        return pyu_fail_damaged(error, object);
    const struct classic_type *type = &classic_types[body.number];
    if (body.kind != type->kind || (type->size && dtype->size != type->size) || dtype->size >> 48 ||
        (body.kind == 'U' && dtype->size % 4) || !body.byte_order ||
        !strchr("<>=|", body.byte_order))
        return pyu_fail_damaged(error, object);
    dtype->kind = body.kind;
    uint64_t metadata = 0;
    return !is_time(dtype) || (pyu_read_member(objects, start, is_1 ? METADATA_IN_1 : METADATA_IN_2,
                                               &metadata, error) &&
                               read_unit(objects, metadata + METADATA_UNIT, dtype, error));
}

bool pyu_read_ndarray(pyu_classifier *classifier, uint64_t object, pyu_ndarray *array,
                      pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    pyu_class class;
    array_body body;
    if (!pyu_class_of(classifier, object, &class, error) ||
        !pyu_read_part(objects, pyu_body_of(objects->layout, object), &body, sizeof body, error))
        return false;
    size_t count = (uint32_t)body.dimensions;
    size_t bytes = count * sizeof *array->shape;
    /* NumPy allocates the shape and the strides as one block. */
    if (class.library != PYU_LIBRARY_NUMPY_ARRAY || count > PYU_MAX_DIMENSIONS ||
        (count && body.strides != body.shape + bytes))
        return pyu_fail_damaged(error, object);
    *array = (pyu_ndarray){.data = body.data, .dimensions = count};
    if (!pyu_read_dtype(classifier, body.dtype, &array->dtype, error) ||
        (count && (!pyu_read_part(objects, body.shape, array->shape, bytes, error) ||
                   !pyu_read_part(objects, body.strides, array->strides, bytes, error))))
        return false;
    int64_t elements = 1;
    for (size_t axis = 0; axis < count; axis++) {
        if (__builtin_mul_overflow(elements, pyu_max(array->shape[axis], 1), &elements))
            return pyu_fail_damaged(error, object);
    }
    return true;
}

static const struct classic_type *find_scalar(pyu_library library) {
    for (size_t i = 0; library && i < PYU_COUNT_OF(classic_types); i++) {
        if (classic_types[i].scalar == library)
            return &classic_types[i];
    }
    return NULL;
}

bool pyu_is_numpy_scalar(pyu_library library) {
    return find_scalar(library) != NULL;
}

bool pyu_read_numpy_scalar(pyu_classifier *classifier, uint64_t object, pyu_ndarray *scalar,
                           pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    pyu_class class;
    if (!pyu_class_of(classifier, object, &class, error))
        return false;
    const struct classic_type *type = find_scalar(class.library);
    /* The row's size is exact: any more, and the value may not come first. */
    if (!type || pyu_body_size(objects->layout, &class.library_type) !=
                     pyu_describe_library(class.library)->size)
        return pyu_fail_damaged(error, object);
    *scalar = (pyu_ndarray){.dtype = {.kind = type->kind, .size = type->size},
                            .data = pyu_body_of(objects->layout, object)};
    return !is_time(&scalar->dtype) ||
           read_unit(objects, scalar->data + type->size, &scalar->dtype, error);
}

bool pyu_is_decoded(const pyu_dtype *dtype) {
    switch (dtype->kind) {
    case 0:
    case 'V':
        return false;
    case 'U':
    case 'S':
        return dtype->size <= MAX_STRING_BYTES && !dtype->is_swapped;
    default:
        return dtype->size <= (dtype->kind == 'c' ? 2 : 1) * sizeof(double);
    }
}

static bool read_bits(pyu_object_reader *objects, uint64_t address, size_t size, bool is_swapped,
                      uint64_t *bits, pyu_error *error) {
    *bits = 0;
    if (!pyu_read_part(objects, address, bits, size, error))
        return false;
    if (is_swapped)
        *bits = __builtin_bswap64(*bits) >> (64 - 8 * size);
    return true;
}

static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 0x1f);
    double fraction = (double)(bits & 0x3ff);
    double magnitude = exponent == 0x1f ? (fraction > 0 ? (double)NAN : (double)INFINITY)
                       : exponent       ? ldexp(fraction + 0x400, exponent - 25)
                                        : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static bool read_real(pyu_object_reader *objects, uint64_t address, size_t size, bool is_swapped,
                      double *real, pyu_error *error) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } as;
    if (!read_bits(objects, address, size, is_swapped, &as.bits, error))
        return false;
    *real = size == sizeof as.wide     ? as.wide
            : size == sizeof as.narrow ? (double)as.narrow
                                       : from_half(as.bits);
    return true;
}

/* Zeros pad a string to the dtype's size. */
static bool measure_string(pyu_object_reader *objects, const pyu_dtype *dtype, uint64_t address,
                           uint64_t *length, pyu_error *error) {
    uint8_t block[1024];
    uint64_t end = dtype->size;
    for (size_t left = 0; end && !left;) {
        left = pyu_min(end, sizeof block);
        if (!pyu_read_part(objects, address + end - left, block, left, error))
            return false;
        for (; left && !block[left - 1]; left--)
            end--;
    }
    *length = dtype->kind == 'U' ? (end + 3) / 4 : end;
    return true;
}

bool pyu_read_element(pyu_object_reader *objects, const pyu_dtype *dtype, uint64_t address,
                      pyu_element *element, pyu_error *error) {
    size_t size = dtype->size;
    bool swapped = dtype->is_swapped;
    *element = (pyu_element){0};
    if (!pyu_is_decoded(dtype))
        return PYU_FAIL(error, PYU_UNSUPPORTED, address, "elements of this dtype are not read");
    if (dtype->kind == 'S' || dtype->kind == 'U')
        return measure_string(objects, dtype, address, &element->word, error);
    if (dtype->kind == 'f')
        return read_real(objects, address, size, swapped, &element->real, error);
    if (dtype->kind == 'c')
        return read_real(objects, address, size / 2, swapped, &element->real, error) &&
               read_real(objects, address + size / 2, size / 2, swapped, &element->imaginary,
                         error);
    if (!read_bits(objects, address, size, swapped, &element->word, error))
        return false;
    if (dtype->kind == 'i') {
        uint64_t sign = UINT64_C(1) << (8 * size - 1);
        element->word = (element->word ^ sign) - sign;
    }
    return true;
}
