// OpenCV's C++ interface as C functions. No exception leaves this file.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "kernels/opencv/module/jpeg.h"
#include "kernels/opencv/module/module.h"

namespace {

template <typename Work> const char *guarded(Work work) noexcept {
  static thread_local char message[512];
  try {
    work();
    return nullptr;
  } catch (const cv::Exception &error) {
    std::snprintf(message, sizeof message, "OpenCV's %s refuses: %s", error.func.c_str(),
                  error.err.c_str());
  } catch (const std::exception &error) {
    std::snprintf(message, sizeof message, "%s", error.what());
  } catch (...) {
    return "OpenCV failed without a reason";
  }
  return message;
}

int depth_of(mx_dtype dtype) {
  switch (dtype) {
  case MX_UINT8:
    return CV_8U;
  case MX_INT8:
    return CV_8S;
  case MX_INT32:
    return CV_32S;
  case MX_FLOAT32:
    return CV_32F;
  default:
    return CV_64F;
  }
}

// As an output, a const Mat is never reallocated: a wrong size or type is an exception.
cv::Mat view(const mx_image *image) {
  return {image->height, image->width, CV_MAKETYPE(depth_of(image->dtype), image->channels),
          image->data, image->stride};
}

cv::Scalar color_of(const mx_border *border) {
  return {border->values[0], border->values[1], border->values[2], border->values[3]};
}

// Copies, and exchanges red and blue if asked to and there are such channels.
void copy_swapping(const cv::Mat &from, cv::OutputArray to, bool swap) {
  if (swap && from.channels() >= 3)
    cv::cvtColor(from, to, from.channels() == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  else
    from.copyTo(to);
}

cv::Mat decode_any(const void *bytes, size_t size, const mx_decoding *how) {
  int flags = how->channels == 1 ? cv::IMREAD_GRAYSCALE : cv::IMREAD_COLOR;
  if (!how->upright)
    flags |= cv::IMREAD_IGNORE_ORIENTATION;
  cv::Mat decoded;
  try {
    decoded = cv::imdecode(cv::_InputArray(static_cast<const uchar *>(bytes), int(size)),
                           how->channels ? flags : cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception &error) {
    if (error.func != "validateInputImageSize")
      throw;
    throw std::runtime_error("it declares a size past the limit of 2^20 a side and 2^30 pixels");
  }
  if (decoded.empty())
    throw std::runtime_error("the data is truncated, corrupt or in no known image format");
  if (decoded.depth() != CV_8U)
    decoded.convertTo(decoded, CV_32F);
  return decoded;
}

void start() {
  guarded([] { cv::setNumThreads(0); });
}

const char *decode(const void *bytes, size_t size, const mx_decoding *how, mx_image_maker maker,
                   mx_image *image, mx_region *held) {
  if (mx_is_jpeg(bytes, size)) {
    bool only_checked = false;
    const char *failure = mx_jpeg_decode(bytes, size, how, maker, image, held, &only_checked);
    if (failure || !only_checked)
      return failure;
  }
  return guarded([&] {
    const cv::Mat decoded = decode_any(bytes, size, how);
    if (!maker.make(maker.buffer, decoded.rows, decoded.cols, decoded.channels(),
                    decoded.depth() == CV_8U ? MX_UINT8 : MX_FLOAT32, image))
      throw std::runtime_error("");
    *held = {0, 0, decoded.cols, decoded.rows};
    const cv::Mat to = view(image);
    copy_swapping(decoded, to, !how->bgr);
  });
}

std::vector<int> encoder_settings(const mx_encoding *how) {
  if (how->quality == -1)
    return {};
  const std::string format = cv::toLowerCase(how->extension);
  const bool png = format == ".png", webp = format == ".webp";
  if (!png && !webp && format != ".jpg" && format != ".jpeg")
    throw std::runtime_error("only JPEG, PNG and WebP have a quality");
  if (how->quality < 0 || how->quality > (png ? 9 : 100))
    throw std::runtime_error(
        cv::format("the quality must be from 0 to %d, not %d", png ? 9 : 100, how->quality));
  if (png)
    return {cv::IMWRITE_PNG_COMPRESSION, how->quality};
  return {webp ? cv::IMWRITE_WEBP_QUALITY : cv::IMWRITE_JPEG_QUALITY, how->quality};
}

const char *encode(const mx_image *image, const mx_encoding *how, void **bytes, size_t *size) {
  return guarded([&] {
    cv::Mat swapped;
    if (!how->bgr)
      copy_swapping(view(image), swapped, true);
    std::vector<uchar> encoded;
    if (!cv::imencode(how->extension, how->bgr ? view(image) : swapped, encoded,
                      encoder_settings(how)))
      throw std::runtime_error("the format cannot hold this image");
    *size = encoded.size();
    if (!(*bytes = std::malloc(*size)))
      throw std::bad_alloc();
    std::memcpy(*bytes, encoded.data(), *size);
  });
}

const char *resize(const mx_image *from, const mx_image *to, mx_interpolation interpolation) {
  return guarded([&] {
    const cv::Mat result = view(to);
    cv::resize(view(from), result, result.size(), 0, 0, interpolation);
  });
}

const char *pad(const mx_image *from, const mx_image *to, int top, int left,
                const mx_border *border) {
  return guarded([&] {
    const cv::Mat result = view(to);
    cv::copyMakeBorder(view(from), result, top, to->height - from->height - top, left,
                       to->width - from->width - left, border->type, color_of(border));
  });
}

const char *warp(const mx_image *from, const mx_image *to, const double matrix[6],
                 mx_interpolation interpolation, const mx_border *border) {
  return guarded([&] {
    const cv::Mat result = view(to);
    cv::warpAffine(view(from), result, cv::Matx23d(matrix), result.size(), interpolation,
                   border->type, color_of(border));
  });
}

const char *recolor(const mx_image *from, const mx_image *to, mx_color_change change) {
  // In the order of mx_color_change.
  static const int codes[] = {cv::COLOR_RGB2BGR, cv::COLOR_RGB2GRAY, cv::COLOR_GRAY2RGB,
                              cv::COLOR_RGB2HLS, cv::COLOR_HLS2RGB,  cv::COLOR_RGB2HSV,
                              cv::COLOR_HSV2RGB};
  return guarded([&] {
    const cv::Mat result = view(to);
    cv::cvtColor(view(from), result, codes[change]);
  });
}

} // namespace

const mx_opencv_module mx_opencv = {start,  decode, mx_jpeg_size, encode,
                                    resize, pad,    warp,         recolor};
