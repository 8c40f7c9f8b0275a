"""Runs the target under the debugger while the library samples it."""
