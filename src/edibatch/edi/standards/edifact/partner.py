"""An EDIFACT trading partner: its settings, and the check that its envelopes can be written."""

from __future__ import annotations

from typing import Self

from pydantic import model_validator

from edibatch.edi.standards.edifact.settings import EdifactEnvelopeSettings
from edibatch.edi.standards.edifact.writer import EdifactWriter


class EdifactSettings(EdifactEnvelopeSettings):
    def writer(self) -> EdifactWriter:
        return EdifactWriter(self)

    @model_validator(mode="after")
    def _check_envelope(self) -> Self:
        if not self.ung and (self.document_types or self.group.model_fields_set or self.numbers.group.model_fields_set):
            raise ValueError("the group's fields and numbers are written only with `ung: true`")
        for party in (self.sender, self.receiver):
            if self.syntax_version < 4 and (party.sub_id or len(party.routing) > 14):
                raise ValueError("a `sub_id`, or a `routing` of more than 14 characters, needs syntax version 4")
        texts = ("sender", "receiver", "password", "application_reference", "priority", "agreement")
        self._check_writable(self.writer().encoder, *texts, "group", "document_types", "numbers")
        return self
