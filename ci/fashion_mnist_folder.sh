#!/usr/bin/env bash
# Usage: fashion_mnist_folder.sh CACHE
# Prints the folder to read Fashion-MNIST from. Without apt it starts empty, and Gluon fills it.
set -euo pipefail

cache=$1
installed=/usr/share/datasets/fashion-mnist

if [[ -d $installed ]]; then
  echo "$installed"
elif command -v apt-get >/dev/null; then
  "$(dirname "$0")/unpack_deb.sh" dataset-fashion-mnist "$cache/dataset-fashion-mnist" >&2
  echo "$cache/dataset-fashion-mnist$installed"
else
  echo "$cache/fashion-mnist"
fi
