# The linker sends the library's allocations and writes to the tests, which fail each in turn. A
# static link would send those of the OpenMP runtime too, which ends the process.
function(add_fault_test name)
  add_executable(${name} tests/faults/${name}.c)
  target_include_directories(${name} PRIVATE tests/c)
  target_link_libraries(${name} PRIVATE mxnet_static)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_test(NAME ${name} COMMAND ${name})
  # ASan's short traces and small quarantine are for speed; a run by hand gives the whole trace.
  set(environment MXNET_POISON_MEMORY=1 OMP_NUM_THREADS=1
                  ASAN_OPTIONS=malloc_context_size=1:quarantine_size_mb=8)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

if(NOT MXNET_STATIC)
  set(allocators malloc calloc realloc posix_memalign strdup vasprintf realpath fopen fdopen fmemopen
                 fopencookie)
  add_fault_test(test_failed_allocations ${allocators})
  add_fault_test(test_failed_operators ${allocators})
  add_fault_test(test_failed_writes openat fdopen fsync linkat renameat)
endif()
