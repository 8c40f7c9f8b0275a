/* Runs Python code in frames that lie in no chunk, as compilers and debuggers for Python do. */
#define Py_BUILD_CORE_MODULE
#include <Python.h>
#include <frameobject.h>

static PyObject *in_frame_object(PyObject *module, PyObject *function) {
    (void)module;
    PyObject *globals = PyFunction_GetGlobals(function);
    PyCodeObject *code = (PyCodeObject *)PyFunction_GetCode(function);
    /* It is never freed, because its function never returns. */
    return PyEval_EvalFrameEx(PyFrame_New(PyThreadState_Get(), code, globals, globals), 0);
}

#if PY_MINOR_VERSION == 11
#include <internal/pycore_frame.h>

/* The interpreter's own frame stays in its chunk, unlinked, while a copy runs in its place. */
static PyObject *evaluate_copy(PyThreadState *thread, _PyInterpreterFrame *frame, int throws) {
    _PyInterpreterState_SetEvalFrameFunc(thread->interp, _PyEval_EvalFrameDefault);
    size_t slots = frame->f_code->co_nlocalsplus + frame->f_code->co_stacksize;
    _PyInterpreterFrame *copy = malloc(sizeof *frame + slots * sizeof(PyObject *));
    *copy = *frame;
    memset(copy->localsplus, 0, slots * sizeof(PyObject *));
    return _PyEval_EvalFrameDefault(thread, copy, throws);
}

static PyObject *in_allocated_frame(PyObject *module, PyObject *function) {
    (void)module;
    _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate_copy);
    return PyObject_CallNoArgs(function);
}
#endif

static PyMethodDef methods[] = {
#if PY_MINOR_VERSION < 15 /* which crashes when it runs such a frame */
    {"in_frame_object", in_frame_object, METH_O},
#endif
#if PY_MINOR_VERSION == 11
    {"in_allocated_frame", in_allocated_frame, METH_O},
#endif
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "runner", .m_methods = methods};

PyMODINIT_FUNC PyInit_runner(void) {
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
