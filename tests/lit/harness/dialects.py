"""How each debugger spells the things that tests do. Every method returns a list of commands."""

import shlex
import shutil
from pathlib import Path

from harness import matrix

LLDB_PROCESS = "lldb.debugger.GetSelectedTarget().process"


class Gdb:
    plugin = "pyunwind_gdb.py"
    start = "run"

    def arguments(self, dwarf):
        settings = ["debuginfod enabled off", "auto-load off", "confirm off", "pagination off"]
        settings += ["width 0", "breakpoint pending on", "disable-randomization off"]
        words = [word for setting in settings for word in ("-iex", f"set {setting}")]
        return ["-nx", "-q", *words, *([] if dwarf else ["--readnever"])]

    def serve(self, agent):
        return ["-batch", "-ex", f"source {agent}", "-ex", "python serve_gdb()"]

    def load(self):
        return [f"source {matrix.prefix() / 'share/pyunwind' / self.plugin}"]

    def attach(self, pid):
        return ["file", f"attach {pid}"]

    def server(self, debugger, pid):
        """The command line of a server on a free loopback port, and how it names that port."""
        program = shutil.which("gdbserver", path=Path(debugger).parent) or "gdbserver"
        return [program, "--once", "--attach", "127.0.0.1:0", pid], rb"Listening on port (\d+)\n"

    def connect(self, port):
        return ["set sysroot /", f"target remote 127.0.0.1:{port}"]

    def add_target(self):
        return ["add-inferior -no-connection", "inferior 2"]

    def select_target(self, index):
        return [f"inferior {index + 1}"]

    def prepare(self, argv, environment, log):
        return [
            f'file "{argv[0]}"',
            *(f"set environment {name}={value}" for name, value in environment.items()),
            f"set args {shlex.join(argv[1:])} </dev/null >{shlex.quote(str(log))} 2>&1",
        ]

    def open_core(self, core, executable):
        return [f'file "{executable}"' if executable else "file", f"core-file {core}"]

    def write_core(self, path):
        return [f"gcore {path}"]

    def break_at(self, function):
        return [f"break {function}"]

    def delete_breakpoints(self):
        return ["delete"]

    def select_thread(self, number):
        return [f"thread {number}"]

    def colour(self, on):
        return [f"set style enabled {'on' if on else 'off'}"]


class Lldb:
    plugin = "pyunwind_lldb.py"
    start = "process launch"

    def arguments(self, dwarf):
        settings = ["symbols.enable-external-lookup false", "auto-confirm true"]
        settings += ["target.disable-aslr false", "target.load-script-from-symbol-file false"]
        settings += ["stop-disassembly-display never"]
        if not dwarf:
            settings += ["target.preload-symbols false"]
            if matrix.this_debugger() != "lldb-14":
                settings += ["symbols.load-on-demand true"]
        words = [word for setting in settings for word in ("-O", f"settings set {setting}")]
        return ["--no-lldbinit", "--source-quietly", *words]

    def serve(self, agent):
        return ["--batch", "-o", f'command script import "{agent}"', "-o", "serve-test"]

    def load(self):
        return [f'command script import "{matrix.prefix() / "share/pyunwind" / self.plugin}"']

    def attach(self, pid):
        return [f"process attach --pid {pid}"]

    def server(self, debugger, pid):
        program = Path(debugger).resolve().with_name("lldb-server")
        return [program, "gdbserver", "--pipe", 1, "--attach", pid, "127.0.0.1:0"], rb"(\d+)\0"

    def connect(self, port):
        return [f"gdb-remote 127.0.0.1:{port}"]

    def add_target(self):
        return [f'target create "{matrix.find_python(matrix.this_python())}"']

    def select_target(self, index):
        return [f"target select {index}"]

    def prepare(self, argv, environment, log):
        variables = shlex.join(f"{name}={value}" for name, value in environment.items())
        return [
            f'target create "{argv[0]}"',
            f"settings set target.env-vars {variables}",
            f"settings set -- target.run-args {shlex.join(argv[1:])}",
            "settings set target.input-path /dev/null",
            f"settings set target.output-path {log}",
            f"settings set target.error-path {log}",
        ]

    def open_core(self, core, executable):
        return [f'target create --core "{core}"' + (f' "{executable}"' if executable else "")]

    def write_core(self, path):
        return [f'process save-core --plugin-name=minidump --style=modified-memory "{path}"']

    def break_at(self, function):
        return [f"breakpoint set --name {function}"]

    def delete_breakpoints(self):
        return ["breakpoint delete --force"]

    def select_thread(self, number):
        # `thread select` prints its reply later, amid that of another command.
        return [f"script _ = {LLDB_PROCESS}.SetSelectedThreadByIndexID({number})"]

    def colour(self, on):
        return [f"settings set use-color {'true' if on else 'false'}"]


DIALECTS = {"gdb": Gdb(), "lldb": Lldb()}
