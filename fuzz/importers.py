"""Fuzzes `import` and the reader of BizTalk's XML: any input gives a clear error, or files that pass `check`.

    pip install atheris
    python fuzz/importers.py -max_total_time=300

Random bytes rarely make XML or a zip, so each input is a list of edits to one of the tests' small samples.
"""

import io
import re
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["edibatch.migrating.biztalk", "edibatch.migrating.importers"]):
    from edibatch.migrating import biztalk, importers

from support.imports import DIRECTORY, INVOICE_XSD, ORDERS_EDIMAP, zipped

from edibatch.core.problems import EdibatchError
from edibatch.edi.schema import Library

DOCUMENTS = """<All><UNB><UNB2><UNB2.1>A</UNB2.1></UNB2></UNB>
<X12_00401_810><ST><ST01>810</ST01><ST03>004010X</ST03></ST><N1Loop1><TDS><TDS01>-1.50</TDS01></TDS></N1Loop1>
</X12_00401_810><EFACT_D96A_ORDERS><UNH><UNH2><UNH2.1>ORDERS</UNH2.1></UNH2></UNH>
<CUX><C504_2><C50401>2</C50401></C504_2><C504_3/><CUX03>1</CUX03></CUX></EFACT_D96A_ORDERS></All>"""
CONTROL = """<ControlMessage><PAM_Control><ActionType>EdiBatchOverride</ActionType><BatchId>1</BatchId>
<EdiMessageType>0</EdiMessageType></PAM_Control></ControlMessage>"""
IMPORTING = ORDERS_EDIMAP.replace("<medi:description", '<medi:import resource="in" namespace="x"/><medi:description')
IMPORTING = IMPORTING.replace('xmltag="customer"', 'xmltag="customer" segref="y:HDR" minOccurs="0" truncatable="true"')
WORD = re.compile(r"([\w.-]+)")


def edited(text, data):
    """Each edit replaces a word, here or everywhere, by another of the sample's or by new text."""
    for _ in range(data.ConsumeIntInRange(0, 6)):
        pieces = WORD.split(text)
        if not (words := range(1, len(pieces), 2)):
            break
        at, other = (words[data.ConsumeIntInRange(0, len(words) - 1)] for _ in range(2))
        new = pieces[other] if data.ConsumeBool() else data.ConsumeUnicodeNoSurrogates(data.ConsumeIntInRange(0, 6))
        text = text.replace(pieces[at], new) if data.ConsumeBool() else "".join([*pieces[:at], new, *pieces[at + 1 :]])
    return text[:100_000]


def import_bytes(content):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "in").write_bytes(content)
        try:
            importers.plan_import(root / "in", root).write(root)
        except EdibatchError:
            assert [path.name for path in root.iterdir()] == ["in"]
            return
        assert Library(root / "schemas").check() == []


def test_one(raw):
    data = atheris.FuzzedDataProvider(raw)
    target = data.ConsumeIntInRange(0, 6)
    if target < 2:
        try:
            biztalk.read_xml(io.BytesIO(edited([DOCUMENTS, CONTROL][target], data).encode()), "in")
        except EdibatchError:
            return
    elif target < 5:
        import_bytes(edited([INVOICE_XSD, ORDERS_EDIMAP, IMPORTING][target - 2], data).encode())
    elif target == 5:
        name = data.PickValueInList(list(DIRECTORY))
        import_bytes(zipped({**DIRECTORY, name: edited(DIRECTORY[name], data).encode("cp437", "replace")}))
    else:
        content = bytearray(zipped(DIRECTORY))
        while data.remaining_bytes():
            content[data.ConsumeIntInRange(0, len(content) - 1)] = data.ConsumeIntInRange(0, 255)
        import_bytes(content)


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one)
    atheris.Fuzz()
