"""The file of the core that LLDB has open."""

from __future__ import annotations

import re

import lldb

from pyunwind.system import corefile


def _open_cores(process: lldb.SBProcess) -> list[str]:
    """Of every target, past or present: LLDB keeps a core among its modules, but in no target's."""
    result = lldb.SBCommandReturnObject()
    interpreter = process.GetTarget().GetDebugger().GetCommandInterpreter()
    interpreter.HandleCommand("target modules list --global --fullpath", result, False)
    paths = re.findall(r"^\[ *\d+\] (.+?) ?$", result.GetOutput() or "", re.MULTILINE)
    return [path for path in dict.fromkeys(paths) if corefile.is_core(path)]


def _may_come_from(process: lldb.SBProcess, path: str) -> bool:
    """Whether the process has this core's segments, and lacks what was cut from it."""
    region = lldb.SBMemoryRegionInfo()
    for address in corefile.segment_starts(path):
        if process.GetMemoryRegionInfo(address, region).Fail() or not region.IsMapped():
            return False
    lost = corefile.CoreGaps(path).first_lost
    return lost is None or not process.ReadMemory(lost, 1, lldb.SBError())


def core_path(process: lldb.SBProcess) -> str | None:
    if hasattr(process, "GetCoreFile"):  # from LLDB 19
        path: str | None = process.GetCoreFile().fullpath
        return path
    if process.GetPluginName() != "elf-core":
        return None
    paths = _open_cores(process)
    if len(paths) > 1:
        paths = [path for path in paths if _may_come_from(process, path)]
    # A longer copy of the same core passes that test too.
    return min(paths, key=corefile.length, default=None)
