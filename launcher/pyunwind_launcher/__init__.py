"""PREFIX/bin/pyunwind: the commands from a shell."""
