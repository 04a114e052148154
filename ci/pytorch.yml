# PyTorch, which `make bench` compares against.
channels: [conda-forge]
dependencies:
  - python=3.13
  - numpy=2
  - pytorch-cpu=2.14
  - pillow
