#ifndef MX_USE_MPI
#include "kvstore/peers.h"

mx_peers *mx_peers_open(mx_shelf *shelf, mx_sharing sharing) {
  (void)shelf, (void)sharing;
  mx_error_set("NotImplementedError: it needs MPI, which this build of the library lacks");
  return NULL;
}

int mx_kvstore_leave_job(void) {
  return 0;
}
#else
typedef int mx_has_mpi; // a file may not be empty
#endif
