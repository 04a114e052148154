# CUDA support. The build needs only the toolkit's headers: the driver and the libraries are loaded
# at first use, and NVRTC compiles the kernels then, from text that is embedded here.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC)
  file(REAL_PATH ${NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH toolkit)
  cmake_path(GET toolkit PARENT_PATH toolkit)
endif()
set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_PATH} ${toolkit} /usr/local/cuda)
find_path(CUDA_INCLUDE nvrtc.h HINTS ${roots} PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH)
find_library(NVRTC_LIBRARY nvrtc HINTS ${roots} PATH_SUFFIXES lib64 lib NO_CMAKE_FIND_ROOT_PATH)
if(CUDA_INCLUDE AND NVRTC_LIBRARY)
  file(STRINGS ${CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION ")
  string(REGEX REPLACE ".* ([0-9]+)[0-9][0-9][0-9]$" "\\1" CUDA_MAJOR "${version}")
endif()
if(NOT CUDA_MAJOR GREATER_EQUAL 13)
  message(STATUS "Building without CUDA, which needs the toolkit of version 13")
  return()
endif()

set(USE_CUDA ON)
cmake_path(GET NVRTC_LIBRARY PARENT_PATH CUDA_FOLDER)
file(GLOB kernels CONFIGURE_DEPENDS src/kernels/cuda/*.cu)
add_custom_command(
  OUTPUT ${GEN}/cuda_sources.c
  COMMAND Python::Interpreter -m gen.embed ${CMAKE_SOURCE_DIR}/src ${GEN}/cuda_sources.c
  DEPENDS ${kernels} gen/embed.py ${GEN}/stamp
  DEPFILE ${GEN}/cuda_sources.d
  WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
  COMMENT "Embedding the CUDA kernels")
file(GLOB launchers CONFIGURE_DEPENDS src/array/cuda/*.c src/kernels/cuda/*.c)
target_sources(objects PRIVATE ${launchers} ${GEN}/cuda_sources.c)
target_compile_definitions(dependencies INTERFACE MX_USE_CUDA)
target_compile_definitions(objects PRIVATE MX_CUDA_MAJOR=${CUDA_MAJOR}
                                           MX_CUDA_FOLDER="${CUDA_FOLDER}"
                                           MX_CUDA_INCLUDE="${CUDA_INCLUDE}")
target_include_directories(dependencies SYSTEM INTERFACE ${CUDA_INCLUDE})

# Adds the kernels in src/kernels/<name> if the header is there, beside the toolkit's or elsewhere.
function(optional_cuda_kernels name header)
  string(TOUPPER ${name} NAME)
  find_path(${NAME}_INCLUDE ${header} HINTS ${CUDA_INCLUDE} $ENV{${NAME}_ROOT} ${${NAME}_ROOT}
            PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT MXNET_${NAME} OR NOT ${NAME}_INCLUDE)
    message(STATUS "Building without ${name}")
    return()
  endif()
  find_library(${NAME}_LIBRARY NAMES ${name} ${ARGN} HINTS ${CUDA_FOLDER} ${${NAME}_INCLUDE}/../lib
               NO_CMAKE_FIND_ROOT_PATH)
  cmake_path(GET ${NAME}_LIBRARY PARENT_PATH folder)
  file(GLOB kernels CONFIGURE_DEPENDS src/kernels/${name}/*.c)
  target_sources(objects PRIVATE ${kernels})
  set_source_files_properties(${kernels} PROPERTIES COMPILE_DEFINITIONS
                                                    MX_${NAME}_FOLDER="${folder}")
  target_compile_definitions(dependencies INTERFACE MX_USE_${NAME})
  target_include_directories(dependencies SYSTEM INTERFACE ${${NAME}_INCLUDE})
  set(USE_${NAME} ON PARENT_SCOPE)
endfunction()
option(MXNET_CUBLAS "Multiply matrices with cuBLAS if it is found" ON)
option(MXNET_CUDNN "Use cuDNN 9 if it is found" ON)
optional_cuda_kernels(cublas cublas_v2.h libcublas.so.${CUDA_MAJOR})
optional_cuda_kernels(cudnn cudnn_graph.h libcudnn.so.9) # only version 9 has this header

option(MXNET_NCCL "Sum gradients over GPUs with NCCL 2 if it is found" ON)
find_path(NCCL_INCLUDE nccl.h HINTS ${CUDA_INCLUDE} $ENV{NCCL_ROOT} ${NCCL_ROOT}
          PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH)
if(MXNET_NCCL AND NCCL_INCLUDE)
  set(USE_NCCL ON)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${CUDA_FOLDER} ${NCCL_INCLUDE}/../lib
               NO_CMAKE_FIND_ROOT_PATH)
  cmake_path(GET NCCL_LIBRARY PARENT_PATH folder)
  target_sources(objects PRIVATE src/kvstore/nccl/nccl.c)
  set_property(SOURCE src/kvstore/nccl/nccl.c src/kvstore/no_nccl.c src/api/runtime.c APPEND
               PROPERTY COMPILE_DEFINITIONS MX_USE_NCCL MX_NCCL_FOLDER="${folder}")
  target_include_directories(dependencies SYSTEM INTERFACE ${NCCL_INCLUDE})
else()
  message(STATUS "Building without NCCL")
endif()
