import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from support.sources import refusal

from edibatch.data.sources import BLOCK, ROW, RequestedColumns


def workbook(**sheets):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, form = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = form or written.number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(sources, rows, columns, **settings):
    return sources.read(workbook(Orders=rows), columns, file="rows.xlsx", **settings)


def test_cells_are_read_as_the_user_sees_them(sources):
    cases = [
        ((1040, "00000"), "01040"),
        ((10401234, r"00000\-0000"), "01040-1234"),
        ((12345678905, "000000000000"), "012345678905"),
        ((1234567, "00000"), "1234567"),
        ((10401234, r"[<=99999]00000;00000\-0000"), "01040-1234"),
        ((1040, r"[<=99999]00000;00000\-0000"), "01040"),
        ((7, '"PO-"0000'), "PO-0007"),
        ((123456, r"\D\-00000"), "D-123456"),
        ((7, "#000"), "007"),
        ((7, '0 "kg"'), "7"),
        ((9.9, "0.00"), "9.90"),
        ((1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)'), "1234.50"),
        ((1.005, "0.00"), "1.005"),
        ((0.19, "0.00%"), "0.19"),
        (0.1 + 0.2, "0.3"),
        (12.0, "12"),
        (1e-7, "0.0000001"),
        (400000000017, "400000000017"),
        ("007", "007"),
        (True, "true"),
        (date(2027, 3, 4), "2027-03-04"),
        ((datetime(2027, 3, 4), "mm/dd/yyyy"), "2027-03-04"),  # noqa: DTZ001
        (datetime(2027, 3, 4, 23, 30), "2027-03-04T23:30:00"),  # noqa: DTZ001
        (time(9, 5), "09:05:00"),
        ("two_x000D_\nlines", "two\r\nlines"),
        ((None, "0.00"), None),
    ]
    loaded = read(sources, [["id", "value"], *([1, cell] for cell, _ in cases)], "id value")
    assert loaded.values("value") == [shown for _, shown in cases]
    assert loaded.bad_cells("value") is None


def with_parts(rows, strings):
    """A workbook with this XML in it, for what openpyxl does not write."""
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    with zipfile.ZipFile(io.BytesIO(workbook(Orders=[]))) as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"
    related = f'<Relationship Id="strings" Type="{kind}" Target="sharedStrings.xml"/></Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("</Relationships>", related)
    parts["xl/sharedStrings.xml"] = f"<sst {space}>{''.join(f'<si>{each}</si>' for each in strings)}</sst>"
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {space}><sheetData>{''.join(rows)}</sheetData></worksheet>"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_shared_strings_and_cells_that_do_not_say_where_they_are(sources):
    strings = ["<t>id</t>", "<t>name</t>", "<r><t>Tō</t></r><r><t>kyō</t></r><rPh><t>guide</t></rPh>"]
    strings += ["<t>a_x005F_x000D_b &amp; c</t>"]
    rows = [
        '<row><c t="s"><v>0</v></c><c/><c t="s"><v>1</v></c></row>',
        '<row><c><v>1</v></c><c r="C2" t="s"><v>2</v></c></row>',
        '<row r="5"><c r="B5"/><c t="s"><v>3</v></c></row>',
        '<row><c t="d"><v>2027-03-04T00:00:00</v></c><c r="C6" t="str"><f>""</f><v/></c></row>',
    ]
    assert sources.read(with_parts(rows, strings), "id name", file="rows.xlsx").select("id", "name", ROW) == [
        ("1", "Tōkyō", 2),
        (None, "a_x000D_b & c", 5),
        ("2027-03-04", None, 6),
    ]


def test_a_long_sheet_is_read_whole_and_a_cut_one_not_at_all(sources):
    rows = ['<row><c t="s"><v>0</v></c></row>', *(f"<row><c><v>{number}</v></c></row>" for number in range(2, 5000))]
    loaded = sources.read(with_parts(rows, ["<t>id</t>"]), "id", file="rows.xlsx")
    assert loaded.select("id", ROW) == [(str(number), number) for number in range(2, 5000)]
    cut = with_parts([*rows, "<row><!--"], ["<t>id</t>"])
    assert refusal(sources.read, cut, "id", file="rows.xlsx").code == "unreadable"


def test_a_cell_with_no_usable_value_is_set_aside(sources):
    loaded = read(sources, [["value"], ["#N/A"], [614141000000001234], ["=1+1"], [5]], "value")
    assert loaded.values("value") == [None, None, None, "5"]
    error, rounded, formula, _ = loaded.bad_cells("value")
    assert error == "#N/A"
    assert "only 15 digits" in rounded
    assert "never calculated" in formula


def test_titles_margins_and_empty_rows_are_passed_over(sources):
    rows = [["Orders"], [], [None, " ID ", "Qty"], [None, "A", 1], [], [None, "B"]]
    assert read(sources, rows, "id qty").select("id", "qty", ROW) == [("A", "1", 4), ("B", None, 6)]
    assert read(sources, rows, RequestedColumns(["id"], blocks=True)).values(BLOCK) == [1, 2]


def test_dates_may_count_from_1904(sources):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.MAC_EPOCH
    for row in (["day"], [date(2027, 3, 4)]):
        book.active.append(row)
    book.save(content := io.BytesIO())
    assert sources.read(content.getvalue(), "day", file="rows.xlsx").values("day") == ["2027-03-04"]


def test_a_merged_cell_holds_for_each_of_its_rows(sources):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Orders=[["id", "qty"], ["A", 1], [None, 2], [], [None, 3]])))
    book.active.merge_cells("A2:A4")
    book.save(content := io.BytesIO())
    loaded = sources.read(content.getvalue(), "id qty", file="rows.xlsx")
    assert loaded.select("id", "qty") == [("A", "1"), ("A", "2"), (None, "3")]


def test_true_dates_and_numbers_mix_with_those_typed_as_text(sources):
    rows = [["day", "qty"], [date(2027, 3, 4), 1.234], ["05.03.2027", "1.234"]]
    loaded = read(sources, rows, "day qty", decimal=",", types={"day": "date %d.%m.%Y", "qty": "decimal"})
    assert loaded.select("day", "qty") == [("2027-03-04", "1.234"), ("2027-03-05", "1234")]


def test_the_sheet_is_the_one_with_the_columns_unless_two_have_them(sources):
    sheets = {"Empty": [], "Notes": [["Read me"]], "January": [["id"], ["A"]]}
    assert sources.read(workbook(**sheets), "id", file="rows.xlsx").values("id") == ["A"]
    content = workbook(**sheets, February=[["id"], ["B"]])
    assert refusal(sources.read, content, "id", file="rows.xlsx").code == "ambiguous-sheet"
    assert sources.read(content, "id", file="rows.xlsx", sheet="february").values("id") == ["B"]
    assert refusal(sources.read, content, "id", file="rows.xlsx", sheet="Febuary").remedy == "Did you mean February?"


@pytest.mark.parametrize("content", [b"", b"id\n1\n", workbook(Orders=[["id"]])[:-200]], ids=["empty", "text", "cut"])
def test_what_is_no_workbook_is_refused(sources, content):
    assert refusal(sources.read, content, "id", file="rows.xlsx").code == "unreadable"
