// An extension module that raises.
#include <Python.h>

static PyObject *refuser_refuse(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyErr_SetString(PyExc_ValueError, "refused");
    return NULL;
}

static PyMethodDef methods[] = {{"refuse", refuser_refuse, METH_NOARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "refuser", NULL, -1, methods};

PyMODINIT_FUNC PyInit_refuser(void) {
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
