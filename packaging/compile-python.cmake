# Runs at install time. Users may be unable to write bytecode into the tree, and each run would then
# compile what it imports. A hash, unlike a time, still matches after the tree has been copied.
set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/pyunwind")
execute_process(
  COMMAND sh -c [[umask 022 && exec "$@"]] sh python3 -IS -m compileall -fq -d share/pyunwind
          --invalidation-mode checked-hash "${folder}"
  RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(STATUS "python3 did not compile ${folder}, so pyunwind may start slowly")
endif()
