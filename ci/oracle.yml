# MXNet 1.9.1, which `make parity` and `make bench` compare against.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  # The wheel links GNU's OpenMP runtime, libquadmath and libstdc++, and bundles none of them.
  - _openmp_mutex=*=*gnu
  - libgcc=16
  - libstdcxx=16
  - pip:
      - mxnet==1.9.1
      - numpy==1.23.5
      - scipy==1.11.4
      # For tests in which this Python, with its old NumPy, imports either library.
      - gluoncv==0.10.5.post0
      - pandas==2.2.3
      - bokeh==3.6.3
