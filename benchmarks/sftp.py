"""Delivers small files to OpenSSH on loopback, beside OpenSSH's own `sftp` batch of put and rename.

python benchmarks/sftp.py [FILES]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.outbox import Outbox, files_in
from support.sshd import openssh

ROUNDS = 5


def content(number):
    return f"PO1*{number}*12*EA*9.25**UP*012345678905~".encode() * 25


def with_edibatch(server, scratch, remote, count):
    outbox = Outbox(scratch)
    outbox.port(server.url(remote), **server.login)
    outbox.seal(count, content=content)
    return outbox.deliver


def with_sftp(server, scratch, remote, count, put="put"):
    batch = [f"cd {remote}"]
    for number in range(1, count + 1):
        (scratch / str(number)).write_bytes(content(number))
        batch += [f"{put} {number} .{number}.part", f"rename .{number}.part {number}.edi"]
    (scratch / "batch").write_text("\n".join(batch))
    (scratch / "hosts").write_text(f"[127.0.0.1]:{server.port} {server.host_key}")
    options = ["-F", "none", "-o", "UserKnownHostsFile=hosts", "-o", "IdentityAgent=none", "-i", server.key_file]
    command = ["sftp", "-b", "batch", *options, "-P", str(server.port), "127.0.0.1"]
    return lambda: subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)


def with_sftp_and_fsync(server, scratch, remote, count):
    return with_sftp(server, scratch, remote, count, "put -f")


def main(count):
    senders = {"sftp": with_sftp, "sftp with fsync": with_sftp_and_fsync, "edibatch": with_edibatch}
    seconds = {name: [] for name in senders}
    expected = {f"{number}.edi": content(number) for number in range(1, count + 1)}
    with openssh() as server, tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            for name, prepare in senders.items():
                scratch, remote = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
                send = prepare(server, scratch, remote, count)
                started = time.perf_counter()
                send()
                seconds[name].append(time.perf_counter() - started)
                assert files_in(remote) == expected, name
    for name, times in seconds.items():
        ratio = statistics.median(times) / statistics.median(seconds["sftp"])
        print(f"{name:16} {statistics.median(times):6.2f} s ({min(times):.2f} to {max(times):.2f})  {ratio:.2f} x sftp")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
