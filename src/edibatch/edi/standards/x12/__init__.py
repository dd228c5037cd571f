"""ASC X12."""

from edibatch.edi.delimiters import Delimiters
from edibatch.edi.standards.standard import ANONYMOUS, KeyForm, Standard
from edibatch.edi.standards.x12.acknowledgments import read_functional_acknowledgment, read_interchange_acknowledgment
from edibatch.edi.standards.x12.answers import answer_reader
from edibatch.edi.standards.x12.grammar import X12Grammar
from edibatch.edi.standards.x12.partner import X12Settings
from edibatch.edi.standards.x12.references import reference_rules
from edibatch.edi.standards.x12.replies import X12Replier
from edibatch.edi.standards.x12.roles import ROLES
from edibatch.edi.standards.x12.rules import RULES

X12 = Standard(
    name="x12",
    partner=X12Settings,
    rules=RULES,
    default_partner=ANONYMOUS,
    grammar=X12Grammar(),
    notation=Delimiters("*", ":", "^", "~"),
    map_keys={
        "type": KeyForm(r"\d{3}", "850"),
        "version": KeyForm(r"\d{6}[A-Z0-9]{0,6}", "004010"),
        "group": KeyForm("([A-Z0-9]{2})?", "PO"),
    },
    acknowledgments={
        "TA1": read_interchange_acknowledgment,
        "997": read_functional_acknowledgment,
        "999": read_functional_acknowledgment,
    },
    replier=X12Replier(),
    roles=ROLES,
    answer_reader=answer_reader,
    reference_rules=reference_rules,
    media_type="application/edi-x12",
    biztalk_encoding="0",
)
