# Runs at install time. Users may be unable to write bytecode into the tree, and each run would then
# compile what it imports. A hash, unlike a time, still matches after the tree has been copied.
set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/pyunwind")
# The launcher may run under either. One that is missing or too old leaves nothing behind.
foreach(python python3 /usr/bin/python3)
  execute_process(
    COMMAND sh -c [[umask 022 && exec "$@"]] sh ${python} -IS -m compileall -fq -d share/pyunwind
            --invalidation-mode checked-hash "${folder}"
    OUTPUT_QUIET ERROR_QUIET)
endforeach()
