#!/usr/bin/env bash
# Usage: create_environment.sh FILE PREFIX
# Installs the packages that an environment file lists. PREFIX/.complete is written last, so a
# prefix without it is the remains of an interrupted run.
set -euo pipefail

file=$1
prefix=$2
cache=$(dirname "$prefix")
scripts=$(dirname "$0")
rattler=py-rattler==0.30.0

# Prints the file's list items at one indentation: 2 for conda's packages, 6 for pip's.
list_items() {
  sed -nE "s/^ {$1}- ([^ :]+)( +#.*)?\$/\\1/p" "$file"
}

# Runs pip for the system's Python. Debian and Ubuntu ship that without pip or a working venv.
system_pip() {
  if python3 -m pip --version &>/dev/null; then
    python3 -m pip "$@"
  elif python3 -m venv "$scratch/venv" &>/dev/null; then
    "$scratch/venv/bin/python" -m pip "$@"
  elif command -v apt-get >/dev/null; then
    "$scripts/unpack_deb.sh" python3-pip-whl "$scratch/deb"
    python3 "$(echo "$scratch"/deb/usr/share/python-wheels/pip-*.whl)/pip" "$@"
  else
    echo "Cannot install $rattler: python3 has neither pip nor venv." >&2
    return 1
  fi
}

create_with_rattler() {
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "The build needs micromamba, mamba, conda, or python3 3.10 or later on the PATH." >&2
    return 1
  fi
  scratch=$(mktemp -d "$cache/scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  system_pip install --quiet --target "$scratch/packages" "$rattler"
  PYTHONPATH=$scratch/packages python3 "$scripts/rattler_create.py" "$prefix" "$@"
}

create() {
  local manager
  for manager in micromamba mamba conda; do
    if command -v "$manager" >/dev/null; then
      "$manager" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
      return
    fi
  done
  create_with_rattler "$@"
}

# One lock covers every environment, since they share the manager's package cache.
mkdir -p "$cache"
exec 9>"$cache/environments.lock"
flock --nonblock 9 || { echo "Waiting for another make to finish installing"; flock 9; }
[[ -e $prefix/.complete ]] && exit

echo "Installing $file into $prefix"
rm -rf "$prefix"
mapfile -t conda_packages < <(list_items 2)
mapfile -t pip_packages < <(list_items 6)
create "${conda_packages[@]}"
if ((${#pip_packages[@]})); then
  "$prefix/bin/python" -I -m pip install --quiet --root-user-action=ignore "${pip_packages[@]}"
fi
touch "$prefix/.complete"
