/* NumPy's values as text, for those that are no object of their own. */
#ifndef PYU_REPR_NUMPY_H
#define PYU_REPR_NUMPY_H

#include "objects/numpy.h"
#include "repr/printer.h"

/* As an item of a list: 1.5, 'text', '2024-02-29'. */
bool pyu_put_element(pyu_printer *printer, const pyu_dtype *dtype, uint64_t address);
/* As a scalar: np.float32(1.5). */
bool pyu_put_lone_element(pyu_printer *printer, const pyu_dtype *dtype, uint64_t address);
/* The first elements as nested lists, or why there are none. `is_brief` cuts sooner. */
bool pyu_put_elements(pyu_printer *printer, const pyu_ndarray *array, bool is_brief);
/* array(ELEMENTS, shape=SHAPE, dtype=DTYPE) */
bool pyu_put_ndarray(pyu_printer *printer, const pyu_ndarray *array);

#endif
