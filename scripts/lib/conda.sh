# shellcheck shell=bash
# Programs that Debian lacks, from conda-forge. Source this from the repository's root.

# use_conda_programs FOLDER PROGRAM=PACKAGE...: puts build/FOLDER/bin on the PATH, and installs the
# packages there if a program is missing. Without micromamba it says what is missing, and fails.
use_conda_programs() {
  local prefix=$PWD/build/$1 pair missing=()
  shift
  export PATH=$PATH:$prefix/bin
  for pair in "$@"; do
    command -v "${pair%%=*}" >/dev/null || missing+=("${pair%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v micromamba >/dev/null; then
    echo "not installed, and neither is micromamba, which would install them: ${missing[*]}"
    return 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${@#*=}" >/dev/null
}

# What the tests of Kubernetes and of the chart run.
use_kubernetes_programs() {
  use_conda_programs kubernetes etcd=etcd kube-apiserver=kubernetes-server \
    kubectl=kubernetes-client helm=kubernetes-helm
}
