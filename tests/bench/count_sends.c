// Preloaded by distributed.py: counts the messages and bytes that MPICH hands to its network layer.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

_Atomic int64_t sent[2];

typedef void *send_function(void *peer, const void *data, size_t bytes, uint64_t tag,
                            const void *options);
send_function ucp_tag_send_nbx;

void *ucp_tag_send_nbx(void *peer, const void *data, size_t bytes, uint64_t tag,
                       const void *options) {
  void *library = dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD);
  sent[0]++;
  sent[1] += (int64_t)bytes;
  return ((send_function *)dlsym(library, "ucp_tag_send_nbx"))(peer, data, bytes, tag, options);
}
