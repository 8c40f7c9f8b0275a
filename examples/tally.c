/* An extension module that trusts its indices: tally.add(counts, bins), for two arrays of int64. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdint.h>

static PyObject *tally_add(PyObject *module, PyObject *arguments) {
    (void)module;
    Py_buffer counts_buffer;
    Py_buffer bins_buffer;
    if (!PyArg_ParseTuple(arguments, "w*y*", &counts_buffer, &bins_buffer))
        return NULL;
    int64_t *counts = counts_buffer.buf;
    const int64_t *bins = bins_buffer.buf;
    for (size_t i = 0; i < (size_t)bins_buffer.len / sizeof *bins; i++)
        counts[bins[i]]++;
    PyBuffer_Release(&counts_buffer);
    PyBuffer_Release(&bins_buffer);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"add", tally_add, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tally", .m_methods = methods};

PyMODINIT_FUNC PyInit_tally(void);
PyMODINIT_FUNC PyInit_tally(void) {
    return PyModule_Create(&definition);
}
