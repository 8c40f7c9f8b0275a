"""The types of pyunwind.h, without their pyu_ prefix."""

from __future__ import annotations

import enum
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

NONE = 0xFFFFFFFF
NO_LINE = -(2**31)
REGION_WRITABLE = 1
REGION_FILE = 2
FAULT_SLOTS = 16


class Status(enum.IntEnum):
    OK = 0
    NO_MEMORY = 1
    UNREADABLE = 2
    CORRUPT = 3
    NOT_PYTHON = 4
    UNSUPPORTED = 5
    LIMIT = 6
    CANCELLED = 7
    SYSTEM = 8
    BAD_ARGUMENT = 9


class Error(Structure):
    _fields_ = (("status", c_int), ("address", c_uint64), ("message", c_char * 256))


class Region(Structure):
    _fields_ = (("start", c_uint64), ("end", c_uint64), ("flags", c_uint64))


ReadCallback = CFUNCTYPE(c_bool, c_void_p, c_uint64, c_void_p, c_size_t)
LookupCallback = CFUNCTYPE(c_size_t, c_void_p, c_char_p, POINTER(c_uint64), c_size_t)
RegionsCallback = CFUNCTYPE(c_size_t, c_void_p, POINTER(Region), c_size_t)
CancelledCallback = CFUNCTYPE(c_bool, c_void_p)


class Memory(Structure):
    _fields_ = (("context", c_void_p), ("read", ReadCallback), ("read_many", c_void_p))


class Target(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("memory", Memory),
        ("pointer_size", c_uint32),
        ("big_endian", c_bool),
        ("context", c_void_p),
        ("lookup", LookupCallback),
        ("regions", RegionsCallback),
        ("cancelled", CancelledCallback),
    )


class RuntimeInfo(Structure):
    _fields_ = (
        ("address", c_uint64),
        ("version", c_uint32),
        ("free_threaded", c_bool),
        ("phase", c_int),
        ("found_by", c_char_p),
        ("layout_source", c_char_p),
        ("checks", c_char_p),
        ("features", c_char_p),
        ("warning", c_char_p),
    )


class Catalog(Structure):
    _fields_ = (
        ("text", c_void_p),
        ("string_starts", c_void_p),
        ("string_count", c_size_t),
        ("locations", c_void_p),
        ("location_count", c_size_t),
        ("codes", c_void_p),
    )


class Thread(Structure):
    _fields_ = (
        ("tid", c_uint64),
        ("pthread", c_uint64),
        ("interpreter", c_int64),
        ("name", c_uint32),
        ("is_main", c_bool),
        ("gil", c_int),
        ("is_collecting", c_bool),
        ("exception", c_int),
        ("exception_type", c_uint32),
        ("exception_message", c_uint32),
        ("checked_by", c_int),
        ("fault", c_int),
        ("problem", c_char_p),
        ("frames", c_void_p),
        ("frame_count", c_size_t),
        ("anchors", c_void_p),
        ("gil_condition", c_uint64),
        ("variables", c_void_p),
        ("variable_count", c_size_t),
        ("addresses", c_void_p),
        ("has_stack", c_bool),
    )


class SnapshotOptions(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("variable_frames", c_size_t),
        ("variable_threads", POINTER(c_uint32)),
        ("variable_thread_count", c_size_t),
        ("task_kinds", c_uint64),
        ("greenlet_search", c_void_p),
    )


class ProfileView(Structure):
    _fields_ = (
        ("catalog", POINTER(Catalog)),
        ("nodes", c_void_p),
        ("node_count", c_size_t),
        ("threads", c_void_p),
        ("thread_count", c_size_t),
        ("counts", c_void_p),
        ("count_count", c_size_t),
        ("order_problem", c_char_p),
        ("task_problem", c_char_p),
    )


# Records that come in arrays are copied in bulk, and unpacked with these struct formats.
LOCATION_FORMAT = "IIiI"
VARIABLE_FORMAT = "III"
NODE_FORMAT = "II"
PROFILE_THREAD_FORMAT = "QqIIQ"
COUNT_FORMAT = "IIQ"
RUN_FORMAT = "IIQQQ"
RUN_WITHOUT_THREAD_FORMAT = "4xIQQQ"
