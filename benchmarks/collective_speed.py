#!/usr/bin/env python3
"""Compares `benchwatch run collective` with a bare NCCL loop, as two ranks on the first GPU.

usage: collective_speed.py BENCHWATCH BARE_COLLECTIVE [ROUNDS [MIB]]

The two take turns, and each makes 20 timed operations of each kind in a round. Two ranks can share
a GPU only if each claims to be on a machine of its own, so the data goes through loopback.
"""
import collections
import json
import os
import statistics
import subprocess
import sys
import tempfile

TARGET = 0.98


def outputs_of_ranks(command_of):
    ranks = []
    for rank in range(2):
        variables = dict(os.environ, RANK=str(rank), LOCAL_RANK="0", WORLD_SIZE="2",
                         MASTER_ADDR="127.0.0.1", MASTER_PORT=str(os.getpid()),
                         NCCL_HOSTID=f"host-{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_DEBUG="NONE")
        ranks.append(subprocess.Popen(["timeout", "60"] + command_of(rank), env=variables,
                                      stdout=subprocess.PIPE, text=True))
    outputs = [rank.communicate()[0] for rank in ranks]
    if any(rank.returncode for rank in ranks):
        sys.exit("a rank failed:\n" + "".join(outputs))
    return outputs


def ours(program, size):
    command = [program, "run", "collective", "all", "--size", str(size), "--iterations", "4",
               "--json"]
    results = map(json.loads, outputs_of_ranks(lambda rank: command)[0].splitlines())
    return {one["params"]["operation"]: statistics.mean(one["samples"]) for one in results}


def bare(program, size):
    with tempfile.TemporaryDirectory() as folder:
        outputs = outputs_of_ranks(
            lambda rank: [program, str(rank), folder + "/id", str(size), "20"])
    means = collections.Counter()
    for line in "".join(outputs).splitlines():
        name, micros = line.split()
        means[name] += float(micros) / 2
    return means


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    rounds = int(sys.argv[3]) if len(sys.argv) > 3 else 5
    size = (int(sys.argv[4]) if len(sys.argv) > 4 else 64) << 20
    times = {ours: collections.defaultdict(list), bare: collections.defaultdict(list)}
    turns = [(ours, sys.argv[1]), (bare, sys.argv[2])]
    for _ in range(rounds):
        for measure, program in turns:
            for name, micros in measure(program, size).items():
                times[measure][name].append(micros)
        turns.reverse()

    print(f"{'operation':15} {'ours, us':>24} {'bare, us':>24}  share of the bare speed")
    shares = []
    for name in times[ours]:
        both = [times[measure][name] for measure in (ours, bare)]
        cells = [f"{statistics.median(one):.0f} ({min(one):.0f} to {max(one):.0f})" for one in both]
        shares.append(statistics.median(both[1]) / statistics.median(both[0]))
        print(f"{name:15} {cells[0]:>24} {cells[1]:>24}  {shares[-1]:.3f}")
    return 0 if min(shares) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
