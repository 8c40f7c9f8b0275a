# Only the library's own branches guide the fuzzers.
if(PYUNWIND_SANITIZE MATCHES fuzzer)
  add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()

set(exercises discovery stacks lines values objects tasks steps waits)
list(TRANSFORM exercises APPEND .c OUTPUT_VARIABLE exercise_sources)
add_library(fuzz_support STATIC checks.c exercise.c image.c ${exercise_sources})
target_link_libraries(fuzz_support PUBLIC pyunwind_objects)

add_executable(record record.c ../programs/tracee.c)
target_link_libraries(record PRIVATE fuzz_support)

add_library(image_mutator OBJECT mutator.c)
target_link_libraries(image_mutator PRIVATE fuzz_support)
foreach(name IN LISTS exercises)
  add_executable(fuzz_${name} on_image.c $<TARGET_OBJECTS:image_mutator>)
  target_compile_definitions(fuzz_${name} PRIVATE EXERCISE=exercise_${name})
endforeach()
add_executable(fuzz_profile profile.c)

set(file_readers profile)
if(TARGET pyunwind_shell_objects)
  add_executable(fuzz_core core.c)
  target_link_libraries(fuzz_core PRIVATE pyunwind_shell_objects)
  list(APPEND file_readers core)
endif()

add_custom_target(fuzzers DEPENDS record)
foreach(name IN LISTS exercises file_readers)
  add_dependencies(fuzzers fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
