#!/usr/bin/env bash
# Usage: gpu_kit.sh KIT DATA
# Gathers what ci/gpu is handed, from the activated environment and a finished build.
set -euo pipefail

kit=$1 data=$2
prefix=$(python -c 'import sys; print(sys.prefix)')
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

rm -rf "$kit"
mkdir -p "$kit"/{include,lib,python,data}
python -m gen spec "$kit/generated"
cp build/gen/capi_python.c "$kit/generated/gen"
cp -r "$prefix"/include/{jansson*.h,dlpack} "$kit/include"
cp -P "$prefix"/lib/libjansson.so* "$kit/lib"
(cd "$packages" && tar -c --exclude=__pycache__ py.py {,_}pytest* xdist execnet* iniconfig* \
  packaging* pluggy* pygments* tqdm*) | tar -x -C "$kit/python"
cp "$data"/*-ubyte.gz "$kit/data"
du -sh "$kit"
