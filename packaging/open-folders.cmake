# CPack runs this before it packs. It has made the outermost folders itself, under the umask.
execute_process(COMMAND chmod -R go+rX "${CPACK_TEMPORARY_DIRECTORY}")
