"""Takes in an AS2 message and answers it. A positive MDN is written only after the ledger has committed the payload."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from edibatch.config import Configuration
from edibatch.core.problems import ConfigError, EdibatchError, Problem
from edibatch.core.scratch import temporary_folder
from edibatch.inbound.mdns import post_mdns
from edibatch.ledger import as2_messages, incidents
from edibatch.ledger.as2_messages import MessageKey, QueuedMdn
from edibatch.outbound.intake.inboxes import Inbox
from edibatch.runtime.logs import log, log_outcome
from edibatch.runtime.passes import Pass
from edibatch.runtime.runtime import Runtime
from edibatch.transports.address import parse_address
from edibatch.transports.as2 import As2InboxSettings, As2PortSettings, mime
from edibatch.transports.as2.inbox import PostedFile
from edibatch.transports.as2.keys import Signer, our_signer, partner_certificates
from edibatch.transports.as2.receiving import (
    Heading,
    Payload,
    Rejected,
    open_message,
    read_heading,
    too_large,
    write_mdn,
)
from edibatch.transports.protocol import Refused

_opening = threading.Semaphore(2)
"""A stranger's small message can expand to the limit before its signature is seen, so few are opened at once."""


@dataclass(frozen=True, slots=True)
class Reply:
    """The HTTP response."""

    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    afterwards: Callable[[], None] | None = None
    """To be called once the response has gone. If it is not, a later pass does the same."""


def receive_message(runtime: Runtime, headers: Mapping[str, str], body: bytes | None) -> Reply:
    """Takes in a message, and returns the response. `body` is None if it was too large to read.

    A fault on our side is raised, and gets no MDN, so that the partner posts the message again.
    """
    heading, configuration = read_heading(headers), runtime.configuration()
    ours = {name: each for name, each in _inboxes(configuration).items() if each.as2.sender == heading.receiver}
    name = next((name for name, each in ours.items() if each.as2.receiver == heading.sender), None)
    if name is None:
        rejection = Rejected("authentication-failed", "There is no agreement for this AS2-From and AS2-To.")
        return _reject(heading, rejection, None)
    inbox = ours[name]
    try:
        signer, trusted = our_signer(inbox.as2, runtime.root), partner_certificates(inbox.as2, runtime.root)
    except Refused as failure:
        raise ConfigError(failure.problem) from None
    if body is None:
        return _reject(heading, too_large(), signer)
    try:
        with _opening:
            payload = open_message(heading, mime.from_http(headers, body), inbox.as2, signer, trusted)
    except Rejected as rejection:
        return _reject(heading, rejection, signer)
    return _accept(runtime, name, inbox, heading, payload, signer)


def _inboxes(configuration: Configuration) -> dict[str, As2InboxSettings]:
    return {name: each for name, each in configuration.settings.inboxes.items() if isinstance(each, As2InboxSettings)}


def _reject(heading: Heading, rejection: Rejected, signer: Signer | None) -> Reply:
    """Answers with a negative MDN, even if that was asked for at another address, which may be a stranger's choice.

    A sender that is not waiting for it in the response learns of the rejection from the status.
    """
    fields = {"from": heading.sender[:128], "to": heading.receiver[:128], "code": rejection.reason}
    log.warning("AS2 message rejected. %s", rejection, extra={"fields": fields})
    mdn = write_mdn(heading, rejection, signer)
    return Reply(200 if heading.wants_mdn and not heading.mdn_url else 400, mdn.headers, mdn.body)


def _accept(
    runtime: Runtime, name: str, inbox: As2InboxSettings, heading: Heading, payload: Payload, signer: Signer | None
) -> Reply:
    work = Pass(runtime.pipeline("store"), lambda step, documents: None)
    key = MessageKey(heading.sender, hashlib.sha256(payload.content).hexdigest(), heading.message_id)
    with work.ledger.read() as connection:
        is_repeat = as2_messages.find(connection, key) is not None
    if not is_repeat:
        _take_in(work, name, heading, payload)
        runtime.arrived.set()
    mdn = write_mdn(heading, payload, signer)
    with work.ledger.write() as connection:
        queued = None
        if url := heading.mdn_url:
            is_from_partner = payload.is_signed and not as2_messages.could_be_replayed_to(connection, key, url)
            refusal = _refuse_address(url, inbox, work.configuration, is_from_partner)
            incidents.record(connection, "MDN address of", heading.sender, [refusal] if refusal else [], work.now)
            queued = None if refusal else QueuedMdn(url, mdn.headers, mdn.body)
        as2_messages.record(connection, key, name, queued, work.now)

    def post() -> None:
        with suppress(EdibatchError):
            post_mdns(work.ledger, inbox, runtime.root, runtime.clock)

    if queued:
        return Reply(afterwards=post)
    return Reply(200, mdn.headers, mdn.body) if heading.wants_mdn else Reply()


def _take_in(work: Pass, name: str, heading: Heading, payload: Payload) -> None:
    """Takes a payload like any file in an inbox, so one that cannot be read is kept in failed/ and needs attention."""
    map_ids = work.record_maps() if work.configuration.settings.inboxes[name].source else {}
    inbox = Inbox(work.ledger, work.admission, name, map_ids, work.now, work.progress)
    file_name = payload.file_name or f"{heading.message_id.strip('<>')}.edi"
    with temporary_folder() as scratch:
        posted = PostedFile(inbox.memory, f"as2/{heading.sender}", file_name, payload.content, scratch)
        for _ in inbox.take_from(posted, None, work.outcome.add_file):
            pass
    log_outcome(work.outcome)


def _refuse_address(
    url: str, inbox: As2InboxSettings, configuration: Configuration, is_from_partner: bool
) -> Problem | None:
    """Why the MDN may not be posted there, if it may not. Whoever names the address can make us post to it.

    No signature covers that header. So it counts as the partner's word only in a signed message that is not a replay.
    """
    try:
        address = parse_address(url)
    except ValueError:
        address = None
    hosts = {host.lower() for host in inbox.as2.receipt_hosts}
    if not hosts:
        ports = (port for port in configuration.settings.ports.values() if isinstance(port, As2PortSettings))
        hosts = {port.address.host for port in ports if port.as2.receiver == inbox.as2.receiver}
    if address is None or address.scheme not in ("http", "https"):
        what = "an address that is not an HTTP URL"
    elif address.host in hosts or (is_from_partner and not inbox.as2.receipt_hosts):
        return None
    else:
        what = f"the host {address.host[:200]}, which is not known to be the partner's"
    message = f"a message asked for its MDN to be posted to {what}. It was stored, and got its MDN in the response"
    remedy = "If the partner confirms that host, list it in the inbox's `as2.receipt_hosts`."
    return Problem("mdn-address", message, remedy)
