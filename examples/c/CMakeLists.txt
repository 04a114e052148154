# Builds the examples against an installed libmxnet:
#   cmake -S examples/c -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.16)
project(mxnet_examples LANGUAGES C)

option(LINK_ARCHIVE "Link libmxnet.a in place of libmxnet.so" OFF)
find_package(mxnet 1.9 REQUIRED)

foreach(example train predict)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE $<IF:$<BOOL:${LINK_ARCHIVE}>,mxnet::static,mxnet::mxnet> m)
endforeach()
