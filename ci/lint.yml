# The tools of `make lint` and `make format`. mypy reads the packages of the main environment.
channels: [conda-forge]
dependencies:
  - clang-tools=22.1
  - clang-22=22.1 # the compiler's own headers, such as stddef.h and immintrin.h
  - ruff=0.16
  - mypy=1.20
  - python=3.13
