# CPack runs this before it packs.

# It has made the outermost folders itself, under the umask.
execute_process(COMMAND chmod -R go+rX "${CPACK_TEMPORARY_DIRECTORY}")

# Debian compiles for the Python that is installed, in postinst.
if(CPACK_GENERATOR STREQUAL DEB)
  execute_process(COMMAND find "${CPACK_TEMPORARY_DIRECTORY}" -name __pycache__ -prune
                          -exec rm -r {} +)
endif()
