// The wrapper around OpenCV: codecs, regions, bad data, transforms, threads and forks.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "check.h"
#include "kernels/opencv/image.h"

#ifdef MX_USE_OPENCV

enum { HEIGHT = 53, WIDTH = 70 };

typedef struct {
  void *bytes;
  size_t size;
} file;

static uint8_t pixels[HEIGHT][WIDTH][3];
static mx_image picture;
static const mx_decoding in_color = {.channels = 3};

static file encoded(const char *extension, int quality) {
  file result;
  REQUIRE(
      !mx_image_encode(&picture, &(mx_encoding){extension, quality}, &result.bytes, &result.size));
  return result;
}

static bool same(mx_image a, mx_image b) {
  bool equal = a.height == b.height && a.width == b.width && a.channels == b.channels;
  for (int y = 0; equal && y < a.height; y++)
    equal = !memcmp((char *)a.data + y * a.stride, (char *)b.data + y * b.stride,
                    (size_t)a.width * a.channels);
  return equal;
}

static void test_lossless_round_trip(void) {
  file png = encoded(".png", 3);
  mx_image_buffer buffer = {0};
  mx_image image;
  REQUIRE(!mx_image_decode(png.bytes, png.size, &in_color, &buffer, &image));
  CHECK(same(image, picture));
  REQUIRE(!mx_image_decode(png.bytes, png.size, &(mx_decoding){.bgr = true}, &buffer, &image));
  CHECK(!same(image, picture));
  CHECK(!mx_image_recolor(&image, &image, MX_SWAP_RED_BLUE) && same(image, picture));
  free(buffer.data);
  free(png.bytes);
}

static void test_regions_equal_crops(const char *extension, int channels) {
  file data = encoded(extension, -1);
  mx_image_buffer buffers[2] = {0};
  mx_image whole, part;
  mx_decoding how = {channels};
  REQUIRE(!mx_image_decode(data.bytes, data.size, &how, &buffers[0], &whole));
  for (int x = 0; x < WIDTH; x++)
    for (int y = x % 3; y < HEIGHT; y += 3) {
      how.region = (mx_region){x, y, 1 + (7 * y) % (WIDTH - x), 1 + (5 * x) % (HEIGHT - y)};
      REQUIRE(!mx_image_decode(data.bytes, data.size, &how, &buffers[1], &part));
      REQUIRE(same(part, mx_image_crop(whole, how.region)));
    }
  how.region = (mx_region){1, 0, WIDTH, 1};
  CHECK_FAILS(mx_image_decode(data.bytes, data.size, &how, &buffers[1], &part), "not inside");
  free(buffers[0].data);
  free(buffers[1].data);
  free(data.bytes);
}

static void test_truncations_fail(const char *extension, size_t step) {
  file data = encoded(extension, -1);
  mx_image_buffer buffer = {0};
  mx_image image;
  mx_decoding corner = {3, .region = {0, 0, 8, 8}};
  for (size_t size = 0; size < data.size; size += step) {
    CHECK_FAILS(mx_image_decode(data.bytes, size, &in_color, &buffer, &image), "cannot decode");
    CHECK_FAILS(mx_image_decode(data.bytes, size, &corner, &buffer, &image), "cannot decode");
  }
  free(buffer.data);
  free(data.bytes);
}

static void test_damaged_jpegs_fail(void) {
  file jpeg = encoded(".jpg", 90);
  mx_image_buffer buffer = {0};
  mx_image image;
  int height, width;
  CHECK(mx_image_jpeg_size(jpeg.bytes, jpeg.size, &height, &width));
  CHECK(height == HEIGHT && width == WIDTH);

  uint8_t *frame = memmem(jpeg.bytes, jpeg.size, "\xFF\xC0", 2);
  REQUIRE(frame);
  frame[6] = 2 * HEIGHT; // the data ends before the rows do
  CHECK_FAILS(mx_image_decode(jpeg.bytes, jpeg.size, &in_color, &buffer, &image), "bad JPEG");
  size_t capacity = buffer.capacity;
  frame[5] = frame[7] = 0xF0;
  CHECK_FAILS(mx_image_decode(jpeg.bytes, jpeg.size, &in_color, &buffer, &image), "the limit");
  CHECK(buffer.capacity == capacity);
  free(buffer.data);
  free(jpeg.bytes);
}

static void test_orientation(void) {
  // An EXIF segment with one entry: orientation 6, a quarter turn clockwise.
  static const char start[] = "\xFF\xD8\xFF\xE1\0\x22"
                              "Exif\0\0MM\0\x2A\0\0\0\x08\0\x01"
                              "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
  file plain = encoded(".jpg", 90);
  size_t size = sizeof start - 1 + plain.size - 2;
  char *turned = mx_alloc_raw(size);
  REQUIRE(turned);
  memcpy(mempcpy(turned, start, sizeof start - 1), (char *)plain.bytes + 2, plain.size - 2);
  mx_image_buffer buffers[2] = {0};
  mx_image stored, upright;
  REQUIRE(!mx_image_decode(turned, size, &in_color, &buffers[0], &stored));
  REQUIRE(
      !mx_image_decode(turned, size, &(mx_decoding){3, .upright = true}, &buffers[1], &upright));
  CHECK(stored.height == HEIGHT && upright.height == WIDTH && upright.width == HEIGHT);
  CHECK(same(mx_image_crop(stored, (mx_region){0, 0, 1, 1}),
             mx_image_crop(upright, (mx_region){HEIGHT - 1, 0, 1, 1})));
  free(buffers[0].data);
  free(buffers[1].data);
  free(turned);
  free(plain.bytes);
}

static void test_transforms(void) {
  uint8_t row[] = {10, 20}, result[4];
  mx_image from = mx_image_packed(row, 1, 2, 1, MX_UINT8);
  mx_image to = mx_image_packed(result, 1, 4, 1, MX_UINT8);
  CHECK(!mx_image_resize(&from, &to, MX_NEAREST) && !memcmp(result, "\12\12\24\24", 4));
  CHECK(!mx_image_pad(&from, &to, 0, 1, &(mx_border){MX_BORDER_WRAP}) &&
        !memcmp(result, "\24\12\24\12", 4));
  CHECK(!mx_image_warp(&from, &to, (double[]){1, 0, 2, 0, 1, 0}, MX_LINEAR,
                       &(mx_border){.values = {7}}) &&
        !memcmp(result, "\7\7\12\24", 4));
  CHECK_FAILS(mx_image_resize(&from, &to, 7), "interpolation");
  CHECK_FAILS(mx_image_pad(&from, &to, 0, 3, &(mx_border){0}), "OpenCV");
  CHECK_FAILS(mx_image_recolor(&from, &to, MX_GRAY_TO_RGB), "OpenCV");
  file data;
  CHECK_FAILS(mx_image_encode(&from, &(mx_encoding){".txt", -1}, &data.bytes, &data.size), ".txt");
  CHECK_FAILS(mx_image_encode(&from, &(mx_encoding){".png", 95}, &data.bytes, &data.size), "to 9");
}

static void *round_trips(void *unused) {
  for (int i = 0; i < 50; i++)
    test_lossless_round_trip();
  return unused;
}

static void test_forks_among_busy_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < MX_COUNT(threads); i++)
    REQUIRE(!pthread_create(&threads[i], NULL, round_trips, NULL));
  for (int i = 0; i < 5; i++) {
    pid_t child = fork();
    if (child == 0) {
      test_lossless_round_trip();
      _exit(check_status());
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  for (int i = 0; i < MX_COUNT(threads); i++)
    pthread_join(threads[i], NULL);
}

int main(void) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      for (int channel = 0; channel < 3; channel++)
        pixels[y][x][channel] = (x * x + 13 * y) * (channel + 1);
  picture = mx_image_packed(pixels, HEIGHT, WIDTH, 3, MX_UINT8);
  test_lossless_round_trip();
  test_regions_equal_crops(".jpg", 3);
  test_regions_equal_crops(".jpg", 1);
  test_regions_equal_crops(".bmp", 3);
  test_truncations_fail(".jpg", 1);
  test_truncations_fail(".png", 997);
  test_truncations_fail(".bmp", 2999);
  test_damaged_jpegs_fail();
  test_orientation();
  test_transforms();
  test_forks_among_busy_threads();
  return check_status();
}

#else

int main(void) {
  mx_image image;
  CHECK_FAILS(mx_image_require(), "OpenCV");
  CHECK_FAILS(mx_image_decode("BM", 2, &(mx_decoding){3}, &(mx_image_buffer){0}, &image), "OpenCV");
  return check_status();
}

#endif
