/* An extension module to step into. */
#include <Python.h>

static PyObject *checksum_digits(PyObject *module, PyObject *number) {
    (void)module;
    long rest = PyLong_AsLong(number);
    if (rest == -1 && PyErr_Occurred())
        return NULL;
    long sum = 0;
    for (; rest > 0; rest /= 10)
        sum += rest % 10;
    return PyLong_FromLong(sum);
}

static PyMethodDef methods[] = {
    {"digits", checksum_digits, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "checksum", .m_methods = methods};

PyMODINIT_FUNC PyInit_checksum(void);
PyMODINIT_FUNC PyInit_checksum(void) {
    return PyModule_Create(&definition);
}
