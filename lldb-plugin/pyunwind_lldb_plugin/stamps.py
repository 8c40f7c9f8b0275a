"""Tells a session what LLDB has done to a process since the last command."""

from __future__ import annotations

import lldb

from pyunwind.debugger import Stamp
from pyunwind.session.inferior import end_session
from pyunwind_lldb_plugin.stop_notes import stop_id

# An exec unloads every module, so these tell of that too.
_MODULE_EVENTS = (
    lldb.SBTarget.eBroadcastBitModulesLoaded
    | lldb.SBTarget.eBroadcastBitModulesUnloaded
    | lldb.SBTarget.eBroadcastBitSymbolsLoaded
)
_GONE = (lldb.eStateInvalid, lldb.eStateExited, lldb.eStateDetached)
_listener = lldb.SBListener("pyunwind modules")


def stamp_of(process: lldb.SBProcess, is_core: bool) -> Stamp:
    process.GetTarget().GetBroadcaster().AddListener(_listener, _MODULE_EVENTS)
    event = lldb.SBEvent()
    while _listener.GetNextEvent(event):
        end_session(lldb.SBTarget.GetTargetFromEvent(event).GetProcess().GetUniqueID())
    return Stamp(
        inferior=process.GetUniqueID(),  # each run, attach and core has its own
        exists=lambda: process.GetState() not in _GONE,
        stop=stop_id(process),
        is_read_only=is_core,
    )
