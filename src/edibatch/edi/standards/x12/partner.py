"""An X12 trading partner: its settings, and the check that its envelopes can be written."""

from __future__ import annotations

from typing import Self

from pydantic import model_validator

from edibatch.edi.standards.x12.settings import X12EnvelopeSettings
from edibatch.edi.standards.x12.writer import X12Writer


class X12Settings(X12EnvelopeSettings):
    def writer(self) -> X12Writer:
        return X12Writer(self)

    @model_validator(mode="after")
    def _check_envelope(self) -> Self:
        interchange = ("sender", "receiver", "authorization", "security", "standards_id")
        encoder = self.writer().encoder(self.version or "00501")
        self._check_writable(encoder, *interchange, "group", "document_types", "numbers")
        if not (self.sender.id + self.receiver.id + self.authorization.value + self.security.value).isascii():
            raise ValueError("ISA has fixed widths, so its ids and passwords must be ASCII")
        return self
