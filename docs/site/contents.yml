# The site's tabs and their hand-written pages. A page that is not listed ends the guides.
Start:
  - README.md
  - docs/install.md
  - docs/migrating.md
  - docs/compatibility.md
  - docs/performance.md
  - docs/reliability.md
Tutorials:
  - docs/python.md
  - docs/scala.md
  - docs/perl.md
  - docs/r.md
  - docs/julia.md
  - docs/training_in_c.md
Guides:
  - docs/data.md
  - docs/images.md
  - docs/loading.md
  - docs/numpy.md
  - docs/sparse.md
  - docs/gpu.md
  - docs/distributed.md
  - docs/spark.md
  - docs/mixed_precision.md
  - docs/quantization.md
  - docs/onnx.md
  - docs/profiler.md
  - docs/contrib.md
  - docs/command.md
  - docs/formats.md
  - docs/environment.md
Operators: []
Python API: []
C API:
  - docs/c_api.md
  - docs/linking.md
Internals:
  - CONTRIBUTING.md
  - docs/architecture.md
  - docs/new_operator.md
  - docs/spec.md
  - docs/cpu_kernels.md
  - docs/site.md
