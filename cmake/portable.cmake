# The target `portable` links this build's objects again, against the old C library that
# packaging/rules.mk puts at portable/sysroot. packaging/bundle.py then adds their dependencies.
set(portable ${CMAKE_BINARY_DIR}/portable)
set(linked ${portable}/linked)

# Gives `target` the place `file` under portable/, and the libraries that follow.
function(link_portably target file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${portable}/${folder}
                        RUNTIME_OUTPUT_DIRECTORY ${portable}/${folder})
  target_link_options(${target} PRIVATE --sysroot=${portable}/sysroot -s)
  # Before glibc 2.34 these were libraries of their own.
  target_link_libraries(${target} PRIVATE ${ARGN} pthread rt dl)
endfunction()

add_library(portable_mxnet SHARED $<TARGET_OBJECTS:objects>)
link_portably(portable_mxnet linked/lib/libmxnet.so dependencies)
target_link_options(portable_mxnet PRIVATE $<TARGET_PROPERTY:mxnet,LINK_OPTIONS>)
set_target_properties(portable_mxnet PROPERTIES LINK_DEPENDS ${exports})

add_library(portable_opencv MODULE $<TARGET_OBJECTS:mxnet_opencv>)
link_portably(portable_opencv linked/lib/libmxnet_opencv.so ${image_libraries})
target_link_options(portable_opencv PRIVATE LINKER:--no-undefined)
set_target_properties(portable_opencv PROPERTIES LINKER_LANGUAGE CXX)

add_executable(portable_command $<TARGET_OBJECTS:command>)
link_portably(portable_command linked/bin/mxnet mxnet_static)

add_library(portable_capi MODULE $<TARGET_OBJECTS:_capi>)
link_portably(portable_capi _capi.abi3.so portable_mxnet)
set_target_properties(portable_command portable_capi PROPERTIES LINKER_LANGUAGE C)

add_custom_command(
  OUTPUT ${portable}/linked.stamp
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:mxnet_static> ${linked}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_SOURCE_DIR}/src/include ${linked}/include
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${GEN}/mxnet ${linked}/include/mxnet
  COMMAND ${CMAKE_COMMAND} -E touch ${portable}/linked.stamp
  DEPENDS mxnet_static portable_mxnet portable_opencv portable_command portable_capi
  COMMENT "Gathering the portable libraries")
add_custom_target(portable DEPENDS ${portable}/linked.stamp)

# The package files name the bundled libraries, which lie beside libmxnet.a.
block()
  set(CMAKE_INSTALL_LIBDIR lib)
  list(TRANSFORM link_names PREPEND mxnet- REGEX "^(openblas|dnnl|jansson|gomp)$")
  set(link_folders "\${PACKAGE_PREFIX_DIR}/lib")
  set(link_flags " -Wl,-rpath,\${libdir}")
  write_package_files(${linked}/lib/cmake/mxnet ${linked}/lib/pkgconfig)
endblock()
