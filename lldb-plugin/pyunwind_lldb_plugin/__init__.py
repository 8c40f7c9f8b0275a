"""All that is particular to LLDB."""
