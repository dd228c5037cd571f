"""pyas2lib as the trading partner ACME. It is under the GPL, so it is only ever imported in a process of its own.

The process answers AS2 messages, and knows a duplicate by any earlier message with its id, as django-pyas2 does.
"""

import json
import logging
import re
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock


class Pyas2:
    """The tests' side. Bytes travel as Latin-1 text."""

    def __init__(self, url):
        self.url = url

    def ask(self, action, **arguments):
        import httpx

        return httpx.post(f"{self.url}/{action}", json=arguments, trust_env=False, timeout=60).json()

    def processed(self):
        """The payloads that it has accepted since the last call."""
        return [text.encode("latin-1") for text in self.ask("processed")]

    def message(self, payload, **partner):
        """The headers and body of a message to MYCO. `partner` holds the arguments of pyas2lib's Partner."""
        made = self.ask("message", payload=payload.encode().decode("latin-1"), **partner)
        return made["headers"], made["body"].encode("latin-1")

    def verdict(self, headers, body):
        """What it makes of an MDN for one of its messages: a status, and the details."""
        return self.ask("verdict", headers=dict(headers), body=body.decode("latin-1"))


@contextmanager
def pyas2lib_partner(theirs, ours):
    """Messages to /as2/lose get no answer, and those to /as2/distrust fail their authentication."""
    from support.endpoints import serving

    with serving(__file__, theirs.key, theirs.certificate, ours.certificate) as url:
        yield Pyas2(url)


def _import_pyas2lib():
    """oscrypto 1.3.0 cannot read an OpenSSL version whose patch number has two digits."""
    search = re.search

    def lenient(pattern, *arguments):
        return search(pattern.replace(r"\d[a-z]", r"\d+[a-z]") if isinstance(pattern, str) else pattern, *arguments)

    with mock.patch("re.search", lenient):
        import pyas2lib
    return pyas2lib


def _serve(key_file, certificate_file, our_certificate_file, port):
    logging.disable()
    as2 = _import_pyas2lib()
    certificate, ours = Path(certificate_file).read_bytes(), Path(our_certificate_file).read_bytes()
    key = Path(key_file).read_bytes() + certificate
    acme = as2.Organization("ACME", sign_key=key, decrypt_key=key, domain="acme.example")
    seen, processed, sent = set(), [], {}

    def raw(headers, body):
        return "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode() + b"\r\n" + body

    def unfolded(headers):
        return {name: " ".join(value.split()) for name, value in headers.items()}

    def message(payload, mdn_url=None, **partner):
        acme.mdn_url = mdn_url
        myco = as2.Partner("MYCO", verify_cert=ours, encrypt_cert=ours, validate_certs=False, **partner)
        made = as2.Message(acme, myco)
        made.build(payload.encode("latin-1"), filename="orders.edi")
        sent[made.message_id] = made
        return {"headers": unfolded(made.headers), "body": made.content.decode("latin-1")}

    def verdict(headers, body):
        return as2.Mdn().parse(raw(headers, body.encode("latin-1")), lambda message_id, _: sent.get(message_id))

    def take_processed():
        return [processed.pop(0) for _ in range(len(processed))]

    actions = {"/message": message, "/verdict": verdict, "/processed": take_processed}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path in actions:
                self.answer({}, json.dumps(actions[self.path](**json.loads(body))).encode())
                return
            trusted = certificate if self.path.endswith("distrust") else ours
            received = as2.Message()
            status, _, mdn = received.parse(
                raw(self.headers, body),
                lambda name: acme,
                lambda name: as2.Partner(name, verify_cert=trusted, validate_certs=False),
                lambda message_id, _: message_id in seen,
            )
            seen.add(received.message_id)
            if status == "processed":
                processed.append(received.content.decode("latin-1"))
            if not self.path.endswith("lose"):
                self.answer(unfolded(mdn.headers), mdn.content)

        def answer(self, headers, body):
            self.send_response(200)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
