/* The arrays and scalars of NumPy 1 and 2. A layout that does not check out is an error. */
#ifndef PYU_OBJECTS_NUMPY_H
#define PYU_OBJECTS_NUMPY_H

#include "objects/classifier.h"

enum { PYU_MAX_DIMENSIONS = 64 };

typedef struct pyu_dtype {
    char kind;       /* as dtype.kind, or 0 for a dtype that is not one of NumPy's classic ones */
    bool is_swapped; /* big-endian */
    uint64_t size;
    const char *unit; /* of a datetime64 or a timedelta64: "ms", or "" if it has none */
    int32_t multiple; /* of that unit */
    uint64_t object;  /* 0 for a scalar's */
    uint64_t type;    /* the dtype's class; 0 for a scalar's */
} pyu_dtype;

/* A scalar is an array without dimensions. */
typedef struct pyu_ndarray {
    pyu_dtype dtype;
    uint64_t data;
    size_t dimensions;
    uint64_t shape[PYU_MAX_DIMENSIONS];
    uint64_t strides[PYU_MAX_DIMENSIONS]; /* a negative one wraps round */
} pyu_ndarray;

bool pyu_read_dtype(pyu_classifier *classifier, uint64_t object, pyu_dtype *dtype,
                    pyu_error *error);
bool pyu_read_ndarray(pyu_classifier *classifier, uint64_t object, pyu_ndarray *array,
                      pyu_error *error);
bool pyu_is_numpy_scalar(pyu_library library);
bool pyu_read_numpy_scalar(pyu_classifier *classifier, uint64_t object, pyu_ndarray *scalar,
                           pyu_error *error);

/* Whether the elements can be read. Records and long doubles cannot. */
bool pyu_is_decoded(const pyu_dtype *dtype);

bool pyu_read_element(pyu_object_reader *objects, const pyu_dtype *dtype, uint64_t address,
                      pyu_element *element, pyu_error *error);

#endif
