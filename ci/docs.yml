# The generator of `make docs`.
channels: [conda-forge]
dependencies:
  - python=3.13
  - mkdocs=1.6
  - mkdocs-material=9.7
  - pymdown-extensions=10
