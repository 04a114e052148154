add_executable(test_concurrency tests/threads/test_concurrency.c)
target_include_directories(test_concurrency PRIVATE tests/c tests/faults)
target_link_libraries(test_concurrency PRIVATE mxnet_static)
set_target_properties(test_concurrency PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
if(CMAKE_C_FLAGS MATCHES "sanitize=thread")
  target_sources(test_concurrency PRIVATE tests/threads/plain_teams.c)
endif()
set(unjoined TSAN_OPTIONS=report_thread_leaks=0) # one case ends the process among its threads
add_test(NAME test_concurrency COMMAND test_concurrency)
set_tests_properties(test_concurrency PROPERTIES TIMEOUT 600 ENVIRONMENT
                     "MXNET_POISON_MEMORY=1;OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive;${unjoined}")
