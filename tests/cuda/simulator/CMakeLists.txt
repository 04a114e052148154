# One library under the names of all those that it stands in for. It is built only on request.
cmake_path(GET CMAKE_C_COMPILER PARENT_PATH compilers)
find_program(HOST_CXX g++ HINTS ${compilers})
set(builtins ${CMAKE_CURRENT_SOURCE_DIR}/builtins.cuh)
file(SHA256 ${builtins} digest)
string(SUBSTRING ${digest} 0 7 digest)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtins})

file(GLOB parts CONFIGURE_DEPENDS *.c)
set(names libcuda.so.1 libnvrtc.so.${CUDA_MAJOR})
if(USE_CUBLAS)
  list(APPEND names libcublas.so.${CUDA_MAJOR})
else()
  list(FILTER parts EXCLUDE REGEX "/cublas[^/]*$")
endif()
if(USE_CUDNN)
  list(APPEND names libcudnn.so.9)
else()
  list(FILTER parts EXCLUDE REGEX "/cudnn[^/]*$")
endif()
if(USE_NCCL)
  list(APPEND names libnccl.so.2)
else()
  list(FILTER parts EXCLUDE REGEX "/nccl[^/]*$")
endif()
add_library(simulator MODULE EXCLUDE_FROM_ALL ${parts})
target_include_directories(simulator SYSTEM PRIVATE ${CUDA_INCLUDE}
                           $<$<BOOL:${USE_CUDNN}>:${CUDNN_INCLUDE}> $<$<BOOL:${USE_NCCL}>:${NCCL_INCLUDE}>)
target_link_libraries(simulator PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m rt)
target_link_options(simulator PRIVATE LINKER:-Bsymbolic)
target_compile_options(simulator PRIVATE -fcf-protection=none) # fibres leave the shadow stack
target_compile_definitions(
  simulator PRIVATE HOST_COMPILER="${HOST_CXX}" REAL_NVRTC="${NVRTC_LIBRARY}"
                    REAL_CUDNN="${CUDNN_LIBRARY}"
                    BUILTINS="${builtins}" BUILTINS_DIGEST=0x${digest})
foreach(name IN LISTS names)
  file(CREATE_LINK libsimulator.so ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
