# shellcheck shell=bash
# Configuring and building, from the repository's root.

# The compute capabilities of this machine's NVIDIA GPUs, such as "80;90". Empty without any.
local_cuda_architectures() {
  { timeout 20 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' | sort -u | paste -s -d ';'
}

# The same for its AMD GPUs, such as "gfx90a". The kernel gives gfx90a as 90010.
local_hip_architectures() {
  { cat /sys/class/kfd/kfd/topology/nodes/*/properties 2>/dev/null || true; } |
    awk '$1 == "gfx_target_version" && $2 > 0 { printf "gfx%d%x%x\n", $2 / 10000, $2 / 100 % 100, $2 % 100 }' |
    sort -u | paste -s -d ';'
}

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  local preset=$1 output
  shift
  if ! output=$(cmake --preset "$preset" "$@" 2>&1); then
    echo "$output" >&2
    return 1
  fi
  grep ' backend: ' <<<"$output"
}

# build PRESET [TARGET]: one compiler for each core.
build() {
  cmake --build --preset "$1" --target "${2:-all}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# explain_skipped_tests PRESET: each reason for which ctest's last run skipped tests, with their suites.
explain_skipped_tests() {
  local folder=build
  [[ $1 == release ]] || folder=build-$1
  awk '
    /^[0-9]+\/[0-9]+ Test: / { suite = $3; sub(/\..*/, "", suite) }
    previous ~ /: Skipped$/ && NF && !seen[$0, suite]++ { suites[$0] = suites[$0] " " suite }
    { previous = $0 }
    END { for (reason in suites) printf "Skipped: %s\n  in%s\n", reason, suites[reason] }
  ' "$folder/Testing/Temporary/LastTest.log"
}

# build_for_others TARGET [CUDA_ARCHITECTURES [HIP_ARCHITECTURES]]: for other machines' GPUs.
build_for_others() {
  local tests=OFF
  [[ $1 == programs ]] || tests=ON
  configure release -DBENCHWATCH_TESTS=$tests -DBENCHWATCH_CUDA=AUTO -DBENCHWATCH_HIP=AUTO \
    -DBENCHWATCH_CUDA_ARCHITECTURES="${2:-}" -DBENCHWATCH_HIP_ARCHITECTURES="${3:-}"
  build release "$1"
}
