"""pyunwind for GDB. Load it with: source PREFIX/share/pyunwind/pyunwind_gdb.py"""

# GDB runs a sourced file in the namespace that all scripts share, so this one defines nothing.
import os
import sys

if os.path.dirname(os.path.realpath(__file__)) not in sys.path:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

if os.path.isdir(os.path.join(os.path.dirname(os.path.realpath(__file__)), "pyunwind")):
    import pyunwind_gdb_commands

    pyunwind_gdb_commands.register_commands()
else:
    sys.stderr.write(
        "The rest of pyunwind is not beside this file.\n"
        "Load the one in share/pyunwind of a build or an install.\n"
    )
