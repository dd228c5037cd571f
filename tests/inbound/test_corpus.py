"""Inbound maps read the public files of ../shared/corpus."""

from textwrap import dedent

import pytest

from edibatch import Workspace

MAPS = {
    "850": """
        - BEG*00*{kind}*{number}**{ccyymmdd(day)}
        - optional: true
          segments: ["N1*BT*{party}", "N4*{city}"]
        - into: lines
          segments:
            - PO1*{line}*{num(qty)}*{uom}*{num(price)}**{qualifier('VP', vendor_part)}*{vendor_part}
            - optional: PID*F****{description}
    """,
    "810": """
        - BIG*{ccyymmdd(day)}*{number}**{po}
        - N1*BT*{party}
        - N4*{city}
        - into: lines
          segments:
            - IT1*{line}*{num(qty)}*{uom}*{num(price)}**{qualifier('UA', code)}*{code}
            - PID*F****{description}
        - TDS*{implied(total, 2)}
    """,
    "856": """
        - BSN*{purpose}*{number}*{ccyymmdd(made)}*{hhmm(made)}
        - level: S
          segments:
            - N1*SF*{party}
            - N4*{city}
            - level: O
              segments:
                - PRF*{po}
                - &items {level: I, into: lines, optional: true, segments: ["SN1*{line}*{num(qty)}"]}
                - {level: P, into: packs, optional: true, segments: ["MAN*GM*{mark}", *items]}
    """,
    "ORDERS": """
        - BGM+220+{number}
        - NAD+BY+{party}
        - into: lines
          segments:
            - LIN+{line}++{item}
            - optional: QTY+21:{num(qty)}
            - optional: QTY+1:{num(qty)}
            - optional: PRI+AAA:{num(price)}
        - UNS+S
    """,
    "INVOIC": """
        - BGM+{kind}+{number}
        - optional: NAD+BY+{party}
        - into: lines
          segments:
            - LIN+{line}++{item}
            - QTY+{qty_kind}:{num(qty)}
            - PRI+{price_kind}:{num(price)}
        - UNS+S
        - {into: totals, segment: "MOA+{kind}:{num(amount)}"}
    """,
}
FILES = [
    ("850", "x12/blueseer__ACME_850.txt", {"city": "DILLON"}, {"qty": "260 208", "vendor_part": "433332 33331"}),
    ("810", "x12/staedi__simple810.edi", {"total": "2554.38"}, {"qty": "16 13 32 51 9 85 1 50 100"}),
    ("810", "x12/staedi__invoice810_po850_dual.edi", {"city": "TEMPLE"}, {"qty": "16 13 32 51 9 85 1 50 100"}),
    ("856", "x12/x12-types__004060_856.edi", {"made": "2011-12-06T14:24:28"}, {"qty": "24 6"}),
    ("856", "x12/vscode-edi-x12-support__old.edi", {"city": "RENO", "po": "6218"}, {"qty": "4"}),
    ("ORDERS", "edifact/smooks-edi-cartridge__ORDERS_D.03B_Interchange.txt", {}, {"qty": "25 25 16 10"}),
    ("ORDERS", "edifact/edifactconverter__ORDERS_D01B.txt", {}, {"item": "GTIN1233456 GTIN8734652"}),
    ("ORDERS", "edifact/vscode-edi-support__sample-orders-minified.edifact", {}, {"price": "27.5 10.87 3.85"}),
    ("INVOIC", "edifact/smooks-edi-cartridge__invoic.txt", {"number": "539602"}, {"price": "9.83 25"}),
    ("INVOIC", "edifact/staedi__invoic_d97b_una.edi", {"party": "792820524"}, {"price": "1.179 20.5"}),
]
FAULTY = [
    ("850", "x12/vscode-edi-support__x12.minify.edi", "required-rule"),
    ("ORDERS", "edifact/staedi__orders-with-group.edi", "wrong-count"),
    ("INVOIC", "edifact/staedi__invoic_d93a_una.edi", "not-a-date"),
    ("INVOIC", "edifact/pydifact__invoice1.edi", "not-a-date"),
]


def render(folder, type_, path):
    (folder / "maps").mkdir()
    (folder / "edibatch.yaml").write_text("{}")
    heading = f"name: m\ndirection: inbound\nstandard: {path.parent.name}\ntype: {type_}\ninto: heads\nsegments:"
    (folder / "maps/m.yaml").write_text(heading + dedent(MAPS[type_]))
    with Workspace(folder) as workspace:
        assert workspace.check().problems == []
        return workspace.render("m", input=path)


@pytest.mark.parametrize(("type_", "name", "head", "lines"), FILES, ids=[each[1] for each in FILES])
def test_a_real_file_becomes_rows(shared, tmp_path, type_, name, head, lines):
    rendering = render(tmp_path, type_, shared / "corpus" / name)
    assert rendering.faulty == []
    assert rendering.rows["heads"][0].items() >= head.items()
    assert {column: " ".join(row[column] for row in rendering.rows["lines"]) for column in lines} == lines


@pytest.mark.parametrize(("type_", "name", "code"), FAULTY)
def test_a_real_file_with_a_fault_of_its_own_is_left_out(shared, tmp_path, type_, name, code):
    (faulty,) = render(tmp_path, type_, shared / "corpus" / name).faulty
    assert faulty.problems[0].code == code
