import re
from pathlib import Path

from support.schemas import faults, library

from edibatch.core.documents import DocumentType


def test_the_manuals_examples_work(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/schemas.md").read_text(encoding="utf-8")
    acme, notice = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    schemas = library(tmp_path, acme=acme, notice=notice)
    assert schemas.check() == []
    text = "BSN*00*S1*20270104*1530~HL*1**S~REF*CN*1~REF*BM*2~N1*BT*A~HL*2*1*I~LIN**UP*1~SN1**1*EA~CTT*2~"
    assert faults(schemas.validator(DocumentType("x12", "856", "004010")), text) == [("unknown-code", 6, "N101")]
