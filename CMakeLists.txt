cmake_minimum_required(VERSION 3.18)
project(pyunwind VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Python stacks and profiles in GDB and LLDB")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(PYUNWIND_DIRECT_READER "Read local Linux processes without the debugger" ${on_linux})
option(PYUNWIND_WERROR "Treat compiler warnings as errors" OFF)
option(PYUNWIND_TESTS "Build the tests" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${PYUNWIND_WERROR}>:-Werror>)

if(PYUNWIND_TESTS)
  enable_testing()
endif()

add_subdirectory(core)
if(PYUNWIND_TESTS)
  add_subdirectory(tests)
endif()

# The build tree mirrors the installed tree, so a debugger can load the plugin from either.
set(plugin_files)
function(add_plugin_file source name)
  set(copy "${PROJECT_BINARY_DIR}/share/pyunwind/${name}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${source}" COMMENT ""
                     COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${copy}")
  set(plugin_files ${plugin_files} "${copy}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE shared_python CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/core/python"
     core/python/pyunwind/*.py core/python/pyunwind/formats/flamegraph_page/*)
foreach(name IN LISTS shared_python)
  add_plugin_file("${PROJECT_SOURCE_DIR}/core/python/${name}" "${name}")
endforeach()
file(GLOB adapters CONFIGURE_DEPENDS gdb-plugin/*.py lldb-plugin/*.py)
foreach(source IN LISTS adapters)
  get_filename_component(name "${source}" NAME)
  add_plugin_file("${source}" "${name}")
endforeach()
add_custom_target(plugin ALL DEPENDS ${plugin_files})
