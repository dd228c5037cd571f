"""What a business answer says: an 824, a 277CA or an APERAK, in which the partner's application judges documents."""

from __future__ import annotations

from dataclasses import dataclass

from edibatch.edi.acknowledgment import Finding
from edibatch.edi.notation import quoted
from edibatch.edi.writing.protocol import EnvelopeAddress


@dataclass(frozen=True, slots=True)
class Subject:
    """How an answer names documents."""

    number: str = ""
    """A reference of the document, such as an invoice number or a BHT03."""
    is_own_number: bool = True
    """False if documents may only refer to it, as they do to an order number."""
    element: str = ""
    """Where the number stands, if the answer says."""
    is_recorded: bool = True
    """False for a kind of number that a document's references may lack."""
    types: tuple[str, ...] = ()
    group: str = ""
    """GS06."""
    transaction_set: str = ""
    """ST02."""
    is_item: bool = False
    """It means one document of a set that may hold several."""
    claim: str = ""
    """CLM01, within the set that `number` names."""
    containing: str = ""
    """A pattern. Only the documents of that set whose bodies hold it are meant."""

    def __str__(self) -> str:
        named = {"claim": self.claim, "number": self.number, "set": self.transaction_set, "group": self.group}
        return " in ".join(f"{name} {quoted(value)}" for name, value in named.items() if value) or "no number"


@dataclass(frozen=True, slots=True)
class Decision:
    subject: Subject
    accepted: bool
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class BusinessAnswer:
    address: EnvelopeAddress
    """Of what it answers, so the sender is we."""
    decisions: tuple[Decision, ...]
    receipt_for: Subject | None = None
    """What it is about, should it decide nothing."""
