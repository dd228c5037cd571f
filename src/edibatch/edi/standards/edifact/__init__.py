"""UN/EDIFACT."""

from edibatch.edi.delimiters import Delimiters
from edibatch.edi.standards.edifact.acknowledgments import read_control
from edibatch.edi.standards.edifact.answers import answer_reader
from edibatch.edi.standards.edifact.grammar import EdifactGrammar
from edibatch.edi.standards.edifact.partner import EdifactSettings
from edibatch.edi.standards.edifact.references import reference_rules
from edibatch.edi.standards.edifact.replies import EdifactReplier
from edibatch.edi.standards.edifact.roles import ROLES
from edibatch.edi.standards.edifact.rules import RULES
from edibatch.edi.standards.standard import ANONYMOUS, KeyForm, Standard

EDIFACT = Standard(
    name="edifact",
    partner=EdifactSettings,
    rules=RULES,
    default_partner=ANONYMOUS,
    for_repetitions={"syntax": "UNOC:4"},
    grammar=EdifactGrammar(),
    notation=Delimiters("+", ":", "*", "'", "?"),
    map_keys={
        "type": KeyForm("[A-Z0-9]{1,6}", "ORDERS"),
        "version": KeyForm(r"\w{1,3}:\w{1,3}:\w{1,3}(:[\w.-]{0,6}){0,3}", "D:96A:UN"),
        "group": KeyForm(r"\w{0,6}", "ORDERS"),
    },
    acknowledgments={"CONTRL": read_control},
    replier=EdifactReplier(),
    roles=ROLES,
    answer_reader=answer_reader,
    reference_rules=reference_rules,
    media_type="application/edifact",
    biztalk_encoding="1",
)
