// Loads libmxnet_opencv.so at first use. OpenCV's codecs bring some forty libraries with them,
// which a program that reads no image should not wait for.
#pragma once

#include "kernels/opencv/module/module.h"

// The module, or NULL with an error. On success a fork waits until mx_opencv_leave, so that a child
// never inherits one of OpenCV's locks. Calls do not nest, and mx_lock is not taken between them.
const mx_opencv_module *mx_opencv_enter(void);
void mx_opencv_leave(void);
