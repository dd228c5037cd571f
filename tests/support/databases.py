"""Throwaway database servers on loopback. A test is skipped where the server's programs are not installed.

@pytest.fixture(scope="session")
def server():
    with postgresql() as server:
        yield server

url = server.new_database()
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError
from support.scratch import in_memory

PASSWORD = "s3cret-for-tests"


@dataclass(frozen=True)
class Server:
    base_url: str
    first_database: str

    def new_database(self):
        """The URL of an empty database of the test's own."""
        name = f"test_{uuid4().hex}"
        execute(f"{self.base_url}/{self.first_database}", f"create database {name}")
        return f"{self.base_url}/{name}"


def execute(url, *statements):
    """Runs and commits each statement."""
    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def postgresql():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres = _program("initdb", *folders), _program("postgres", *folders)
    with _home("postgres") as (home, user):
        (home / "password").write_text(PASSWORD)
        (home / "password").chmod(0o644)
        options = ["-U", "edibatch", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, "-D", "data", *options], cwd=home, user=user, check=True, capture_output=True)
        port = free_port()
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = Server(f"postgresql+psycopg://edibatch:{PASSWORD}@127.0.0.1:{port}", "postgres")
        # SIGINT is PostgreSQL's fast shutdown, which does not wait for clients.
        with _running(command, home, user, server, signal.SIGINT):
            yield server


@contextmanager
def mariadb():
    install, mariadbd = _program("mariadb-install-db"), _program("mariadbd", "/usr/sbin")
    with _home("mysql") as (home, user):
        options = ["--no-defaults", f"--datadir={home}/data", f"--tmpdir={home}", "--innodb-log-file-size=8M"]
        options += ["--innodb-flush-method=nosync", "--skip-name-resolve"]
        subprocess.run([install, *options, "--skip-test-db"], cwd=home, user=user, check=True, capture_output=True)
        (home / "start.sql").write_text(f"grant all on *.* to edibatch@'127.0.0.1' identified by '{PASSWORD}';\n")
        (home / "start.sql").chmod(0o644)
        port = free_port()
        command = [mariadbd, *options, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={home}/socket"]
        command += [f"--init-file={home}/start.sql", "--character-set-server=utf8mb4"]
        server = Server(f"mariadb+pymysql://edibatch:{PASSWORD}@127.0.0.1:{port}", "mysql")
        with _running(command, home, user, server, signal.SIGKILL):
            yield server


def _program(name, *folders):
    path = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")]))
    return path or pytest.skip(f"{name} is not installed")


@contextmanager
def _home(service_user):
    """A folder for the server, and whom to run it as: servers refuse to run as root."""
    with tempfile.TemporaryDirectory(prefix="edibatch-database-", dir=in_memory()) as folder:
        user = None
        if os.name == "posix" and os.geteuid() == 0:
            try:
                shutil.chown(folder, user := service_user)
            except LookupError:
                shutil.chown(folder, user := "nobody")
        yield Path(folder), user


@contextmanager
def _running(command, home, user, server, stop):
    log = home / "log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=home, user=user, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not _answers(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"the server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield
        finally:
            process.send_signal(stop)


def _answers(server):
    try:
        execute(f"{server.base_url}/{server.first_database}", "select 1")
    except OperationalError:
        return False
    return True
