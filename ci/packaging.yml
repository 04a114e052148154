# What builds and checks the Python packages. Its Python is the newest, which the wheel is tried on.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - python-build=1
  - hatchling=1
  - bubblewrap=0
  - cmake=4
