"""A throwaway PostgreSQL cluster with its default, durable settings, which can be crashed and started again."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

import psycopg


class Cluster:
    def __init__(self, home: Path) -> None:
        self._home, self._names, password = home, count(1), token_hex()
        self._user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        (home / "password").write_text(password)
        for path in (home, home / "password") if self._user else ():
            shutil.chown(path, self._user)
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            self._port = listener.getsockname()[1]
        self._url = f"postgresql://edibatch:{password}@127.0.0.1:{self._port}"
        self._run("initdb", "-U", "edibatch", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale")

    def start(self) -> None:
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self._port} -k ''")

    def crash(self) -> None:
        """No checkpoint and no goodbye to clients: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_database(self) -> str:
        name = f"ledger{next(self._names)}"
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{self._url}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        command = [debian[-1] if debian else program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._home, user=self._user, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def cluster() -> Iterator[Cluster]:
    with TemporaryDirectory(prefix="edibatch-cluster-") as home:
        made = Cluster(Path(home))
        made.start()
        try:
            yield made
        finally:
            made.crash()
