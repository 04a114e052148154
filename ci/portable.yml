# What makes a build portable: the oldest C library that the packages run on, and the ELF editor.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - patchelf=0.19
