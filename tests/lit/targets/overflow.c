/* An extension module that overflows the C stack. */
#include <Python.h>

static volatile long deepest = -1;

__attribute__((noinline)) static long sink(long depth) {
    return depth == deepest ? 0 : sink(depth + 1) + 1; /* the recursion */
}

static PyObject *overflow_run(PyObject *module, PyObject *depth) {
    (void)module;
    return PyLong_FromLong(sink(PyLong_AsLong(depth)));
}

static PyMethodDef methods[] = {{"run", overflow_run, METH_O, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "overflow", .m_methods = methods};

PyMODINIT_FUNC PyInit_overflow(void);
PyMODINIT_FUNC PyInit_overflow(void) {
    return PyModule_Create(&definition);
}
