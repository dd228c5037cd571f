"""The soak's AS2 partner. It posts each message until a worker gives a positive MDN, and never again after that."""

import random
import threading
from collections import Counter, deque
from http.client import HTTPConnection, HTTPException

_POSITIVE = b"MDN-sent-automatically; processed\r\n"
_TIMEOUT_SECONDS = 5
"""Shorter than a worker's pause, so that the paused one and another may both take the message."""


class As2Partner:
    def __init__(self, ports):
        """`ports` has the loopback port of each worker, or 0 while it is not listening."""
        self._ports = ports
        self.waiting = deque()
        """Each message's number and text."""
        self.done = Counter()

    def keep_posting(self, stop: threading.Event) -> None:
        while not stop.wait(0.05):
            if ports := [port for port in self._ports if port]:
                self.post_all(random.choice(ports))

    def post_all(self, port: int) -> None:
        """In order, up to the first that gets no positive MDN."""
        while self.waiting and self._post(port, *self.waiting[0]):
            self.waiting.popleft()
            self.done["AS2 messages"] += 1
        self.done["AS2 posts without a positive MDN"] += bool(self.waiting)

    def _post(self, port: int, number: int, text: str) -> bool:
        headers = {
            "AS2-Version": "1.2",
            "AS2-From": "HUB",
            "AS2-To": "MYCO",
            "Message-ID": f"<{number}@hub.example>",
            "Content-Type": "application/edi-x12",
            "Disposition-Notification-To": "edi@hub.example",
        }
        connection = HTTPConnection("127.0.0.1", port, timeout=_TIMEOUT_SECONDS)
        try:
            connection.request("POST", "/as2", text.encode(), headers)
            return _POSITIVE in connection.getresponse().read()
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
