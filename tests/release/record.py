#!/usr/bin/env python3
"""Records what a release's programs write, print and send. See README.md.

usage: record.py SOURCE_FOLDER PROGRAM_FOLDER OUTPUT_FOLDER
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

SOURCE, PROGRAMS, OUTPUT = (Path(argument).resolve() for argument in sys.argv[1:4])
CENTURY = "36500d"

DAEMON_CONFIG = """\
[listen]
grpc = "127.0.0.1:0"

[detection]
overdue_after = "36500d"

[[notify]]
kind = "webhook"
url = "WEBHOOK_URL"
group_wait = "0s"
"""

AGENT_CONFIG = """\
host = "rig-07"

[labels]
rack = "3"

[sharing]
max_host_load = "100%"
budget = "100%"

[schedule]
interval = "36500d"

[[job]]
kind = "gemm"
geometry = "16"
iterations = 5
devices = ["cpu"]

[[job]]
kind = "transfer"
transfer = "host-to-host"
size = "4K"
iterations = 5

[[job]]
kind = "command"
name = "broken"
shell = "echo no luck >&2; exit 1"
devices = ["cpu"]
"""

# These fill the store.
WRITES = [
    "import old.jsonl --json",
    "submit regressed.jsonl --json",
    "submit recovered.jsonl --json",
    "submit accepted.jsonl --json",
    "ack 1 --who ada --why 'looking into it' --json",
    "accept 3 --who ada --why 'a safer algorithm' --json",
    "exclude r5 --host rig-01 --who ada --why 'a backup was running' --json",
    f"mute --host 'rack3-*' --for {CENTURY} --who ada --why 'power work' --json",
    "submit muted.jsonl --json",
    "retire rig-05 --who ada --why sold --json",
    "token create former --role read --json",
    "token revoke former --json",
]

# These only read it.
READS = [
    "status --json",
    "history --json --limit 20",
    "incidents --json",
    "show 1 --json",
    "actions --json",
    "token list --json",
    "export",
    "detect regressed.jsonl --json",
    "compare run:r1 run:r38 --json",
    "check slower.jsonl --json",
    "import --dry-run old.jsonl --json",
]

# These go on from the stored state, in order.
CONTINUATION = [
    "submit regressed.jsonl --json",
    "submit recovery.jsonl --json",
    "show 1 --json",
    "submit slower.jsonl --json",
    "incidents --json --host rig-03",
    "pause rig-07 --for 1h --who ada --json",
    "resume rig-07 --who ada --json",
    "trigger rig-07 --job 'gemm*' --who ada --json",
    "exclude r5 --host rig-01 --undo --who ada --json",
    "token create later --role read --json",
    "backup backup.db --json",
    "notify test log --json",
]

# These measure. Their series must stay the same, or an upgrade would start every history anew.
RUNS = [
    "run gemm f64:16x8x4 --transpose-a 1 --beta 1 --iterations 3 --device cpu --json",
    "run transfer host-to-host --size 4K --iterations 3 --sub-iterations 2 --json",
    "run transfer '2 1 (C0->C0->C0) (C0->C0->N0)' --size 4K --iterations 3 --json",
    "run command --iterations 2 --param n=1 --commit 1a2b3c4 --device cpu --json -- true",
]


def runs(host, benchmark, levels, first=0, **fields):
    """Result lines, one an hour from 1 March 2026. A level of None is a wrong answer."""
    lines = []
    for number, level in enumerate(levels, first):
        line = {"benchmark": benchmark, "params": {"n": 4096}, "host": host, "unit": "ms",
                "time": time.strftime("%FT%TZ", time.gmtime(1772323200 + 3600 * number)),
                "run": f"r{number}", **fields}
        if level is None:
            line.update(outcome="wrong", detail="element 7 is 3, not 4")
        else:
            line["samples"] = [level + (number * 7 % 5 + i) / 64 for i in range(5)]
        lines.append(json.dumps(line) + "\n")
    return "".join(lines)


def write_inputs():
    def card(driver):
        return {"device": "GPU-5c1f02aa", "environment": {"gpu": "H200", "driver": driver},
                "telemetry": {"clock_mhz": 1980}, "counters": {"registers": 64},
                "verification": {"max_absolute_error": 0.25}, "command": ["./sort", "4096"]}

    files = {
        "old.jsonl": runs("rig-05", "copy", [50] * 12 + [80] * 8, unit="GB/s", commit="1a2b3c4"),
        "regressed.jsonl": runs("rig-01", "sort", [100] * 34, **card("570"))
        + runs("rig-01", "sort", [150] * 6, 34, **card("580")),
        "recovered.jsonl": runs("rig-02", "scan", [200] * 20 + [400] * 10 + [200] * 10),
        "accepted.jsonl": runs("rig-03", "hash", [300] * 14 + [390] * 6)
        + runs("rig-03", "hash", [300] * 2, branch="topic"),
        "muted.jsonl": runs("rack3-a", "reduce", [100, None]),
        "recovery.jsonl": runs("rig-01", "sort", [100] * 6, 40, **card("570")),
        "slower.jsonl": runs("rig-03", "hash", [700] * 4, 20),
        "daemon.toml": DAEMON_CONFIG,
        "agent.toml": AGENT_CONFIG,
    }
    for name, text in files.items():
        (OUTPUT / name).write_text(text)
        Path(name).write_text(text)


def frames(data):
    """The type, stream and payload of each HTTP/2 frame."""
    while len(data) >= 9:
        end = 9 + int.from_bytes(data[:3], "big")
        yield data[3], int.from_bytes(data[5:9], "big"), data[9:end]
        data = data[end:]


def hpack_integer(block, bits):
    """Takes an integer with a prefix of `bits` bits from the start of `block`."""
    value = block.pop(0) & (2**bits - 1)
    more, shift = value == 2**bits - 1, 0
    while more:
        more = block[0] & 0x80
        value += (block.pop(0) & 0x7F) << shift
        shift += 7
    return value


def hpack_string(block):
    return bytes(block.pop(0) for _ in range(hpack_integer(block, 7)))


def method_of(headers, table):
    """The :path in an HPACK block. `table` holds the values in the connection's dynamic table."""
    block, values = list(headers), []
    while block:
        if block[0] & 0x80:
            index = hpack_integer(block, 7)
            values.append(table[index - 62] if index >= 62 else b"")
            continue
        is_kept = block[0] & 0x40
        if hpack_integer(block, 6 if is_kept else 4) == 0:
            hpack_string(block)  # The name.
        values.append(hpack_string(block))
        if is_kept:
            table.insert(0, values[-1])
    # gRPC uses no Huffman coding for the path.
    return next(value.decode() for value in values if value.startswith(b"/benchwatch."))


def messages(data, stream):
    """The gRPC messages of one stream, in hexadecimal."""
    body = b"".join(payload for kind, at, payload in frames(data) if (kind, at) == (0, stream))
    found = []
    while body:
        assert body[0] == 0, "a compressed message"
        end = 5 + int.from_bytes(body[1:5], "big")
        found.append(body[5:end].hex())
        body = body[end:]
    return found


class Recorder:
    """Passes connections on to the daemon's socket, and keeps what goes each way."""

    def __init__(self):
        self.connections = []

    def listen(self, family, address):
        listener = socket.create_server(address, family=family)
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        return listener.getsockname()

    def _accept(self, listener):
        while True:
            near, _ = listener.accept()
            far = socket.socket(socket.AF_UNIX)
            if far.connect_ex("daemon/benchwatch.sock") != 0:
                near.close()
                continue
            sent, received = bytearray(), bytearray()
            self.connections.append((sent, received))
            for arguments in (near, far, sent), (far, near, received):
                threading.Thread(target=self._copy, args=arguments, daemon=True).start()

    @staticmethod
    def _copy(source, target, kept):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                kept += data
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def take_calls(self):
        calls = []
        for sent, received in self.connections:
            sent, table = bytes(sent[24:]), []  # A client begins with a preface of 24 bytes.
            for kind, stream, payload in frames(sent):
                if kind == 1:
                    calls.append({"method": method_of(payload, table),
                                  "requests": messages(sent, stream),
                                  "replies": messages(bytes(received), stream)})
        self.connections = []
        return calls


def run(program, *arguments):
    return subprocess.run([PROGRAMS / program, *arguments], stdout=subprocess.PIPE, text=True)


def client(line, server="unix:relay.sock"):
    arguments = shlex.split(line)
    finished = run("benchwatch", "--server", server, *arguments)
    assert finished.returncode in (0, 1) or arguments[0] == "doctor", line
    text = finished.stdout
    is_lines = arguments[0] in ("export", "run") or "--dry-run" in arguments
    output = [json.loads(row) for row in text.splitlines()] if is_lines else json.loads(text)
    return {"arguments": arguments, "status": finished.returncode, "output": output}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.3)


@contextlib.contextmanager
def service(program, folder, socket_name, *arguments):
    with subprocess.Popen([PROGRAMS / program, "--state-dir", folder, "--config",
                           f"{folder}.toml", *arguments]) as process:
        try:
            wait_until(lambda: socket.socket(socket.AF_UNIX).connect_ex(
                f"{folder}/{socket_name}") == 0)
            yield
        finally:
            process.terminate()


def daemon():
    return service("benchwatchd", "daemon", "benchwatch.sock")


def agent(*arguments):
    return service("benchwatch-agent", "agent", "agent.sock", *arguments)


def query(file, sql):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return [row[0] for row in database.execute(sql)]


def keep_database(file):
    query(file, "PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(file, OUTPUT)


def write_lines(name, values):
    (OUTPUT / name).write_text("".join(json.dumps(value) + "\n" for value in values))


def record_state():
    # Nothing listens on this port, so every notice keeps waiting.
    dead_end = socket.socket()
    dead_end.bind(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{dead_end.getsockname()[1]}/"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    Path("daemon.toml").write_text(
        DAEMON_CONFIG.replace("WEBHOOK_URL", url).replace("127.0.0.1:0", address))
    recorder = Recorder()
    recorder.listen(socket.AF_UNIX, "relay.sock")
    _, port = recorder.listen(socket.AF_INET, ("127.0.0.1", 0))
    direct = "unix:daemon/benchwatch.sock"

    with daemon():
        write_lines("writes.jsonl", [client(line) for line in WRITES])
        token = client("token create nightly-ci --role submit --json")["output"]["token"]
        (OUTPUT / "submit.token").write_text(token + "\n")
        run("benchwatch", "--server", "unix:relay.sock", "invite", "lab.join", "--address",
            f"127.0.0.1:{port}", "--expires", CENTURY)
        for line in READS:
            client(line)
        write_lines("client_calls.jsonl", recorder.take_calls())
        with agent("--join", "lab.join"):
            wait_until(lambda: len(client("export --host rig-07", direct)["output"]) == 3)
            write_lines("local.jsonl", [client(f"{command} --json --agent-socket agent/agent.sock",
                                               direct) for command in ("health", "doctor")])
            write_lines("agent_results.jsonl", client("export --host rig-07", direct)["output"])
        write_lines("agent_calls.jsonl", recorder.take_calls())

    with agent("--run-now"):
        wait_until(lambda: len(query("agent/outbox.db", "SELECT 1 FROM results")) == 3)
        run("benchwatch", "hold", "maintenance", "--for", CENTURY, "--agent-socket",
            "agent/agent.sock").check_returncode()
    write_lines("unsent.jsonl", map(json.loads, query("agent/outbox.db",
                                                      "SELECT line FROM results")))
    for file in "daemon/benchwatch.db", "agent/outbox.db", "agent/agent.db":
        keep_database(file)
    for file in "agent/enrolment.toml", "lab.join":
        shutil.copyfile(file, OUTPUT / Path(file).name)

    with daemon():
        write_lines("reads.jsonl", [client(line, direct) for line in READS])
        write_lines("continuation.jsonl", [client(line, direct) for line in CONTINUATION])


def flags(words):
    """The flags in the help of a command, and of each command under it."""
    text = run(*words, "--help").stdout.split("\nExamples:")[0]
    options, _, commands = text.partition("\nSubcommands:")
    yield {"command": words, "flags": re.findall(r"^  (--[\w-]+)", options, re.MULTILINE)}
    for name in re.findall(r"^  (\w[\w-]*)", commands, re.MULTILINE):
        yield from flags([*words, name])


def record_configs():
    """The example configs, also with their commented keys switched on, and every_key_*.toml."""
    for name in "daemon", "agent":
        example = (SOURCE / "systemd" / f"{name}.toml").read_text()
        (OUTPUT / f"example_{name}.toml").write_text(example)
        full = re.sub(r"^# (\[|\w+ = )", r"\1", example, flags=re.MULTILINE)
        (OUTPUT / f"full_example_{name}.toml").write_text(full.replace("/etc/benchwatch/", ""))
    for name, text in {"slack.url": "http://127.0.0.1:9/", "mail.password": "secret",
                       "machine.fst": ""}.items():
        Path(name).write_text(text + "\n")
    subprocess.run(shlex.split("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
                               "-nodes -subj /CN=test -keyout site.key -out site.pem"), check=True)
    checks = []
    for file in sorted(OUTPUT.glob("*_*.toml")):
        program = "benchwatchd" if file.stem.endswith("daemon") else "benchwatch-agent"
        finished = run(program, "--config", file, "--check-config")
        finished.check_returncode()
        lines = [line for line in finished.stdout.splitlines()
                 if not line.startswith(("host:", "socket:"))]  # These depend on the machine.
        checks.append({"program": program, "file": file.name, "lines": lines})
    write_lines("config_checks.jsonl", checks)


def main():
    protos = sorted(path.relative_to(SOURCE / "proto") for path in SOURCE.glob("proto/*/v1/*"))
    subprocess.run(["protoc", "-I.", f"--descriptor_set_out={OUTPUT}/protocol.desc", *protos],
                   cwd=SOURCE / "proto", check=True)
    write_lines("flags.jsonl", [entry for program in ("benchwatch", "benchwatchd",
                                                      "benchwatch-agent")
                                for entry in flags([program])])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        record_configs()
        write_lines("runs.jsonl", [client(line) for line in RUNS])
        write_inputs()
        record_state()


main()
