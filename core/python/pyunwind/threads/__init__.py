"""Joins the library's stacks to the debugger's threads and frames."""
