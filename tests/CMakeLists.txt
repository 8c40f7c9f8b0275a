set(PYUNWIND_LLVM "/usr/lib/llvm-19" CACHE PATH "The LLVM that holds lit, FileCheck and LLDB")
option(PYUNWIND_REQUIRE_MATRIX "Fail, not skip, where an interpreter or debugger is missing" OFF)
option(PYUNWIND_SMALL_MATRIX "Test on the oldest, newest and system Python alone" OFF)
find_program(PYUNWIND_PYTHON python3 HINTS /usr/bin REQUIRED)

set(environments "$ENV{HOME}/.cache/pyunwind/envs")
if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(environments "$ENV{XDG_CACHE_HOME}/pyunwind/envs")
endif()
set(environment_list "${PROJECT_SOURCE_DIR}/tools/environments.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${environment_list}")

# Sets `result` to the interpreters of the environments whose group matches `groups`.
function(find_pythons result groups)
  file(STRINGS "${environment_list}" rows REGEX "^[^# ]+ +(${groups}) ")
  list(TRANSFORM rows REPLACE "^([^ ]+) .*" "${environments}/\\1/bin/python")
  set(${result} ${rows} PARENT_SCOPE)
endfunction()

# Adds a test that CTest lists as not run if a file that it NEEDS is missing.
function(add_test_if_present name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "NEEDS;COMMAND")
  add_test(NAME ${name} COMMAND ${test_COMMAND} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 3000 ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/share/pyunwind;PYTHONDONTWRITEBYTECODE=1")
  foreach(file IN LISTS test_NEEDS)
    if(NOT EXISTS "${file}" AND NOT PYUNWIND_REQUIRE_MATRIX)
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endfunction()

set(unittest -m unittest discover -s core/tests/python)
find_pythons(supported supported)
list(GET supported 0 oldest)
add_test_if_present(shared-python COMMAND "${PYUNWIND_PYTHON}" ${unittest})
add_test_if_present(shared-python-oldest NEEDS ${oldest} COMMAND ${oldest} ${unittest})
list(GET supported -1 newest)
add_test_if_present(tachyon-against-cpython NEEDS ${newest}
                    COMMAND ${newest} core/tests/python/against_cpython.py)

find_program(PYUNWIND_CHROMIUM NAMES chromium-headless-shell chromium google-chrome)
add_test_if_present(browser NEEDS "${PYUNWIND_CHROMIUM}" COMMAND
  "${PYUNWIND_PYTHON}" -m unittest discover -s tests/browser)
set(module_folders "${PROJECT_BINARY_DIR}/share/pyunwind:core/tests/python:tests/lit")
set_property(TEST browser APPEND PROPERTY ENVIRONMENT
             "PYTHONPATH=${module_folders}" "PYUNWIND_CHROMIUM=${PYUNWIND_CHROMIUM}")

find_pythons(releases "supported|first")
if(PYUNWIND_SMALL_MATRIX)
  set(releases ${oldest} ${newest})
endif()
add_test_if_present(layout-tables NEEDS ${releases}
                    COMMAND tools/generate-layouts --check ${releases})

# A build as on a system without the direct reader. tests/lit/environments/portable.py loads it.
include(ExternalProject)
ExternalProject_Add(portable
  SOURCE_DIR "${PROJECT_SOURCE_DIR}" BINARY_DIR "${PROJECT_BINARY_DIR}/portable"
  CMAKE_ARGS -DPYUNWIND_DIRECT_READER=OFF "-DPYUNWIND_WERROR=${PYUNWIND_WERROR}"
             "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
  BUILD_ALWAYS ON INSTALL_COMMAND "")

add_test_if_present(lit COMMAND
  "${PYUNWIND_PYTHON}" "${PYUNWIND_LLVM}/build/utils/lit/lit.py" tests/lit
  --verbose --show-unsupported --param "build=${PROJECT_BINARY_DIR}"
  --param "llvm_tools=${PYUNWIND_LLVM}/bin"
  --param "require_matrix=$<BOOL:${PYUNWIND_REQUIRE_MATRIX}>"
  --param "small_matrix=$<BOOL:${PYUNWIND_SMALL_MATRIX}>")
