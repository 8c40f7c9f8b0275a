/* Generators, coroutines and asynchronous generators, which begin alike. */
#ifndef PYU_OBJECTS_GENERATOR_H
#define PYU_OBJECTS_GENERATOR_H

#include "objects/object_reader.h"

typedef enum pyu_generator_state {
    PYU_GENERATOR_NEW,
    PYU_GENERATOR_SUSPENDED,
    PYU_GENERATOR_RUNNING,
    PYU_GENERATOR_FINISHED,
} pyu_generator_state;

typedef struct pyu_generator {
    uint64_t name; /* __qualname__ */
    pyu_generator_state state;
    uint64_t file; /* a str. It and the line are set while it is suspended. */
    int32_t line;  /* or PYU_NO_LINE */
} pyu_generator;

bool pyu_read_generator(pyu_object_reader *objects, uint64_t object, pyu_generator *generator,
                        pyu_error *error);

#endif
