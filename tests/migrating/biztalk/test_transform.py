import re
from datetime import UTC, datetime

import pytest
from support.biztalk import FUNCTIONS, ORDER_MAP, compiled, stylesheet
from support.flat_files import ORDERS_TEXT, ORDERS_XSD

from edibatch import ConfigError
from edibatch.migrating.biztalk.functoids import stock_functoids
from edibatch.migrating.biztalk.stylesheet import Stylesheet

XML = (
    '<Orders xmlns="urn:shop"><Order xmlns=""><Head><Po>X1</Po></Head><Line><Qty>1</Qty><Price>2</Price></Line></Order>'
)
XML += "</Orders>"


@pytest.fixture
def application(local_shop):
    local_shop.settings["inboxes"] = {
        "erp": {"from": "in", "transform": "Map.btm.cs", "flat_file": "orders.xsd", "functions": "mine.py"}
    }
    local_shop.batch["filter"] = "inbox = 'erp'"
    local_shop.write("Map.btm.cs", compiled(stylesheet(ORDER_MAP)))
    local_shop.write("orders.xsd", ORDERS_XSD)
    local_shop.write("mine.py", FUNCTIONS)
    return local_shop


def segments(shop):
    return [each for text in shop.files().values() for each in text.split("~") if re.match("BEG|PO1|AMT", each)]


def refusal(shop):
    with pytest.raises(Exception, match=r"\[[a-z-]+\]") as caught:
        shop.flush()
    assert [path.name for path in (shop.root / "in/failed").glob("a.txt")] == ["a.txt"]
    assert shop.states() == []
    return str(caught.value)


def test_a_flat_file_goes_through_its_schema_and_its_map(application):
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    assert segments(application) == [
        *["BEG*00*SA*PO-1**20270104", "PO1*1*12*EA", "PO1*2*3*EA", "AMT*TT*19.8"],
        *["BEG*00*SA*PO-2**20270104", "PO1*3*150*CA", "AMT*TT*52.5"],
    ]


def test_the_same_input_on_another_day_is_not_sent_again(application):
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    application.wait(days=1)
    application.write("in/b.txt", ORDERS_TEXT.replace("\r\n", "\n"))
    application.flush()
    assert len(application.files()) == 1
    assert [state for _, state in application.states()] == ["delivered", "delivered"]


def test_the_functions_start_afresh_for_each_file_and_xml_needs_no_schema(application):
    del application.settings["inboxes"]["erp"]["flat_file"]
    (application.root / "map.xsl").write_text(stylesheet(ORDER_MAP), "utf-16")
    application.settings["inboxes"]["erp"]["transform"] = "map.xsl"
    application.write("in/a.xml", XML)
    application.write("in/b.xml", XML.replace("X1", "X2"))
    application.flush()
    assert [each for each in segments(application) if each.startswith("PO1")] == ["PO1*1*1*EA"] * 2


def test_a_corrected_map_repairs_what_it_made_when_the_file_is_dropped_again(application):
    application.write("Map.btm.cs", compiled(stylesheet(ORDER_MAP.replace(">SA<", ">SAXX<"))))
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    assert [state for _, state in application.states()] == ["suspended", "suspended"]
    application.write("Map.btm.cs", compiled(stylesheet(ORDER_MAP)))
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    assert [state for _, state in application.states()] == ["delivered", "delivered"]


def test_check_names_each_function_that_has_no_stand_in_and_files_stay(application):
    application.write("mine.py", "")
    call = "<xsl:value-of select=\"ScriptNS0:Lookup('userCSharp:Quoted()')\"/>"
    application.write("Map.btm.cs", compiled(stylesheet(call + ORDER_MAP)))
    assert [(each.place, each.message) for each in application.workspace.check().problems] == [
        ("Map.btm.cs:8", "the map calls Lookup of an external assembly, which has no stand-in"),
        ("Map.btm.cs:15", "the map calls `public string NextLine()`, which has no stand-in"),
        ("Map.btm.cs:16", "the map calls `public bool IsBulk(string qty)`, which has no stand-in"),
    ]
    dropped = application.write("in/a.txt", ORDERS_TEXT)
    with pytest.raises(Exception, match="missing-function"):
        application.flush()
    assert dropped.exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in/a.txt", ORDERS_TEXT.replace("0150", "01"), r"in/a.txt:5: leaves its schema orders.xsd"),
        ("in/a.txt", ORDERS_TEXT.replace("0150", "many"), r"mine.py:10: IsBulk raised ValueError"),
        ("in/a.txt", "\n", "is empty"),
        ("orders.xsd", ORDERS_XSD.replace("urn:shop", "urn:other"), r"expects \{urn:shop\}Orders"),
        ("Map.btm.cs", stylesheet('<xsl:message terminate="yes">no store</xsl:message>'), "no store"),
    ],
)
def test_a_file_that_cannot_be_mapped_is_refused_whole(application, name, text, message):
    application.write("in/a.txt", ORDERS_TEXT)
    application.write(name, text)
    assert re.search(message, refusal(application))


@pytest.mark.parametrize(
    "body",
    [
        "<a><xsl:copy-of select=\"document('{folder}/secret.xml')\"/></a>",
        '<msxsl:document href="{folder}/written.xml" xsl:extension-element-prefixes="msxsl"><a/></msxsl:document>',
    ],
)
def test_a_stylesheet_reaches_no_file(application, body):
    application.write("secret.xml", "<secret>hunter2</secret>")
    application.write("Map.btm.cs", stylesheet(body.format(folder=application.root.as_posix())))
    application.write("in/a.txt", ORDERS_TEXT)
    assert "hunter2" not in refusal(application)
    assert not (application.root / "written.xml").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (stylesheet("").replace("<xsl:template", '<xsl:include href="other.xsl"/><xsl:template', 1), "m:5: includes"),
        (stylesheet("<xsl:value-of select='a['/>"), "not valid XSLT"),
        (stylesheet("<a>"), "m:6: is neither XSLT"),
        ("<mapsource/>", "Validate Map"),
        (stylesheet('<xsl:for-each-group select="A" group-by="."/>'), "m:6: uses xsl:for-each-group, which is not in"),
        (stylesheet('<xsl:value-of select="A" separator=","/>'), "uses the `separator` of xsl:value-of"),
        (stylesheet('<xsl:value-of select="upper-case(A)"/>'), r"m:6: uses upper-case\(\)"),
        (stylesheet('<xsl:value-of select="concat(number(A), ["/>'), r"'concat\(number\(A\), \['"),
    ],
)
def test_a_mistake_in_the_stylesheet_is_named(text, message):
    with pytest.raises(ConfigError, match=message):
        Stylesheet(text, "m")


def test_a_stylesheet_may_look_up_a_table_of_its_own():
    table = '<s0:codes><code key="a">1</code></s0:codes><xsl:template'
    body = """<xsl:variable name="rows"><row>2</row></xsl:variable>
        <a><xsl:value-of select="concat(document('')//code[@key = 'a'], msxsl:node-set($rows)/row)"/></a>"""
    [made] = Stylesheet(stylesheet(body).replace("<xsl:template", table, 1), "m").run(XML.encode(), {})
    assert made.endswith(b">12</a>")


def test_the_public_maps_compile_and_run_on_their_inputs(shared):
    ran = {}
    for path in sorted((shared / "corpus/biztalk/maps").glob("*.btm.cs")):
        sheet, stock = Stylesheet(path.read_text("utf-8-sig"), path.name), stock_functoids(datetime.now(UTC))
        own = [call for call in sheet.calls if call.name not in stock]
        assert all(call.signature for call in own), path.name
        source = path.with_name(path.name.replace(".btm.cs", ".input.xml"))
        if source.exists():
            ran[path.name] = sheet.run(source.read_bytes(), stock | {call.name: lambda *_: "1" for call in own})
    assert len(ran) == 20
    assert [name for name, made in ran.items() if not made] == []


@pytest.mark.parametrize(
    ("expression", "value", "made"),
    [
        ("number(A)", "0004000862141404", "4000862141404"),
        ("A div 1000000", "3", "0.000003"),
        ("A", "1e+10", "1e+10"),
        ("concat('(', number(A), ',)')", "04000862141404", "(4000862141404,)"),
        ("substring(A * 1, 1 + 1, string-length(number(A)) - 2)", "04000862141404", "00086214140"),
        ("concat(*[text() and (1 = 1)], '')", "1e+10", "1e+10"),
        ("format-number(A, '0.00')", "1.005", "1.01"),
        ("format-number(A * 3, '#,##0.00;(#,##0.00)')", "-411.335", "(1,234.01)"),
        ("format-number(A, '0,00', 'comma')", "1.005", "1,01"),
        ("format-number(A, '0.0%')", "0.12345", "12.3%"),
        ("format-number(A, '0.00')", "9999999999999.99", "9999999999999.99"),
        ("format-number(A, '0.00')", "", "NaN"),
        ("string-length(A)", "\n  ", "0"),
        ("string-length(A)", " a ", "3"),
    ],
)
def test_numbers_and_white_space_come_out_as_in_biztalk(expression, value, made):
    comma = '<xsl:decimal-format name="comma" decimal-separator="," grouping-separator="."/><xsl:template'
    text = stylesheet(f'<R><xsl:value-of select="{expression}"/></R>').replace("<xsl:template", comma, 1)
    sheet = Stylesheet(text, "map.xsl")
    [result] = sheet.run(f'<Orders xmlns="urn:shop"><A xmlns="">{value}</A></Orders>'.encode(), {})
    assert result.endswith(f">{made}</R>".encode())


def test_a_function_with_a_hyphen_in_its_name_can_have_a_stand_in(application):
    body = ORDER_MAP.replace("userCSharp:DateCurrentDate()", "msxsl:format-date()")
    application.write("Map.btm.cs", compiled(stylesheet(body)))
    assert "`def format_date(...)`" in application.workspace.check().problems[0].remedy
    application.write("mine.py", f"{FUNCTIONS}\ndef format_date():\n    return '2027-02-03'\n")
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    assert segments(application)[0] == "BEG*00*SA*PO-1**20270203"


@pytest.mark.parametrize(
    ("call", "stand_in"), [("ScriptNS0:StringLeft('A')", "StringLeft"), ("ScriptNS0:NextLine()", "ScriptNS0_NextLine")]
)
def test_an_assemblys_method_is_not_taken_for_another_function_of_its_name(application, call, stand_in):
    application.write("Map.btm.cs", stylesheet(ORDER_MAP.replace('"Head/Po"', f'"{call}"')))
    (problem,) = application.workspace.check().problems
    assert f"`def {stand_in}(...)`" in problem.remedy

    application.write("mine.py", f"{FUNCTIONS}\ndef {stand_in}(*_):\n    return 'OWN'\n")
    application.write("in/a.txt", ORDERS_TEXT)
    application.flush()
    assert segments(application)[:2] == ["BEG*00*SA*OWN**20270104", "PO1*1*12*EA"]
