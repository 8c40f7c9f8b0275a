# libpyunwind-shell, with which the launcher needs no debugger. It is private to the launcher.

find_path(ELF_INCLUDE_DIR gelf.h)
find_path(DW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(ELF_LIBRARY elf)
find_library(DW_LIBRARY dw)
if(NOT ELF_INCLUDE_DIR OR NOT DW_INCLUDE_DIR OR NOT ELF_LIBRARY OR NOT DW_LIBRARY)
  message(WARNING "libelf and libdw were not found, so `pyunwind` will need GDB or LLDB. "
                  "Install libdw-dev or elfutils-devel, or set PYUNWIND_SHELL=OFF.")
  return()
endif()

include(CheckLibraryExists)
check_library_exists("${DW_LIBRARY}" dwfl_frame_reg "" DW_READS_REGISTERS)
if(NOT DW_READS_REGISTERS)
  message(WARNING "libdw is older than 0.188, so `pyunwind` will need GDB or LLDB. "
                  "Install a newer elfutils, or set PYUNWIND_SHELL=OFF.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
set(base "${PROJECT_SOURCE_DIR}/core/src/base")

# Tests link these objects, to reach what the shared library hides.
add_library(pyunwind_shell_objects OBJECT ${sources})
target_include_directories(pyunwind_shell_objects PUBLIC src ../core/include ../core/src)
target_include_directories(pyunwind_shell_objects SYSTEM PUBLIC
                           "${ELF_INCLUDE_DIR}" "${DW_INCLUDE_DIR}")
target_compile_definitions(pyunwind_shell_objects PUBLIC _GNU_SOURCE=)
target_link_libraries(pyunwind_shell_objects PUBLIC "${DW_LIBRARY}" "${ELF_LIBRARY}")

# libpyunwind does not export its helpers, so this library has copies.
add_library(pyunwind-shell MODULE "${base}/array.c" "${base}/clock.c" "${base}/error.c"
                                  "${base}/map.c" "${base}/utf8.c")
target_sources(pyunwind-shell PRIVATE ../core/src/target/os_thread_linux.c
                                      ../core/src/target/thread_files.c)
find_package(Threads REQUIRED)
target_link_libraries(pyunwind-shell PRIVATE pyunwind_shell_objects Threads::Threads)
if(NOT PYUNWIND_SANITIZE) # whose runtime is in the program, not in a library
  target_link_options(pyunwind-shell PRIVATE "LINKER:--no-undefined")
endif()
set_target_properties(pyunwind-shell PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/pyunwind")
