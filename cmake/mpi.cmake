# Distributed training. The build needs only the header of MPI's standard ABI: the library is
# loaded at first use.
find_path(MPI_INCLUDE mpi_abi.h)
find_library(MPI_LIBRARY mpi_abi)
if(NOT MXNET_MPI OR NOT MPI_INCLUDE OR NOT MPI_LIBRARY)
  message(STATUS "Building without MPI, which needs the standard ABI (mpi_abi.h)")
  return()
endif()
set(USE_MPI ON)
cmake_path(GET MPI_LIBRARY PARENT_PATH MPI_FOLDER)
file(GLOB transport CONFIGURE_DEPENDS src/kvstore/mpi/*.c)
target_sources(objects PRIVATE ${transport})
set_source_files_properties(${transport} PROPERTIES COMPILE_DEFINITIONS
                            "MX_MPI_FOLDER=\"${MPI_FOLDER}\"")
set_property(SOURCE src/kvstore/no_mpi.c src/api/runtime.c APPEND
             PROPERTY COMPILE_DEFINITIONS MX_USE_MPI)
target_include_directories(dependencies SYSTEM INTERFACE ${MPI_INCLUDE})
