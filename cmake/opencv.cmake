# libmxnet_opencv.so, which the library loads when it first meets an image. It alone links OpenCV,
# and the libjpeg-turbo that OpenCV's own JPEG codec uses.
if(MXNET_OPENCV)
  find_path(OPENCV_INCLUDE opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4)
  find_path(JPEG_INCLUDE jpeglib.h)
  set(image_libraries)
  foreach(library opencv_imgcodecs opencv_imgproc opencv_core jpeg)
    find_library(${library}_LIBRARY ${library})
    list(APPEND image_libraries ${${library}_LIBRARY})
  endforeach()
endif()
if(NOT MXNET_OPENCV OR "${OPENCV_INCLUDE};${JPEG_INCLUDE};${image_libraries}" MATCHES NOTFOUND)
  message(STATUS "Building without OpenCV")
  return()
endif()

enable_language(CXX)
add_library(mxnet_opencv MODULE src/kernels/opencv/module/opencv.cc
                                src/kernels/opencv/module/jpeg.c)
target_include_directories(mxnet_opencv PRIVATE src)
target_include_directories(mxnet_opencv SYSTEM PRIVATE ${OPENCV_INCLUDE} ${JPEG_INCLUDE})
target_link_libraries(mxnet_opencv PRIVATE ${image_libraries})
target_link_options(mxnet_opencv PRIVATE LINKER:--no-undefined)
set_target_properties(mxnet_opencv PROPERTIES CXX_STANDARD 17 CXX_SCAN_FOR_MODULES OFF
                      C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)

add_dependencies(objects mxnet_opencv)
target_compile_definitions(dependencies INTERFACE MX_USE_OPENCV)
target_link_libraries(dependencies INTERFACE ${CMAKE_DL_LIBS})
list(APPEND libraries ${CMAKE_DL_LIBS})
list(APPEND CMAKE_BUILD_RPATH ${CMAKE_BINARY_DIR})
