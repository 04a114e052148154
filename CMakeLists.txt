cmake_minimum_required(VERSION 3.26)
project(libmxnet VERSION 1.9.1 LANGUAGES C) # the version of MXNet that it stands in for

option(MXNET_PYTHON "Build the Python binding" ON)
option(MXNET_BLAS "Use OpenBLAS if it is found" ON)
option(MXNET_ONEDNN "Use oneDNN 3 if it is found" ON)
option(MXNET_OPENCV "Read and transform images with OpenCV 4 if it is found" ON)
option(MXNET_CUDA "Support NVIDIA GPUs if the CUDA toolkit is found" ON)
option(MXNET_MPI "Train across processes if an MPI with the standard ABI is found" ON)
option(MXNET_WERROR "Treat warnings as errors" OFF)
option(MXNET_SANITIZE "Build with ASan and UBSan" OFF)
option(MXNET_STATIC "Link programs fully statically; only OpenBLAS is used" OFF)
set(MXNET_GENERATED "" CACHE PATH "Sources generated elsewhere, so that PyYAML and SWIG are not needed")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MXNET_WERROR})

add_compile_definitions(_GNU_SOURCE)
# The generated calls list each parameter's default and then override some.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wno-override-init>")
# None of these changes how NaN, infinity or rounding behave, except that a * b + c may be fused.
add_compile_options(-fno-math-errno -fno-trapping-math -ffp-contract=fast
                    -fno-semantic-interposition)
if(MXNET_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g -fno-omit-frame-pointer")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=address,undefined)
endif()
if(MXNET_STATIC)
  set(MXNET_PYTHON OFF)
  set(MXNET_ONEDNN OFF)
  set(MXNET_OPENCV OFF)
  set(MXNET_CUDA OFF)
  set(MXNET_MPI OFF)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_link_options(-static)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_path(JANSSON_INCLUDE jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(DLPACK_INCLUDE dlpack/dlpack.h REQUIRED) # version 1

# The generator. It leaves a file untouched if its text is the same.
set(GEN ${CMAKE_BINARY_DIR}/gen)
file(GLOB families CONFIGURE_DEPENDS spec/ops/*.yaml)
file(GLOB generator CONFIGURE_DEPENDS gen/*.py)
set(generated ${GEN}/op_table.c ${GEN}/mxnet/c_binding_api.h ${GEN}/iterators.h ${GEN}/iterators.c)
foreach(family IN LISTS families)
  cmake_path(GET family STEM name)
  list(APPEND generated ${GEN}/ops/${name}.h ${GEN}/ops/${name}.c ${GEN}/ops/${name}_loops.c)
endforeach()
set(generate Python::Interpreter -m gen spec)
if(MXNET_GENERATED)
  set(generate ${CMAKE_COMMAND} -E copy_directory_if_different ${MXNET_GENERATED})
endif()
add_custom_command(
  OUTPUT ${GEN}/stamp
  BYPRODUCTS ${generated} ${GEN}/capi.i
  COMMAND ${generate} ${CMAKE_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch ${GEN}/stamp
  DEPENDS ${families} ${generator} spec/api.yaml spec/iterators.yaml
  WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
  COMMENT "Generating from spec/")
add_custom_target(generate DEPENDS ${GEN}/stamp)
# Integers in a map wrap around.
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS
                            "-fwrapv;-Wno-unused;-Wno-unused-parameter;-Wno-bool-compare;-Wno-tautological-compare")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(array/cuda|kernels/(blas|onednn|cuda|cublas|cudnn|opencv/module)|kvstore/(mpi|nccl)|tool)/")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/kernels/simd/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(src/kernels/simd/avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mfma")
else()
  list(FILTER sources EXCLUDE REGEX "/simd/avx")
endif()
add_library(objects OBJECT ${sources} ${generated})
add_dependencies(objects generate)
add_library(dependencies INTERFACE)
target_include_directories(dependencies INTERFACE src src/include ${GEN})
target_include_directories(dependencies SYSTEM INTERFACE ${JANSSON_INCLUDE})
target_link_libraries(objects PRIVATE dependencies)
set(libraries ${JANSSON_LIBRARY}) # what a user of the installed libmxnet.a must link too

# Adds the kernels in src/kernels/<folder> if their library and header are there.
function(optional_kernels folder library header)
  string(TOUPPER ${folder} NAME)
  find_library(${NAME}_LIBRARY ${library})
  find_path(${NAME}_INCLUDE ${header} PATH_SUFFIXES ${library})
  if(MXNET_${NAME} AND ${NAME}_LIBRARY AND ${NAME}_INCLUDE)
    file(GLOB kernels CONFIGURE_DEPENDS src/kernels/${folder}/*.c)
    target_sources(objects PRIVATE ${kernels})
    target_compile_definitions(dependencies INTERFACE MX_USE_${NAME})
    target_include_directories(dependencies SYSTEM INTERFACE ${${NAME}_INCLUDE})
    target_link_libraries(dependencies INTERFACE ${${NAME}_LIBRARY})
    set(libraries ${libraries} ${${NAME}_LIBRARY} PARENT_SCOPE)
  else()
    message(STATUS "Building without ${library}")
  endif()
endfunction()
optional_kernels(blas openblas cblas.h)
# OpenBLAS may lack LAPACK, and a static one's needs a Fortran runtime.
if(MXNET_BLAS AND BLAS_LIBRARY AND BLAS_INCLUDE AND NOT MXNET_STATIC)
  include(CheckLibraryExists)
  check_library_exists(${BLAS_LIBRARY} dsyevd_ "" BLAS_HAS_LAPACK)
  if(BLAS_HAS_LAPACK)
    set_property(SOURCE src/kernels/blas/lapack.c src/api/runtime.c APPEND
                 PROPERTY COMPILE_DEFINITIONS MX_USE_LAPACK)
  endif()
endif()
optional_kernels(onednn dnnl oneapi/dnnl/dnnl_version_hash.h) # only version 3 has this header
include(cmake/opencv.cmake)
if(MXNET_CUDA)
  include(cmake/cuda.cmake)
endif()
include(cmake/mpi.cmake)
# After the others, whose headers its folder may hold in other versions.
target_include_directories(dependencies SYSTEM INTERFACE ${DLPACK_INCLUDE})
# These come last, since the archives of the libraries above need them too.
target_link_libraries(dependencies INTERFACE OpenMP::OpenMP_C Threads::Threads ${JANSSON_LIBRARY} m
                                            ${CMAKE_DL_LIBS})

add_library(mxnet_static STATIC $<TARGET_OBJECTS:objects>)
target_link_libraries(mxnet_static PUBLIC dependencies)
set_target_properties(mxnet_static PROPERTIES OUTPUT_NAME mxnet)

file(GLOB command_sources CONFIGURE_DEPENDS src/tool/*.c)
add_executable(command ${command_sources})
target_link_libraries(command PRIVATE mxnet_static)
target_compile_definitions(command PRIVATE MX_VERSION_TEXT="${PROJECT_VERSION}")
set_target_properties(command PROPERTIES OUTPUT_NAME mxnet)

if(MXNET_STATIC)
  target_link_options(command PRIVATE $<$<CONFIG:Release>:-s>)
  install(TARGETS command)
else()
  set_target_properties(command PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
  add_library(mxnet SHARED $<TARGET_OBJECTS:objects>)
  target_link_libraries(mxnet PRIVATE dependencies)
  target_include_directories(mxnet INTERFACE src/include ${GEN})
  set(exports ${CMAKE_SOURCE_DIR}/src/api/exports.map)
  target_link_options(mxnet PRIVATE LINKER:--version-script=${exports},--no-undefined,-Bsymbolic)
  set_target_properties(mxnet PROPERTIES LINK_DEPENDS ${exports})
  include(cmake/install.cmake)
endif()

if(MXNET_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(TARGET _capi AND TARGET mxnet_opencv)
  include(cmake/portable.cmake)
endif()

enable_testing()
file(GLOB tests CONFIGURE_DEPENDS tests/c/test_*.c)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  add_executable(${name} ${test})
  target_link_libraries(${name} PRIVATE mxnet_static)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  set(command ${name})
  if(name STREQUAL test_distributed AND USE_MPI)
    find_program(MPIEXEC mpiexec HINTS ${MPI_FOLDER}/../bin REQUIRED)
    set(command ${MPIEXEC} -n 3 $<TARGET_FILE:${name}>)
  elseif(name STREQUAL test_distributed)
    list(APPEND command without-mpi)
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT MXNET_POISON_MEMORY=1 TIMEOUT 600)
endforeach()
foreach(set baseline avx2) # test_kernels itself has the widest that the processor offers
  add_test(NAME test_kernels_${set} COMMAND test_kernels)
  set_tests_properties(test_kernels_${set} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "MXNET_POISON_MEMORY=1;MXNET_CPU_ISA=${set}")
endforeach()
# Their threads spin, and so would hold up each other's.
set_tests_properties(test_kernels test_kernels_baseline test_kernels_avx2 PROPERTIES RUN_SERIAL ON)

# The examples see only the public headers. One trains, and the other classifies a point on ring 1.
if(TARGET mxnet)
  foreach(example train predict)
    add_executable(example_${example} examples/c/${example}.c)
    target_link_libraries(example_${example} PRIVATE mxnet m)
    set_target_properties(example_${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  endforeach()
  add_test(NAME example_train COMMAND example_train tests/rings)
  add_test(NAME example_predict
           COMMAND example_predict tests/rings-symbol.json tests/rings-0020.params 0.5 -1.9)
  set_tests_properties(example_train PROPERTIES FIXTURES_SETUP rings)
  set_tests_properties(example_predict PROPERTIES FIXTURES_REQUIRED rings
                       PASS_REGULAR_EXPRESSION "^class 1, with a score of (0\\.9|1\\.0)"
                       FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
endif()
file(GLOB suites CONFIGURE_DEPENDS tests/*/suite.cmake)
foreach(suite IN LISTS suites)
  include(${suite})
endforeach()
if(USE_CUDA)
  add_subdirectory(tests/cuda/simulator simulator)
  add_executable(compile_maps EXCLUDE_FROM_ALL tests/cuda/compile_maps.c)
  target_link_libraries(compile_maps PRIVATE mxnet_static)
  set_target_properties(compile_maps PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()
