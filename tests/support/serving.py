"""A workspace served over HTTP on a free loopback port."""

import re
import threading
import time
from contextlib import contextmanager

import httpx

from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.server import listening

TOKEN, READ_TOKEN = "for-operators", "for-readers"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def served(workspace, *, passes=False, certificate=None):
    """Yields a client that has the token. With `passes`, the whole of `serve` runs."""
    stop = threading.Event()
    loop = threading.Thread(target=workspace.serve, args=(stop,))
    tokens = Tokens(TOKEN, READ_TOKEN)
    with listening(workspace, tokens, stop, certificate=certificate) as url, connect(url, TOKEN) as client:
        if passes:
            loop.start()
            eventually(lambda: workspace.runtime.served)
        try:
            yield client
        finally:
            stop.set()
            if passes:
                loop.join()


@contextmanager
def serving(shop):
    """The passes of `serve`, without HTTP."""
    stop, workspace = threading.Event(), shop.workspace
    thread = threading.Thread(target=workspace.serve, args=(stop,))
    thread.start()
    try:
        eventually(lambda: workspace.runtime.served)
        yield
    finally:
        stop.set()
        thread.join()


def connect(url, token=None):
    return httpx.Client(base_url=url, headers=bearer(token) if token else {}, timeout=60, trust_env=False, verify=False)


def log_in(person, token=TOKEN, name="Dispatch"):
    """Returns what the login's forms carry."""
    page = person.post("/login", data={"token": token, "name": name}, follow_redirects=True)
    return re.search(r'name="csrf" value="([^"]+)"', page.text)[1]


def codes(response):
    return response.status_code, [each["code"] for each in response.json()["errors"]]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def acknowledgment(*verdicts, group=1, number=1, type_="850", functional_id="PO"):
    """Acme's 997, with a verdict, A or R, for each document of a group."""
    accepted, count = verdicts.count("A"), len(verdicts)
    body = f"AK1*{functional_id}*{group}~"
    body += "".join(f"AK2*{type_}*{at:04}~AK5*{verdict}~" for at, verdict in enumerate(verdicts, 1))
    body += f"AK9*{'A' if accepted == count else 'P' if accepted else 'R'}*{count}*{count}*{accepted}~"
    return (
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{'ACME':15}*ZZ*{'MYCO':15}*270104*1530*U*00401*{number:09}*0*P*>~"
        f"GS*FA*ACME*MYCO*20270104*1530*{number}*X*004010~ST*997*0001~{body}SE*{body.count('~') + 2}*0001~"
        f"GE*1*{number}~IEA*1*{number:09}~"
    )
