"""Runs inside the debugger: executes each command from a FIFO, and marks where its output ends."""

import os
import sys
import time


def _serve(execute):
    with open(os.environ["PYUNWIND_TEST_COMMANDS"], encoding="utf-8") as commands:
        for command in commands:
            succeeded = execute(command.rstrip("\n"))
            os.write(1, b"\0done %d\0" % succeeded)


def serve_gdb():
    import gdb

    def execute(command):
        try:
            gdb.execute(command)
            return True
        except gdb.error as error:
            gdb.write(f"{error}\n")
            return False
        finally:
            gdb.flush()

    _serve(execute)


def serve_lldb(debugger, _arguments, _result, _namespace):
    import lldb

    def context():
        """LLDB 14 would run each command in that of `serve-test`, which has no target."""
        if os.environ.get("PYUNWIND_TEST_DEBUGGER") != "lldb-14":
            return []
        target = debugger.GetSelectedTarget()
        frame = target.GetProcess().GetSelectedThread().GetSelectedFrame()
        return [lldb.SBExecutionContext(frame if frame.IsValid() else target)]

    def execute(command):
        result = lldb.SBCommandReturnObject()
        debugger.GetCommandInterpreter().HandleCommand(command, *context(), result)
        # LLDB's detach returns a moment before its own thread has noted the new state.
        while command == "detach" and debugger.GetSelectedTarget().GetProcess().is_stopped:
            if not result.Succeeded():
                break
            time.sleep(0.001)
        sys.stdout.flush()
        debugger.GetOutputFile().Flush()
        with open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False) as output:
            output.write((result.GetOutput() or "") + (result.GetError() or ""))
        return result.Succeeded()

    debugger.SetAsync(False)
    _serve(execute)


def __lldb_init_module(debugger, _namespace):
    debugger.HandleCommand(f"command script add -f {__name__}.serve_lldb serve-test")
