"""pyunwind for GDB. Load it with: source PREFIX/share/pyunwind/pyunwind_gdb.py"""

# GDB runs a sourced file in the namespace that all scripts share, so this one defines nothing.
# It must load in any GDB, so it is also valid Python 2.7.
import os
import sys

if os.path.dirname(os.path.realpath(__file__)) not in sys.path:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

if os.path.isdir(os.path.join(os.path.dirname(os.path.realpath(__file__)), "pyunwind")):
    import pyunwind_gdb_plugin.requirements

    if pyunwind_gdb_plugin.requirements.shortfall():
        pyunwind_gdb_plugin.requirements.register_unavailable_commands()
    else:
        import pyunwind_gdb_plugin.registration

        pyunwind_gdb_plugin.registration.register_commands()
else:
    sys.stderr.write(
        "The rest of pyunwind is not beside this file.\n"
        "Load the one in share/pyunwind of a build or an install.\n"
    )
