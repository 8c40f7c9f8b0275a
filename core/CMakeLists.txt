find_package(Threads REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
if(NOT ZSTD_INCLUDE_DIR OR NOT ZSTD_LIBRARY)
  message(FATAL_ERROR "libzstd and its headers were not found. Install libzstd-dev or libzstd-devel.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
# A file named *_linux.c has a stand-in named *_none.c, for other systems.
if(NOT on_linux)
  list(FILTER sources EXCLUDE REGEX "_linux\\.c$")
elseif(PYUNWIND_DIRECT_READER)
  list(FILTER sources EXCLUDE REGEX "_none\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "(_none|/process_linux)\\.c$")
  list(APPEND sources src/target/process_none.c)
endif()

# The unit tests link these objects, to reach what the shared library hides.
add_library(pyunwind_objects OBJECT ${sources})
target_include_directories(pyunwind_objects PUBLIC include src)
target_include_directories(pyunwind_objects SYSTEM PUBLIC "${ZSTD_INCLUDE_DIR}")
target_compile_definitions(pyunwind_objects PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(pyunwind_objects PUBLIC Threads::Threads m "${ZSTD_LIBRARY}")

add_library(pyunwind SHARED)
target_link_libraries(pyunwind PRIVATE pyunwind_objects)
set_target_properties(pyunwind PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
if(NOT APPLE)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/pyunwind.map")
  target_link_options(pyunwind PRIVATE "LINKER:--version-script=${exports}")
  set_property(TARGET pyunwind APPEND PROPERTY LINK_DEPENDS "${exports}")
endif()

if(PYUNWIND_TESTS)
  add_subdirectory(tests)
endif()
