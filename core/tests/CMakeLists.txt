find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(fake_target STATIC fake_memory.c fake_python.c harness.c collecting.c)
# The archive takes in the objects, so each test links only the parts that it uses.
target_link_libraries(fake_target PUBLIC pyunwind_objects "${CMOCKA_LIBRARY}")

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
if(NOT PYUNWIND_DIRECT_READER)
  list(FILTER tests EXCLUDE REGEX "/test_(sampler|preemption|exact_reads)\\.c$")
endif()
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE fake_target)
  string(REPLACE test_ core- label ${name})
  add_test(NAME ${label} COMMAND ${name})
  set_tests_properties(${label} PROPERTIES TIMEOUT 120)
endforeach()

# What links this can make each allocation fail in turn.
add_library(failing_allocations STATIC allocations.c exercises.c)
target_link_libraries(failing_allocations PUBLIC pyunwind_objects)
target_link_options(failing_allocations INTERFACE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
  LINKER:--wrap=pthread_create,--wrap=ZSTD_createCCtx,--wrap=ZSTD_createDCtx)
target_link_libraries(test_tachyon PRIVATE failing_allocations)
target_link_libraries(test_allocations PRIVATE failing_allocations)

# Programs that lit tests run on real interpreters, where a debugger would be too slow.
if(PYUNWIND_DIRECT_READER)
  foreach(program step replay starve interrupt)
    add_executable(${program} programs/${program}.c programs/tracee.c)
    target_link_libraries(${program} PRIVATE pyunwind_objects)
  endforeach()
  target_link_libraries(starve PRIVATE failing_allocations)
endif()

# Only tools/sanitize and tools/fuzz build these, with Clang.
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
