/* An extension module that calls back into Python, crashes, and runs a thread of its own. */
#include <Python.h>

#include <pthread.h>
#include <unistd.h>

static int *volatile nowhere;

__attribute__((noinline)) static void store_pixel(int value) {
    *nowhere = value;
}

static PyObject *crasher_draw(PyObject *module, PyObject *value) {
    (void)module;
    store_pixel((int)PyLong_AsLong(value));
    Py_RETURN_NONE;
}

static PyObject *crasher_each_row(PyObject *module, PyObject *callback) {
    (void)module;
    PyObject *result = PyObject_CallFunction(callback, "i", 7);
    if (!result)
        return NULL;
    Py_DECREF(result);
    Py_RETURN_NONE;
}

static void *watchdog(void *barrier) {
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
    return NULL;
}

static PyObject *crasher_start_watchdog(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    static pthread_barrier_t started;
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    if (pthread_create(&thread, NULL, watchdog, &started) != 0)
        return PyErr_NoMemory();
    pthread_barrier_wait(&started);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"draw", crasher_draw, METH_O, NULL},
    {"each_row", crasher_each_row, METH_O, NULL},
    {"start_watchdog", crasher_start_watchdog, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "crasher", .m_methods = methods};

PyMODINIT_FUNC PyInit_crasher(void);
PyMODINIT_FUNC PyInit_crasher(void) {
    return PyModule_Create(&definition);
}
