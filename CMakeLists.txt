cmake_minimum_required(VERSION 3.18)
project(pyunwind VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Python stacks and profiles in GDB and LLDB")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(PYUNWIND_DIRECT_READER "Read local Linux processes without the debugger" ${on_linux})
option(PYUNWIND_SHELL "Let the launcher work without a debugger; needs libelf and libdw" ON)
option(PYUNWIND_WERROR "Treat compiler warnings as errors" OFF)
option(PYUNWIND_TESTS "Build the tests" OFF)
set(PYUNWIND_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${PYUNWIND_WERROR}>:-Werror>)
if(PYUNWIND_SANITIZE)
  add_compile_options(-fsanitize=${PYUNWIND_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PYUNWIND_SANITIZE})
  add_compile_definitions(PYU_SANITIZED)
endif()

if(PYUNWIND_TESTS)
  enable_testing()
endif()

if(PYUNWIND_SHELL AND PYUNWIND_DIRECT_READER)
  add_subdirectory(launcher)
endif()
add_subdirectory(core)
if(PYUNWIND_TESTS AND NOT PYUNWIND_SANITIZE) # a debugger cannot load a sanitized library
  add_subdirectory(tests)
endif()

add_subdirectory(packaging)
