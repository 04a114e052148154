// The host's sampling code, with a thread for each channel of each cell.
#include "kernels/sampling.h"

#define TYPED(name) name
#define ADD_TO_IMAGE(place, term) atomicAdd(place, term)
template <class real> struct cells {
#include "kernels/sampling.tpl.h"
};

template <class T> __global__ void interpolate(JOB(mx_sampling_job)) {
  FOR_EACH(i, job.cells * job.channels) {
    cells<T>::sample_cell(&job, i / job.channels, i % job.channels, i % job.channels + 1);
  }
}

template <class T> __global__ void region_max(JOB(mx_sampling_job)) {
  FOR_EACH(i, job.cells * job.channels) {
    cells<T>::maximize_cell(&job, i / job.channels, i % job.channels, i % job.channels + 1);
  }
}
