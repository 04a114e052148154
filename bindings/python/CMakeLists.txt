find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

if(MXNET_GENERATED)
  set(wrapper ${MXNET_GENERATED}/gen/capi_python.c)
else()
  find_package(SWIG 4.2 REQUIRED)
  set(wrapper ${GEN}/capi_python.c)
  add_custom_command(
    OUTPUT ${wrapper}
    COMMAND ${SWIG_EXECUTABLE} -python -noproxy -Werror -I${CMAKE_CURRENT_SOURCE_DIR}/native
            -o ${wrapper} ${GEN}/capi.i
    DEPENDS ${GEN}/capi.i native/typemaps.i)
endif()
set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS -w)

Python_add_library(_capi MODULE USE_SABI 3.11 WITH_SOABI ${wrapper} native/array_handle.c
                   native/addresses.c native/convert.c native/exchange.c native/interrupt.c
                   native/numpy_call.c)
add_dependencies(_capi generate)
target_include_directories(_capi PRIVATE native)
target_include_directories(_capi SYSTEM PRIVATE ${DLPACK_INCLUDE})
target_link_libraries(_capi PRIVATE mxnet)
set_target_properties(_capi PROPERTIES C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY
                                       ${CMAKE_BINARY_DIR}/python/_mxnet)
