"""What the GDB and LLDB adapters share: the commands, and the binding to libpyunwind."""
