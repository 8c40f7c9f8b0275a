"""The ctypes binding to libpyunwind."""
