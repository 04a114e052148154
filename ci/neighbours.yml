# Packages that bring their own OpenMP runtime, BLAS or OpenCV, as their makers build them.
# `make test-dist` uses the wheel beside them.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pip
  - pip:
      - torch==2.16.0
      - opencv-python-headless==5.1.0.95
