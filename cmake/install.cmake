# What `cmake --install` copies. The package files find everything from their own place, so the
# installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(mxnet command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mxnet mxnet_static command)
if(TARGET mxnet_opencv) # it is looked for in the run path of whatever holds the library's code
  set_target_properties(mxnet_opencv PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_target_properties(mxnet PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(command PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  install(TARGETS mxnet_opencv DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY src/include/ ${GEN}/mxnet TYPE INCLUDE)

# Other libraries go by name. The folders that this build found them in are only searched first.
foreach(library IN LISTS libraries)
  cmake_path(GET library STEM name)
  cmake_path(GET library PARENT_PATH folder)
  string(REGEX REPLACE "^lib" "" name ${name})
  list(APPEND link_names ${name})
  list(APPEND link_folders ${folder})
endforeach()
list(APPEND link_names ${OpenMP_C_LIB_NAMES} m)
list(REMOVE_DUPLICATES link_folders)
list(REMOVE_ITEM link_folders /usr/lib /usr/lib64 /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})

# Writes the CMake package into `cmake` and the pkg-config file into `pkgconfig`. They link
# libmxnet.a with the caller's link_names, which CMake finds by link_folders and pkg-config by
# link_flags.
function(write_package_files cmake pkgconfig)
  configure_package_config_file(
    cmake/mxnet-config.cmake.in ${cmake}/mxnet-config.cmake
    INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/mxnet
    PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
  write_basic_package_version_file(${cmake}/mxnet-config-version.cmake
                                   COMPATIBILITY SameMajorVersion)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
             OUTPUT_VARIABLE includedir_from_libdir)
  foreach(name IN LISTS link_names)
    string(APPEND link_flags " -l${name}")
  endforeach()
  configure_file(cmake/mxnet.pc.in ${pkgconfig}/mxnet.pc @ONLY)
endfunction()

foreach(folder IN LISTS link_folders)
  string(APPEND link_flags " -L${folder} -Wl,-rpath,${folder}")
endforeach()
set(package ${CMAKE_BINARY_DIR}/package)
write_package_files(${package} ${package})
install(FILES ${package}/mxnet-config.cmake ${package}/mxnet-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/mxnet)
install(FILES ${package}/mxnet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
