# The toolchain and libraries that `make` installs. Changing this file makes a new environment.
channels: [conda-forge]
dependencies:
  - gcc=15
  - gxx=15
  - cmake=4
  - ninja=1.13
  - swig=4.5
  - python=3.13
  - numpy=2
  - onednn=3.13.*=omp*
  - openblas=0.3.34.*=openmp*
  - jansson=2.15
  - libopencv=4.13.*=headless*
  - dlpack=1
  - mpich=5.0
  - pyyaml=6
  - tqdm=4
  - pytest=9
  - pytest-xdist=3
  - pytest-timeout=2
  - scipy=1.18
  - requests=2
