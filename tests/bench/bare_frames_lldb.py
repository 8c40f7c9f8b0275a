"""The least that a frame provider can do to add 200 frames to each thread, for backtrace.py."""

import lldb
from lldb.plugins.scripted_frame_provider import ScriptedFrameProvider
from lldb.plugins.scripted_process import ScriptedFrame

ADDED = 200
CONTEXT = lldb.SBSymbolContext()


class Frame(ScriptedFrame):
    name, register_info = "descend", None

    def __init__(self, index):
        self.index = index

    def get_id(self):
        return self.index

    get_pc = get_id

    def get_symbol_context(self):
        return CONTEXT

    def get_register_context(self):
        return None


class Provider(ScriptedFrameProvider):
    def __init__(self, frames, _arguments):
        self.frames = frames

    @staticmethod
    def get_description():
        return "bare"

    def get_frame_at_index(self, index):
        if index <= ADDED:
            return index and Frame(index)
        return index - ADDED if index - ADDED < self.frames.GetSize() else None


def __lldb_init_module(debugger, _session):
    target, entry = debugger.GetSelectedTarget(), lldb.SBLineEntry()
    entry.SetFileSpec(lldb.SBFileSpec(__file__, False))
    entry.SetLine(7)
    CONTEXT.SetModule(target.GetModuleAtIndex(0))
    CONTEXT.SetLineEntry(entry)
    name = f"{__name__}.Provider"
    target.RegisterScriptedFrameProvider(name, lldb.SBStructuredData(), lldb.SBError())
