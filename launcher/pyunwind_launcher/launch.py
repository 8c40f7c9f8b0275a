"""Prepares a process or a core, and tries debuggers on it until one can run the command."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from pyunwind.errors import CommandError
from pyunwind.system import procfs
from pyunwind_launcher import arguments, refusals, shell_library
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import Interruptions

if TYPE_CHECKING:
    from pyunwind_launcher.cores import Core


def run(
    tree: str, words: list[str], options: argparse.Namespace, interruptions: Interruptions
) -> Exit:
    """The descriptors that it opens last as long as the launcher."""
    pid = options.pid
    if pid is not None:
        # LLDB refuses such a process. GDB attaches to one thread, and leaves the others running.
        lacks_main = procfs.live_thread(pid) not in (pid, None)
        if (lacks_main or not options.debugger) and shell_library.is_available():
            from pyunwind_launcher import process_reader

            return process_reader.run(arguments.command_named(words[0]), options, interruptions)
        refusals.check_attachable(pid, must_run=words[0] == "sample")
        if lacks_main:
            raise CommandError(
                f"The main thread of process {pid} has exited, so no debugger can attach to it.\n"
                "Install libdw and libelf, and a pyunwind that was built with them."
            )
    from pyunwind_launcher import cores

    core = cores.open_core(options.core, options.executable) if pid is None else None
    if core and not core.is_minidump and shell_library.is_available():
        from pyunwind_launcher import core_command

        with core_command.opened(core, options) as target:
            if not options.debugger:
                return core_command.run(arguments.command_named(words[0]), target, options)
            core = core._replace(executable=core.executable or target.usable_executable())
    return _run_debugger(tree, words, options, interruptions, core)


def _run_debugger(
    tree: str,
    words: list[str],
    options: argparse.Namespace,
    interruptions: Interruptions,
    core: Core | None,
) -> Exit:
    from pyunwind_launcher import abandonment, debuggers
    from pyunwind_launcher.job import Job, Stage, memory_file
    from pyunwind_launcher.supervisor import Supervisor

    pid = options.pid
    programs = debuggers.candidates(options.debugger)
    needs_unwinding = getattr(options, "native", False)
    if core and needs_unwinding and options.sysroot:
        raise CommandError(
            "A debugger would unwind with this machine's libraries, and not those of --sysroot.\n"
            "Leave out --debugger or --native."
        )
    if core and core.is_minidump:
        programs = [program for program in programs if program.kind == "lldb"]
        if not programs:
            raise CommandError(
                f"{options.core!r} is a minidump, which GDB cannot open.\n"
                "Install LLDB, or use --debugger lldb."
            )
    requests, pipe = os.pipe()
    job = Job(
        words,
        executable=core.executable if core else None,
        was_stopped=pid is not None and procfs.is_stopped(pid),
        core=core.descriptor if core else None,
        folder=os.open(os.curdir, os.O_PATH),
        stdout=os.dup(1),
        stderr=os.dup(2),
        requests=requests,
        progress=memory_file("pyunwind-progress"),
    )
    supervisor = Supervisor(job, pid, interruptions, pipe)
    unusable = []
    for program in programs:
        line = program.command_line(needs_unwinding, job.executable)
        last_words = supervisor.run(line, tree)
        stage, status = job.reported()
        if stage == Stage.FINISHED:
            return Exit(status)
        was_held = stage == Stage.STARTED
        warning = abandonment.breakpoint_warning(pid) if pid and was_held else ""
        if interruptions.requests:
            return Exit(ExitCode.INTERRUPTED, warning)
        if stage != Stage.UNSTARTED:
            other = "lldb" if program.kind == "gdb" else "gdb"
            retry = f"Try again, or use --debugger {other}."
            raise CommandError(
                f"{program.path} ended before the command did ({last_words}).\n{warning or retry}"
            )
        unusable.append(f"{program.path} cannot run pyunwind's Python ({last_words})")
    raise CommandError(f"{unusable[0]}.\n{debuggers.INSTALL}")
