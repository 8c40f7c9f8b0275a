#include "unwind/plumbing.h"

#include "base/array.h"

#include <string.h>

/* Starts of names, after any underscores. A list of what to hide, and not of what to show, keeps
 * built-in functions and the code of a program that links Python statically. */
static const char *const PLUMBING[] = {
    "PyEval_Eval",
    "PyEval_Vector",
    "PyEval_Call",
    "PyObject_Call",
    "PyObject_Vectorc",
    "PyObject_FastCall",
    "PyObject_MakeTp",
    "PyVectorcall_",
    "PyFunction_Vector",
    "PyFunction_FastCall",
    "PyCFunction_",
    "PyMethodDef_Raw",
    "PyMethod_Vector",
    "Py_VectorCall",
    "Py_BuiltinCall",
    "PyCallMethodDescr",
    "Py_CallBuiltin",
    "PyRun_",
    "Py_RunMain",
    "Py_BytesMain",
    "Py_Main",
    "TAIL_CALL_",
    "pymain_",
    "pyrun_",
    "run_mod",
    "run_eval_code",
    "cfunction_",
    "method_vectorcall",
    "method_call",
    "call_function",
    "call_method",
    "call_unbound",
    "do_call_core",
    "function_code_fast",
    "object_vacall",
    "vectorcall_",
    "slot_tp_",
    "type_call",
    "wrapperdescr_",
    "wrap_",
    "gen_send",
    "gen_iternext",
    "context_run",
    "thread_run",
    "t_bootstrap",
    "pythread_wrapper",
    "partial_vectorcall",
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool pyu_is_evaluation(const pyu_native_frame *frame) {
    return frame->function && starts_with(frame->function, "_PyEval_EvalFrameDefault");
}

bool pyu_is_plumbing(const pyu_native_frame *frame) {
    if (!frame->in_interpreter)
        return false;
    if (!frame->function)
        return true;
    const char *name = frame->function + strspn(frame->function, "_");
    for (size_t i = 0; i < PYU_COUNT_OF(PLUMBING); i++) {
        if (starts_with(name, PLUMBING[i]))
            return true;
    }
    return false;
}
