"""Every fact about CPython's memory that the core uses, as C expressions over its headers.

A spec is one value for all versions, or a dict from the first minor version that a value holds for
to that value. None means that the version has no such thing.
"""

from __future__ import annotations

from typing import NamedTuple, Union

Spec = Union[str, "dict[int, str | None]", None]


class Struct(NamedTuple):
    c_type: Spec
    published_size: Spec = None


class Offset(NamedTuple):
    """A member of the struct that its name starts with."""

    width: int
    member: Spec
    published: Spec = None  # its place in _Py_DebugOffsets
    only_if: str = "1"  # a preprocessor condition


GIL = "!defined(Py_GIL_DISABLED)"
NO_GIL = "defined(Py_GIL_DISABLED)"

STRUCTS = {
    "runtime": Struct("_PyRuntimeState", {13: "runtime_state.size"}),
    "interp": Struct("PyInterpreterState", {13: "interpreter_state.size"}),
    "gc": Struct({8: "struct _gc_runtime_state"}, {13: "gc.size"}),
    "gil": Struct("struct _gil_runtime_state"),
    "thread": Struct("PyThreadState", {13: "thread_state.size"}),
    "handler": Struct("_PyErr_StackItem"),
    "cframe": Struct({10: "CFrame", 11: "_PyCFrame", 13: None}),
    "frame": Struct(
        {8: "PyFrameObject", 11: "_PyInterpreterFrame"}, {13: "interpreter_frame.size"}
    ),
    "code": Struct("PyCodeObject", {13: "code_object.size"}),
    "monitoring": Struct({12: "_PyCoMonitoringData"}),
    "generator": Struct("PyGenObject", {14: "gen_object.size"}),
    "object": Struct("PyObject", {13: "pyobject.size"}),
    "var": Struct("PyVarObject"),
    "type": Struct("PyTypeObject", {13: "type_object.size"}),
    "heap_type": Struct("PyHeapTypeObject", {15: "heap_type_object.size"}),
    "str": Struct("PyUnicodeObject", {13: "unicode_object.size"}),
    "bytes": Struct("PyBytesObject", {13: "bytes_object.size"}),
    "int": Struct("PyLongObject", {13: "long_object.size"}),
    "float": Struct("PyFloatObject"),
    "complex": Struct("PyComplexObject"),
    "bytearray": Struct("PyByteArrayObject"),
    "tuple": Struct("PyTupleObject"),
    "list": Struct("PyListObject"),
    "set": Struct("PySetObject"),
    "cell": Struct("PyCellObject"),
    "function": Struct("PyFunctionObject"),
    "builtin": Struct("PyCFunctionObject"),
    "method": Struct("PyMethodObject"),
    "member": Struct("PyMemberDescrObject"),
    "exception": Struct("PyBaseExceptionObject"),
    "dict": Struct("PyDictObject", {13: "dict_object.size"}),
    "keys": Struct({8: "struct old_dict_keys", 11: "PyDictKeysObject"}),
}

OFFSETS = {
    "runtime_preinitialized": Offset(4, "preinitialized"),
    "runtime_initialized": Offset(4, "initialized"),
    "runtime_finalizing": Offset(
        8, {8: "finalizing", 9: "_finalizing"}, {13: "runtime_state.finalizing"}
    ),
    "runtime_interpreters": Offset(8, "interpreters.head", {13: "runtime_state.interpreters_head"}),
    "runtime_main_interpreter": Offset(8, "interpreters.main"),
    "runtime_main_thread": Offset(8, "main_thread"),
    "runtime_gil": Offset(0, {8: "ceval.gil", 12: None}),
    "runtime_gc": Offset(0, {8: "gc", 9: None}),
    "interp_gc": Offset(0, {9: "gc"}, {13: "interpreter_state.gc"}),
    "interp_next": Offset(8, "next", {13: "interpreter_state.next"}),
    "interp_id": Offset(8, "id", {13: "interpreter_state.id"}),
    "interp_runtime": Offset(8, {9: "runtime", 13: None}),
    "interp_threads": Offset(
        8, {8: "tstate_head", 11: "threads.head"}, {13: "interpreter_state.threads_head"}
    ),
    "interp_main_thread": Offset(8, {13: "threads.main"}, {14: "interpreter_state.threads_main"}),
    "interp_modules": Offset(
        8, {8: "modules", 12: "imports.modules"}, {13: "interpreter_state.imports_modules"}
    ),
    "interp_sysdict": Offset(8, "sysdict", {13: "interpreter_state.sysdict"}),
    "interp_gil": Offset(8, {12: "ceval.gil"}, {13: "interpreter_state.ceval_gil"}),
    "interp_code_generation": Offset(
        8, {14: "_code_object_generation"}, {14: "interpreter_state.code_object_generation"}
    ),
    "interp_tlbc_generation": Offset(
        4, {14: "tlbc_indices.tlbc_generation"}, {14: "interpreter_state.tlbc_generation"}, NO_GIL
    ),
    "interp_optimizer": Offset(8, {13: "optimizer", 14: None}, only_if=GIL),
    "interp_world_stopper": Offset(8, {13: "stoptheworld.requester"}, only_if=NO_GIL),
    "gc_collecting": Offset(4, "collecting", {13: "gc.collecting"}),
    "gc_frame": Offset(8, {15: "frame"}, {15: "gc.frame"}),
    "gil_enabled": Offset(4, {13: "enabled"}, only_if=NO_GIL),
    "gil_holder": Offset(8, "last_holder"),
    "gil_locked": Offset(4, "locked"),
    "gil_switches": Offset(8, "switch_number"),
    "thread_previous": Offset(8, "prev", {13: "thread_state.prev"}),
    "thread_next": Offset(8, "next", {13: "thread_state.next"}),
    "thread_interp": Offset(8, "interp", {13: "thread_state.interp"}),
    "thread_serial": Offset(8, "id"),
    "thread_pthread": Offset(8, "thread_id", {13: "thread_state.thread_id"}),
    "thread_tid": Offset(8, {11: "native_thread_id"}, {13: "thread_state.native_thread_id"}),
    "thread_frame": Offset(
        8, {8: "frame", 11: None, 13: "current_frame"}, {13: "thread_state.current_frame"}
    ),
    "thread_cframe": Offset(8, {10: "cframe", 13: None}),
    "thread_base_frame": Offset(8, {15: "base_frame"}, {15: "thread_state.base_frame"}),
    "thread_chunk": Offset(8, {11: "datastack_chunk"}, {13: "thread_state.datastack_chunk"}),
    "thread_chunk_top": Offset(8, {11: "datastack_top"}),
    "thread_chunk_limit": Offset(8, {11: "datastack_limit"}),  # for the fake targets of tests
    "thread_calls_left": Offset(4, {12: "py_recursion_remaining"}),
    "thread_calls_limit": Offset(4, {12: "py_recursion_limit"}),
    "thread_wants_gil": Offset(4, {15: "gil_requested"}, {15: "thread_state.gil_requested"}),
    "thread_in_tracer": Offset(4, {8: "tracing", 11: None}),
    "thread_tracer": Offset(8, {8: "c_tracefunc", 11: None}),
    "thread_root_cframe": Offset(0, {10: "root_cframe", 11: None}),
    "thread_attachment": Offset(4, {13: "state"}, only_if=NO_GIL),
    # Before 3.12 this is the class, and the value may not have been made yet.
    "thread_raised": Offset(
        8, {8: "curexc_type", 12: "current_exception"}, {15: "thread_state.current_exception"}
    ),
    "thread_raised_value": Offset(8, {8: "curexc_value", 12: None}),
    "thread_handler": Offset(8, "exc_info"),
    "handler_value": Offset(8, "exc_value", {15: "err_stackitem.exc_value"}),
    "handler_previous": Offset(8, "previous_item"),
    "cframe_frame": Offset(8, {11: "current_frame", 13: None}),
    "cframe_previous": Offset(8, {10: "previous", 13: None}),
    "frame_previous": Offset(8, {8: "f_back", 11: "previous"}, {13: "interpreter_frame.previous"}),
    "frame_code": Offset(
        8, {8: "f_code", 13: "f_executable"}, {13: "interpreter_frame.executable"}
    ),
    "frame_lasti": Offset(4, {8: "f_lasti", 11: None}),
    "frame_instruction": Offset(
        8, {11: "prev_instr", 13: "instr_ptr"}, {13: "interpreter_frame.instr_ptr"}
    ),
    "frame_owner": Offset(1, {11: "owner"}, {13: "interpreter_frame.owner"}),
    "frame_is_entry": Offset(1, {11: "is_entry", 12: None}),
    "frame_state": Offset(1, {8: "f_executing", 10: "f_state", 11: None}),
    "frame_generator": Offset(8, {8: "f_gen", 11: None}),
    "frame_stack_depth": Offset(4, {11: "stacktop", 14: None}),
    "frame_tlbc_index": Offset(4, {14: "tlbc_index"}, {14: "interpreter_frame.tlbc_index"}, NO_GIL),
    "frame_values": Offset(8, {8: "f_valuestack", 11: None}),
    "frame_block_count": Offset(4, {8: "f_iblock", 11: None}),
    "frame_blocks": Offset(0, {8: "f_blockstack", 11: None}),
    "frame_namespace": Offset(8, "f_locals"),
    "frame_globals": Offset(8, "f_globals"),
    "frame_builtins": Offset(8, "f_builtins"),
    "frame_locals": Offset(
        0, {8: "f_localsplus", 11: "localsplus"}, {13: "interpreter_frame.localsplus"}
    ),
    "code_first_line": Offset(4, "co_firstlineno", {13: "code_object.firstlineno"}),
    "code_file": Offset(8, "co_filename", {13: "code_object.filename"}),
    "code_name": Offset(8, {8: "co_name", 11: "co_qualname"}, {13: "code_object.qualname"}),
    "code_lines": Offset(8, {8: "co_lnotab", 10: "co_linetable"}, {13: "code_object.linetable"}),
    "code_serial": Offset(4, {12: "co_version"}),
    "code_local_count": Offset(4, {8: "co_nlocals", 11: "co_nlocalsplus"}),
    "code_flags": Offset(4, "co_flags"),
    "code_names": Offset(8, "co_names"),
    "code_constants": Offset(8, "co_consts"),
    "code_local_names": Offset(8, {8: "co_varnames", 11: "co_localsplusnames"}),
    "code_local_kinds": Offset(8, {11: "co_localspluskinds"}),
    "code_cell_names": Offset(8, {8: "co_cellvars", 11: None}),
    "code_free_names": Offset(8, {8: "co_freevars", 11: None}),
    "code_stack_size": Offset(4, "co_stacksize"),
    "code_first_traceable": Offset(4, {11: "_co_firsttraceable"}),
    "code_tlbc": Offset(8, {14: "co_tlbc"}, {14: "code_object.co_tlbc"}, NO_GIL),
    "code_bytes": Offset(8, {8: "co_code", 11: None}),
    "code_bytecode": Offset(0, {11: "co_code_adaptive"}, {13: "code_object.co_code_adaptive"}),
    "code_handlers": Offset(8, {11: "co_exceptiontable"}),
    "code_monitoring": Offset(8, {12: "_co_monitoring"}),
    # The interpreter reads this whenever it starts or resumes a frame, and seldom otherwise.
    "code_gate": Offset(0, {8: "co_code", 11: "co_consts", 12: "_co_instrumentation_version"}),
    "monitoring_lines": Offset(8, {12: "lines"}),
    "monitoring_opcodes": Offset(8, {12: "per_instruction_opcodes"}),
    "generator_state": Offset(1, {11: "gi_frame_state"}, {14: "gen_object.gi_frame_state"}),
    "generator_frame": Offset(0, {11: "gi_iframe"}, {14: "gen_object.gi_iframe"}),
    "object_references": Offset(8, "ob_refcnt", only_if=GIL),
    "object_local_references": Offset(4, {13: "ob_ref_local"}, only_if=NO_GIL),
    "object_shared_references": Offset(8, {13: "ob_ref_shared"}, only_if=NO_GIL),
    "object_gc_bits": Offset(1, {13: "ob_gc_bits"}, only_if=NO_GIL),
    "object_type": Offset(8, "ob_type", {13: "pyobject.ob_type"}),
    "var_length": Offset(8, "ob_size"),
    "type_flags": Offset(8, "tp_flags", {13: "type_object.tp_flags"}),
    "type_basic_size": Offset(8, "tp_basicsize", {15: "type_object.tp_basicsize"}),
    "type_item_size": Offset(8, "tp_itemsize"),
    "type_dict_offset": Offset(8, "tp_dictoffset", {15: "type_object.tp_dictoffset"}),
    "type_name": Offset(8, "tp_name"),
    "type_base": Offset(8, "tp_base"),
    "type_dict": Offset(8, "tp_dict"),
    "type_members": Offset(8, "tp_members"),
    "type_mro": Offset(8, "tp_mro"),
    "type_bases": Offset(8, "tp_bases"),
    "type_getattro": Offset(8, "tp_getattro"),
    "type_subclasses": Offset(8, "tp_subclasses"),
    "heap_type_name": Offset(8, "ht_name"),
    "heap_type_qualified_name": Offset(8, "ht_qualname"),
    "heap_type_slots": Offset(8, "ht_slots"),
    "heap_type_keys": Offset(8, "ht_cached_keys", {15: "heap_type_object.ht_cached_keys"}),
    "str_length": Offset(8, "_base._base.length", {13: "unicode_object.length"}),
    "str_hash": Offset(8, "_base._base.hash"),
    "str_state": Offset(4, "_base._base.state", {13: "unicode_object.state"}),
    # Each of the next two members begins where the header of a shorter form of string ends.
    "str_ascii_data": Offset(0, "_base.utf8_length", {13: "unicode_object.asciiobject_size"}),
    "str_data": Offset(0, "data", {15: "unicode_object.compactunicodeobject_size"}),
    "bytes_data": Offset(0, "ob_sval", {13: "bytes_object.ob_sval"}),
    "int_tag": Offset(
        8, {8: "ob_base.ob_size", 12: "long_value.lv_tag"}, {13: "long_object.lv_tag"}
    ),
    "int_digits": Offset(
        0, {8: "ob_digit", 12: "long_value.ob_digit"}, {13: "long_object.ob_digit"}
    ),
    "float_value": Offset(8, "ob_fval"),
    "complex_value": Offset(16, "cval"),
    "bytearray_data": Offset(8, "ob_start"),
    "tuple_items": Offset(0, "ob_item"),
    "list_items": Offset(8, "ob_item"),
    "list_capacity": Offset(8, "allocated"),
    "set_used": Offset(8, "used"),
    "set_mask": Offset(8, "mask"),
    "set_table": Offset(8, "table"),
    "cell_contents": Offset(8, "ob_ref"),
    "function_name": Offset(8, "func_qualname"),
    "function_short_name": Offset(8, "func_name"),
    "function_code": Offset(8, "func_code"),
    "function_defaults": Offset(8, "func_defaults"),
    "builtin_definition": Offset(8, "m_ml"),
    "builtin_self": Offset(8, "m_self"),
    "method_function": Offset(8, "im_func"),
    "method_self": Offset(8, "im_self"),
    "member_owner": Offset(8, "d_common.d_type"),
    "member_definition": Offset(8, "d_member"),
    "exception_args": Offset(8, "args"),
    "exception_cause": Offset(8, "cause"),
    "exception_context": Offset(8, "context"),
    "exception_traceback": Offset(8, "traceback"),
    "dict_used": Offset(8, "ma_used"),
    "dict_keys": Offset(8, "ma_keys", {13: "dict_object.ma_keys"}),
    "dict_values": Offset(8, "ma_values", {13: "dict_object.ma_values"}),
    "keys_table_size": Offset(8, {8: "dk_size", 11: None}),
    "keys_log2_index_bytes": Offset(1, {11: "dk_log2_index_bytes"}),
    "keys_kind": Offset(1, {11: "dk_kind"}),
    "keys_count": Offset(8, "dk_nentries"),
    "keys_indices": Offset(0, "dk_indices"),
}

NUMBERS: dict[str, Spec] = {
    "ref_tag_mask": {8: "0", 14: "3"},
    "gc_generations": {
        8: "offsetof(struct _gc_runtime_state, generations)",
        # The three lists have other names in the 3.14 releases that collect incrementally.
        14: "offsetof(struct _gc_runtime_state, permanent_generation)"
        " - 3 * sizeof(struct gc_generation)",
        15: None,
    },
    "generation_stride": "sizeof(struct gc_generation)",
    "line_format": {8: "0", 10: "1", 11: "2"},  # a pyu_line_format
    "line_rule": {8: "0", 10: "1", 11: "2", 12: "3"},  # a pyu_line_rule
    "handlers_start_lines": {8: "0", 9: "1", 10: "0"},
    # How many units at its target a finished FOR_ITER skips.
    "loop_end_skip": {8: "0", 12: "1", 13: "2", 14: "1"},
    "jit_flag": {14: "offsetof(PyInterpreterState, jit)"},
    "opcode_return_constant": {12: "RETURN_CONST", 14: None},
    "opcode_monitored_return_constant": {12: "INSTRUMENTED_RETURN_CONST", 14: None},
    "opcode_with_handler": {8: "WITH_CLEANUP_START", 9: "WITH_EXCEPT_START"},
    # A `with` keeps a bound __exit__ on the value stack, or else the function and its `self`.
    "with_slots": {8: "1", 14: "2"},
    "opcode_load_method": {8: "LOAD_METHOD", 12: "LOAD_ATTR"},
    "method_name_shift": {8: "0", 12: "1"},  # of that opcode's argument
    # From interp_modules, whose place is published. Before 3.12 the lock is a static variable.
    "import_lock_distance": {
        12: "offsetof(struct _import_state, lock) - offsetof(struct _import_state, modules)"
    },
    "lasti_scale": {8: "1", 10: "2", 11: None},
    "frame_running_state": {8: "1", 10: "FRAME_EXECUTING", 11: None},
    "frame_unwinding_state": {8: "1", 10: "FRAME_UNWINDING", 11: None},
    "generator_running_state": {11: "FRAME_EXECUTING"},
    "has_entry_frames": {8: "0", 12: "1"},
    # The instruction pointer names the last unit that was consumed, not the current instruction.
    "instruction_lags": {8: "0", 11: "1", 13: "0"},
    "printable_level": "PY_MINOR_VERSION",  # as in the table that printable.py writes
    "str_kind_shift": "STATE_BIT(kind)",
    "str_compact_shift": "STATE_BIT(compact)",
    "str_ascii_shift": "STATE_BIT(ascii)",
    # The repr of a bytearray escapes apostrophes even between double quotes.
    "bytearray_escapes_apostrophes": {8: "1", 15: "0"},
    "int_tag_shift": {8: "0", 12: "_PyLong_NON_SIZE_BITS"},
    "values_start": {8: "0", 11: "offsetof(PyDictValues, values)"},
    "attribute_format": {8: "0", 11: "1", 12: "2", 13: "3"},  # a pyu_attribute_format
    "managed_dict_distance": {11: "3 * sizeof(void *)", 13: "-MANAGED_DICT_OFFSET"},
    # An interpreter's records of static types, which hold their dicts.
    "static_types": {
        12: "offsetof(PyInterpreterState, types.builtins)",
        13: "offsetof(PyInterpreterState, types.builtins.initialized)",
    },
    "static_extension_types": {
        13: "offsetof(PyInterpreterState, types.for_extensions.initialized)"
    },
    "static_type_stride": {
        12: "sizeof(static_builtin_state)",
        13: "sizeof(managed_static_type_state)",
    },
    "static_type_dict": {
        12: "offsetof(static_builtin_state, tp_dict)",
        13: "offsetof(managed_static_type_state, tp_dict)",
    },
}


def _after_header(distances: dict[int, int | str]) -> Spec:
    return {minor: f"sizeof(PyObject) + {distance}" for minor, distance in distances.items()}


# What reading asyncio tasks needs. Futures and tasks are in no header: the tests check their
# offsets against asyncio itself.
ASYNCIO_NUMBERS: dict[str, Spec] = {
    "header": "sizeof(PyObject)",
    "first_callback": _after_header({8: 8}),
    "more_callbacks": _after_header({8: 24}),
    "state": _after_header({8: 56, 9: 64, 10: 72, 13: 80, 14: 88}),
    "awaited_by": _after_header({14: 80}),
    "awaited_by_is_set": _after_header({14: 93}),
    "task_waiter": _after_header({8: 88, 9: 128, 10: 136, 11: 112, 13: 96, 14: 104}),
    "task_coroutine": _after_header({8: 96, 9: 136, 10: 144, 11: 120, 13: 104, 14: 112}),
    "task_name": _after_header({8: 104, 9: 144, 10: 152, 11: 128, 13: 112, 14: 120}),
    "task_must_cancel": _after_header({8: 120, 9: 160, 10: 168, 11: 144, 13: 84, 14: 94}),
    "must_cancel_mask": {8: "1", 13: "4"},
    "task_node": _after_header({14: 136}),
    "task_size": _after_header(
        {8: 128, 9: 168, 10: 176, 11: 160, 13: 128, 14: "152 + TASK_THREAD_ID_SIZE"}
    ),
    # The first releases of 3.10 lack a future's traceback, so its state and all after it lie lower.
    "late_member_size": {8: "0", 10: "8", 11: "0"},
    # Where a thread keeps its running loop. 3.13 has it at the published size of the state.
    "thread_dict": {8: "offsetof(PyThreadState, dict)", 13: None},
    "held_loop": {8: "sizeof(PyObject)", 12: None},  # the dict's value only holds the loop
    "running_loop": {14: "offsetof(_PyThreadStateImpl, asyncio_running_loop)"},
    "thread_head": {14: "offsetof(_PyThreadStateImpl, asyncio_tasks_head)"},
    "interp_head": {14: "offsetof(PyInterpreterState, asyncio_tasks_head)"},
    "delegating_state": {11: "FRAME_SUSPENDED", 13: "FRAME_SUSPENDED_YIELD_FROM"},
    "delegating_opcode": {8: "YIELD_FROM", 11: None},
    "generator_size": {8: "sizeof(PyGenObject)", 11: None},
    "stack_pointer": {
        8: "offsetof(PyFrameObject, f_stacktop)",
        10: None,
        14: "offsetof(_PyInterpreterFrame, stackpointer)",
    },
    "stack_depth": {10: "offsetof(PyFrameObject, f_stackdepth)", 11: None},
    "awaited_depth": {8: "1", 15: "2"},  # the awaited object's place, from the top of the stack
    "bound_method_size": "sizeof(PyMethodObject)",
    "function_size": "sizeof(PyFunctionObject)",
    "globals": "offsetof(PyFunctionObject, func_globals)",
    "closure": "offsetof(PyFunctionObject, func_closure)",
}
NUMBERS.update({f"aio_{name}": spec for name, spec in ASYNCIO_NUMBERS.items()})
# The target publishes these apart from _Py_DebugOffsets, and they move between patch releases.
FALLBACKS: tuple[str, ...] = ("aio_running_loop", "aio_thread_head", "aio_interp_head")
FALLBACKS += ("static_types", "static_extension_types", "jit_flag")  # searched for from there

# A function that each version was the first to export. Before 3.13 it names the version of an
# interpreter that has no sys module yet, or no longer.
MARKER_SYMBOLS = {
    8: "Py_InitializeFromConfig",
    9: "PyFrame_GetCode",
    10: "PyIter_Send",
    11: "PyErr_GetHandledException",
    12: "PyErr_GetRaisedException",
}

PRELUDE = """
#define Py_BUILD_CORE 1
#define NDEBUG 1
#include <Python.h>
#include <frameobject.h>
#include <opcode.h>
#include <stddef.h>
#include "internal/pycore_pystate.h"
#if PY_MINOR_VERSION >= 9
#include "internal/pycore_runtime.h"
#include "internal/pycore_interp.h"
#endif
#if PY_MINOR_VERSION >= 11
#include "internal/pycore_dict.h"
#include "internal/pycore_frame.h"
#include "internal/pycore_long.h"
#include "internal/pycore_object.h"
#endif
#if PY_MINOR_VERSION >= 14
#include "internal/pycore_interpframe.h"
#endif

/* This is in no header that the older versions install. */
struct old_dict_keys {
    Py_ssize_t references, dk_size;
    void *lookup;
    Py_ssize_t usable, dk_nentries;
    char dk_indices[];
};

#ifdef Py_GIL_DISABLED
#define TASK_THREAD_ID_SIZE sizeof(uintptr_t)
#else
#define TASK_THREAD_ID_SIZE 0
#endif

#define STATE_BIT(member) ({                       \\
    PyASCIIObject text;                            \\
    unsigned state;                                \\
    memset(&text, 0, sizeof text);                 \\
    text.state.member = 1;                         \\
    memcpy(&state, &text.state, sizeof state);     \\
    __builtin_ctz(state); })
"""
