# A shared libpython in a C program of another name.
# PYTHONS: oldest 3.14
# NEEDS: 3.12 3.13
from harness.builds import assert_readable, copy_as, libpython, shipped
from harness.target import compile_c

library = libpython()
flags = ["-DLINKED", "-no-pie", library, f"-Wl,-rpath,{library.parent}"]
with shipped(compile_c("host.c", *flags, output="editor")) as target:
    assert_readable(target, "the symbol")

# Loaded under another name, mapped twice more, and after another version that never starts.
engine = copy_as(library, "engine.so")
host = compile_c("host.c", "-ldl")
decoy = libpython("3.13")
with shipped(host, HOST_LIBRARY=engine, HOST_MAPPED=engine, HOST_DECOY=decoy) as target:
    assert_readable(target)

# After a copy of itself that never starts.
with shipped(host, HOST_LIBRARY=engine, HOST_DECOY=library) as target:
    assert_readable(target)

# Replaced by another version after it was loaded.
with shipped(host, HOST_LIBRARY=engine) as target:
    copy_as(libpython("3.12"), "upgrade.so").replace(engine)
    assert_readable(target)
