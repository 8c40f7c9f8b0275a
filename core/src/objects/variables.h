/* The variables of a frame, as objects. */
#ifndef PYU_OBJECTS_VARIABLES_H
#define PYU_OBJECTS_VARIABLES_H

#include "objects/classifier.h"

typedef struct pyu_frame_variable {
    uint64_t name;     /* a str */
    uint64_t value;    /* 0 if it is unbound; for a cell, what the cell holds */
    bool in_namespace; /* the frame runs the body of a module or a class */
} pyu_frame_variable;

/* False ends the walk, and must fill the error. */
typedef bool (*pyu_variable_visitor)(void *context, const pyu_frame_variable *variable,
                                     pyu_error *error);

/* A name can come twice, and then its first bound value is the true one: a comprehension's variable
 * hides the module's, and before 3.11 an argument that is also a cell comes first as unbound. */
bool pyu_visit_variables(pyu_classifier *classifier, uint64_t frame, pyu_variable_visitor visit,
                         void *context, pyu_error *error);

#endif
