# shellcheck shell=bash
# The system packages that benchwatch needs, by their Debian and Ubuntu names.

# shellcheck disable=SC2034  # The scripts that source this file use these.
BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc
  libabsl-dev libasio-dev libboost-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libutf8proc-dev
  libspdlog-dev libsqlite3-dev libssl-dev libtomlplusplus-dev nlohmann-json3-dev
  libcsv-dev libfst-dev libnuma-dev libopenblas0-pthread
  libre2-dev libyaml-dev libkainjow-mustache-dev libjs-dygraphs libcpp-httplib-dev libsystemd-dev
)
# With this, the build has the module that measures the network. The demo does without.
# shellcheck disable=SC2034
NETWORK_PACKAGES=(libucx-dev)
# The same for the module that keeps the store in PostgreSQL.
# shellcheck disable=SC2034
POSTGRES_PACKAGES=(libpq-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev libgmock-dev procps git python3)
# Real peers that tests start on loopback. Installing some of them starts a service, so only CI does
# that; without one, its tests skip.
# shellcheck disable=SC2034
PEER_PACKAGES=(
  chromium chromium-driver openmpi-bin openssl prometheus prometheus-alertmanager python3-aiosmtpd
  curl postgresql systemd
  # Slurm's services do not start without /etc/slurm/slurm.conf. The tests run their own Slurm and
  # their own munged, with a key and a socket of their own, in a private network namespace.
  iproute2 munge slurm-client slurmctld slurmd
)
# shellcheck disable=SC2034
PACKAGING_PACKAGES=(dpkg-dev file)
# shellcheck disable=SC2034
IMAGE_PACKAGES=(buildah mmdebstrap uidmap)
# shellcheck disable=SC2034
HIP_PACKAGES=(hipcc libamdhip64-dev)
# shellcheck disable=SC2034
KERNEL_CHECK_PACKAGES=(clang-22 libamdhip64-dev)
# With these installed, the build checks our declarations of the libraries that we load at run time.
# shellcheck disable=SC2034
HEADER_CHECK_PACKAGES=(librocm-smi-dev)
# shellcheck disable=SC2034
LINT_PACKAGES=(clang-format clang-tidy-22 shellcheck flake8 yamllint git python3)

is_supported_system() {
  local system
  # shellcheck source=/dev/null
  system=$(. /etc/os-release 2>/dev/null && echo "${ID:-} ${VERSION_ID:-}")
  [[ $system == "debian 12" || $system == "ubuntu 24.04" ]]
}

is_installed() {
  # Each flavour of libcurl's headers will do, and installing one would remove another.
  local names=("$1")
  [[ $1 == libcurl4-*-dev ]] && names=(libcurl4-{openssl,gnutls,nss}-dev)
  [[ $(dpkg-query -W -f '${db:Status-Status} ' "${names[@]}" 2>/dev/null) =~ (^| )installed ]]
}

# install_packages NAME...: installs those that are missing. On other systems it only lists them.
install_packages() {
  if ! is_supported_system; then
    echo "This is neither Debian 12 nor Ubuntu 24.04, so nothing will be installed."
    echo "benchwatch needs your system's equivalents of these Debian packages:"
    echo "$*" | fold -s -w 96 | sed 's/^/  /'
    return
  fi

  local name missing=() as_root=()
  for name in "$@"; do
    is_installed "$name" || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      exit 3
    fi
    as_root=(sudo)
  fi
  # One unreachable source need not stop us: the install says if anything is really amiss.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
    install "${missing[@]}" >/dev/null
}
