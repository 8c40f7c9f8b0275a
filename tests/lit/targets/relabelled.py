"""An interpreter that claims to be the version in its argument, a hexadecimal PY_VERSION_HEX."""

import ctypes
import mmap
import sys

from handshake import ARGUMENTS, announce, park

claimed = int(ARGUMENTS[0], 16)
constant = ctypes.c_ulong.in_dll(ctypes.pythonapi, "Py_Version")
page = ctypes.c_void_p(ctypes.addressof(constant) & -mmap.PAGESIZE)
ctypes.CDLL(None).mprotect(page, mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
constant.value = sys.hexversion = claimed
if sys.version_info >= (3, 13):
    # _Py_DebugOffsets opens the runtime: a cookie, then the version.
    (ctypes.c_uint64 * 2).in_dll(ctypes.pythonapi, "_PyRuntime")[1] = claimed
announce()
park()
