"""SFTP (asyncssh) and FTP (pyftpdlib) servers on loopback that can behave as mailbox products do."""

import asyncio
import logging
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import asyncssh
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

USER, PASSWORD = "edi", "hunter2/@"


@dataclass
class Mailbox:
    """A server's folder /in. Its behaviour may be changed while it runs."""

    folder: Path
    url: str = ""
    login: dict = field(default_factory=dict)
    denied: tuple = ()
    """Any of mkdir, rename, remove, stat, list and read."""
    takes: object = lambda content: False
    """Whether an upload is taken away as it closes."""
    after_download: object = lambda path: None
    taken: list = field(default_factory=list)
    downloads: list = field(default_factory=list)

    def uploaded(self, path):
        if self.takes(content := path.read_bytes()):
            self.taken.append((path.name, content))
            path.unlink()

    def downloaded(self, path):
        self.downloads.append(path.name)
        self.after_download(path)


@contextmanager
def sftp_server(root, host_keys=None, **options):
    """`options` are asyncssh's. The login trusts the first host key's fingerprint."""
    mailbox = _mailbox(root)

    def local(path):
        return root / path.decode().lstrip("/")

    class Login(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == (USER, PASSWORD)

    class Files(asyncssh.SFTPServer):
        def open(self, path, flags, attributes):
            if "read" in mailbox.denied and not flags & asyncssh.FXF_WRITE:
                raise asyncssh.SFTPPermissionDenied("no")
            file = super().open(path, flags, attributes)
            file.real_path = local(path)
            return file

        def close(self, file):
            super().close(file)
            (mailbox.downloaded if "r" in file.mode else mailbox.uploaded)(file.real_path)

        async def scandir(self, path):
            if "list" in mailbox.denied:
                raise asyncssh.SFTPPermissionDenied("no")
            for entry in list(os.scandir(local(path))):
                yield asyncssh.SFTPName(entry.name.encode(), attrs=asyncssh.SFTPAttrs.from_local(entry.stat()))

    def deniable(method, word):
        def call(server, *arguments):
            if word in mailbox.denied:
                raise (asyncssh.SFTPFailure if word == "rename" else asyncssh.SFTPPermissionDenied)("no")
            return getattr(asyncssh.SFTPServer, method)(server, *arguments)

        return call

    requests = {"posix_rename": "rename", "lstat": "stat", "realpath": "stat"}
    for method in ("mkdir", "rename", "remove", "stat", *requests):
        setattr(Files, method, deniable(method, requests.get(method, method)))

    async def listen():
        files = {"sftp_factory": lambda channel: Files(channel, chroot=bytes(root))}
        return await asyncssh.listen("127.0.0.1", 0, server_factory=Login, server_host_keys=keys, **files, **options)

    keys, loop = host_keys or [asyncssh.generate_private_key("ssh-ed25519")], asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    mailbox.url = f"sftp://{USER}@127.0.0.1:{server.get_port()}/in"
    mailbox.login = {"password": PASSWORD, "host_key": keys[0].get_fingerprint()}
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield mailbox
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        for task in (tasks := asyncio.all_tasks(loop)):
            task.cancel()
        loop.run_until_complete(asyncio.wait([*tasks, loop.create_task(asyncio.sleep(0))]))
        loop.close()


@contextmanager
def ftp_server(root, tls=None, implicit=False, before=lambda handler, command, argument: None):
    """`tls` is an Identity, and makes TLS compulsory. `before` sees each command, and returns True to swallow it."""
    mailbox = _mailbox(root)
    commands = {"MKD": "mkdir", "RNTO": "rename", "DELE": "remove", "SIZE": "stat", "MDTM": "stat"}
    commands |= {"NLST": "list", "RETR": "read"}

    class Handler(TLS_FTPHandler if tls else FTPHandler):
        authorizer, auth_failed_timeout = DummyAuthorizer(), 0

        def handle(self):
            if implicit:
                self.secure_connection(self.ssl_context)
            else:
                super().handle()

        def handle_ssl_established(self):
            if implicit:
                super().handle()

        def pre_process_command(self, line, command, argument):
            if commands.get(command) in mailbox.denied:
                self.respond("550 Denied.")
            elif not before(self, command, argument):
                super().pre_process_command(line, command, argument)

        def on_file_received(self, file):
            mailbox.uploaded(Path(file))

        def on_file_sent(self, file):
            mailbox.downloaded(Path(file))

    if tls:
        Handler.certfile, Handler.keyfile = str(tls.certificate), str(tls.key)
        Handler.tls_control_required = Handler.tls_data_required = True
    Handler.authorizer.add_user(USER, PASSWORD, str(root), perm="elradfmw")
    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    server, stop = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop()), threading.Event()
    mailbox.url = f"ftp{'s' if tls else ''}://{USER}@127.0.0.1:{server.address[1]}/in"
    mailbox.login = {"password": PASSWORD, **({"ca_file": str(tls.certificate)} if tls else {})}

    def serve():
        while not stop.is_set():
            server.ioloop.loop(timeout=0.02, blocking=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    try:
        yield mailbox
    finally:
        stop.set()
        thread.join()


def _mailbox(root):
    (root / "in").mkdir(parents=True, exist_ok=True)
    return Mailbox(root / "in")
