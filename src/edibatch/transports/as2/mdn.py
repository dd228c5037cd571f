"""Reads the MDN that answers a message of ours, and judges from it whether the partner has the message."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cryptography import x509

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.transports.as2 import mime
from edibatch.transports.protocol import SETTLE_REMEDY, InDoubt, Receipt, Refused, one_line


@dataclass(frozen=True, slots=True)
class Mdn:
    """What an MDN says. Anyone could have written it, unless `is_signed_by` says otherwise."""

    message_id: str
    disposition: str
    digest: str
    """The MIC, or empty."""
    entity: bytes
    signed_part: bytes | None
    signature: bytes

    @property
    def is_positive(self) -> bool:
        return bool(re.fullmatch(r"processed *(/ *warning\b.*)?", self.disposition, re.IGNORECASE))

    def is_signed_by(self, trusted: Sequence[x509.Certificate]) -> bool:
        return self.signed_part is not None and mime.verified(self.signed_part, self.signature, trusted) is not None

    def judge(self, digests: str, *, signed: bool, signature_required: bool, replayed: bool) -> Receipt:
        """The receipt to keep, if the partner has processed the message. Raises Refused or InDoubt otherwise.

        `digests` are the MICs of what was sent. `replayed` says that an earlier attempt may have reached the partner.
        """
        receipt = Receipt(self.message_id, self.disposition, signed, self.entity)
        is_duplicate = "duplicate" in self.disposition.lower()
        if not self.is_positive:
            # A partner that cannot tell who sent a message cannot sign, so a refusal counts without a signature.
            message = f"the partner's MDN says: {self.disposition}"
            if replayed or is_duplicate:  # Some servers answer a message that they already have with an error.
                message += ". It may have arrived earlier"
                raise InDoubt(Problem("receipt-negative", message, SETTLE_REMEDY), receipt)
            remedy = "It will be sent again under a new Message-ID. Compare `as2` with what the partner has set up."
            raise Refused(Problem("receipt-negative", message, remedy), receipt)
        if signature_required and not signed:
            fault = "is not signed" if self.signed_part is None else "is not signed by `partner_certificate`"
            raise InDoubt(Problem("receipt-signature", f"the MDN says processed, but {fault}", SETTLE_REMEDY), receipt)
        # A server that knows a replay by its Message-ID does not open it, and so has no MIC to give.
        may_lack_mic = replayed if is_duplicate else not signed
        is_proof = self.digest in digests.split() if self.digest else may_lack_mic
        if not is_proof:
            fault = "with another MIC" if self.digest else "without a MIC"
            message = f"the MDN says {self.disposition}, but {fault}, so it does not prove what the partner has"
            receipt = replace(receipt, disposition=f"{self.disposition}, but {fault}")
            raise InDoubt(Problem("receipt-digest", message, SETTLE_REMEDY), receipt)
        return receipt


def read_mdn(headers: Mapping[str, str], body: bytes) -> Mdn | None:
    """None for anything but an MDN."""
    if len(body) > limits.RESPONSE_BYTES:
        return None
    entity = mime.from_http(headers, body)
    try:
        report, signed_part, signature = entity, None, b""
        if mime.headers_of(entity).get_content_type() == "multipart/signed":
            signed_part, signature_part = mime.parts_of(entity)
            report, signature = signed_part, mime.body_of(signature_part)
        (notification,) = (
            part
            for part in mime.parts_of(report)
            if mime.headers_of(part).get_content_type() == "message/disposition-notification"
        )
        fields = mime.headers_of(mime.body_of(notification).lstrip() + b"\r\n\r\n")
    except mime.MALFORMED:
        return None
    disposition = one_line(str(fields.get("Disposition", "")).partition(";")[2])
    if not disposition:
        return None
    return Mdn(
        message_id=f"<{one_line(str(fields.get('Original-Message-ID', ''))).strip('<>')}>",
        disposition=disposition,
        digest=str(fields.get("Received-Content-MIC", "")).partition(",")[0].strip(),
        entity=entity,
        signed_part=signed_part,
        signature=signature,
    )
