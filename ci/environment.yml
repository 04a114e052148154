# The toolchain and libraries that `make` installs. Changing this file makes a new environment.
channels: [conda-forge]
dependencies:
  - gcc=15
  - cmake=4
  - ninja
  - swig=4.5
  - python=3.13
  - numpy=2
  - onednn=3.13=omp*
  - openblas=0.3.34=openmp*
  - jansson
  - pyyaml
  - jinja2
  - tqdm
  - pytest
  - pytest-xdist
  - pytest-timeout
  - scipy
  - requests
