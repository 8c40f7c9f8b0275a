"""What the GDB and LLDB adapters share: the commands, and the binding to libpyunwind."""

VERSION = "0.1.0"  # a test compares it with the one in CMakeLists.txt
