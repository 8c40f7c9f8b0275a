/* An extension module that stops with good, stale and wild pointers to objects. */
#include <Python.h>

__attribute__((noinline)) static void stop_here(void) {
}

static PyObject *pointers_hold(PyObject *module, PyObject *given) {
    (void)module;
    PyObject *null = NULL;
    PyObject *wild = (PyObject *)0x12345678;
    PyObject *misled = (PyObject *)&given;
    PyListObject *list = (PyListObject *)given;
    PyObject *freed = PyFloat_FromDouble(2.5);
    Py_DECREF(freed);
    stop_here();
    return Py_BuildValue("OOOOO", null, wild, misled, list, freed);
}

static PyMethodDef methods[] = {{"hold", pointers_hold, METH_O, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pointers", .m_methods = methods};

PyMODINIT_FUNC PyInit_pointers(void);
PyMODINIT_FUNC PyInit_pointers(void) {
    return PyModule_Create(&definition);
}
