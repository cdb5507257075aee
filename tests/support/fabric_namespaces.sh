#!/usr/bin/env bash
# Builds a small fabric, and keeps it until it is killed. Start it in network and mount namespaces of
# its own. The machines n0 to n7 are network namespaces, two on each of the switches r0 to r3, and an
# uplink joins each switch to the spine. It exits with 77 if this machine does not allow that.
#
#   fabric_namespaces.sh READY_FILE RATE
#   fabric_namespaces.sh shape n5|r1 RATE    (inside those namespaces)
set -eu

# Limits both ends of the cable of a machine, or of the uplink of a switch.
shape() {
  local limit=(root tbf rate "$2" burst 16k latency 100ms)
  tc qdisc replace dev "$1-up" "${limit[@]}"
  if [[ $1 == n* ]]; then
    tc -netns "$1" qdisc replace dev eth0 "${limit[@]}"
  else
    tc qdisc replace dev "$1-down" "${limit[@]}"
  fi
}

build() {
  mount -t tmpfs tmpfs /run
  ip link add spine up type bridge
  for rack in r0 r1 r2 r3; do
    ip link add $rack up type bridge
    ip link add $rack-up type veth peer name $rack-down
    ip link set $rack-up master spine up
    ip link set $rack-down master $rack up
  done
  for number in {0..7}; do
    local machine=n$number
    ip netns add "$machine"
    ip link add "$machine-up" type veth peer name eth0 netns "$machine"
    ip link set "$machine-up" master r$((number / 2)) up
    ip -netns "$machine" address add 10.77.0.$((number + 1))/24 dev eth0
    ip -netns "$machine" link set lo up
    ip -netns "$machine" link set eth0 up
    shape "$machine" "$1"
  done
}

if [[ $1 == shape ]]; then
  shape "$2" "$3"
  exit
fi
trap 'exit 77' EXIT
build "$2"
trap - EXIT
touch "$1"
exec sleep infinity
