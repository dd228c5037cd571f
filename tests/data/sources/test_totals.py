import csv
import io

import openpyxl
import pytest
from support.sources import refusal

from edibatch.data.sources import ROW

HEADER = "order,sku,qty,price\n"
FIRST = "1001,A,2,1.50\n1001,B,10,1200.00\n"
SECOND = "1002,C,5,0.25\n"
DATA = list(map(tuple, csv.reader((FIRST + SECOND).splitlines())))
COLUMNS = "order sku qty price"


@pytest.fixture(params=["csv", "xlsx"])
def read(request, sources):
    def read(text, columns=COLUMNS, **settings):
        if request.param == "csv":
            return sources.read(HEADER + text, columns, **settings)
        book = openpyxl.Workbook()
        for row in csv.reader((HEADER + text).splitlines()):
            book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
        book.save(content := io.BytesIO())
        return sources.read(content.getvalue(), columns, file="rows.xlsx", **settings)

    return read


@pytest.mark.parametrize(
    "subtotal",
    [
        "Subtotal,,12,1201.50",
        'Total:,,12,"$1,201.5"',
        ",SUB-TOTAL,12,",
        "1001 Total,,12,",
        "Total for 1001,,,1201.50",
        "Zwischensumme,,12,",
        "Subtotal,,,",
        "Subtotal,,12",
    ],
)
def test_a_subtotal_that_adds_up_is_passed_over(read, subtotal):
    loaded = read(f"{FIRST}{subtotal}\n\n{SECOND}")
    assert loaded.select(*COLUMNS.split()) == DATA
    assert loaded.values(ROW) == [2, 3, 6]


def test_totals_may_cover_subtotals_and_groups_of_one_row(read):
    region = f"{FIRST}Total,,12,\n{SECOND}Total,,5,\nTotal,,17,\n"
    assert read(f"{region}{region}Grand total,,34,\n").select(*COLUMNS.split()) == DATA * 2


def test_a_subtotal_is_found_whichever_columns_are_read(read):
    assert read(f"{FIRST},Subtotal,12,\n{SECOND}", "qty").values("qty") == ["2", "10", "5"]


def test_sums_follow_the_decimal_mark(read):
    rows = '1,A,1,"1.000,5"\n1,B,1,"0,25"\nSumme,,,"1.000,75"\n2,C,1,3\n'
    assert read(rows, decimal=",").values("price") == ["1000.5", "0.25", "3"]


@pytest.mark.parametrize(
    "row",
    [
        "Total,Cereal,12,",
        "Total Wine,,12,",
        "Totally,,12,",
        "1003,Total,12,",
        "1001,Total,7,",
        "1001,Total,12,1201.50",
        "Total,7,12,3",
    ],
)
def test_data_that_only_resembles_a_subtotal_is_data(read, row):
    loaded = read(f"{FIRST}{row}\n{SECOND}")
    assert loaded.select(*COLUMNS.split()) == [*DATA[:2], tuple(cell or None for cell in row.split(",")), DATA[2]]


@pytest.mark.parametrize(
    ("row", "kept", "qty"),
    [
        ("Subtotal,,13,", ("Subtotal", None), "13"),
        ("1001,Subtotal,12,", ("1001", "Subtotal"), "12"),
        ("1001,Subtotal,12,1201.50", ("1001", "Subtotal"), "12"),
        ("1001,Subtotal,10,1200.00", ("1001", "Subtotal"), "10"),
        ("1001,Subtotal,6,", ("1001", "Subtotal"), "6"),
        ("Total,,10,", ("Total", None), "10"),
        ("Total,0,12,1201.50", ("Total", None), "12"),
    ],
)
def test_a_row_that_may_be_either_keeps_its_words_and_has_its_numbers_set_aside(read, row, kept, qty):
    loaded = read(f"{FIRST}{row}\n{SECOND}")
    assert loaded.select("order", "sku", "qty")[2] == (*kept, None)
    assert loaded.bad_cells("qty") == [None, None, f"{qty}, in what may be a row of subtotals", None]
    assert read(f"{FIRST}{row}\n{SECOND}", footer=0).values("qty") == ["2", "10", qty, "5"]


def test_footer_settles_what_lies_below_the_data(sources):
    content = "kind,amount\nTax,5\nTotal,105\n"
    problem = refusal(sources.read, content, "kind")
    assert (problem.code, problem.place) == ("ambiguous-footer", "rows.csv:3")
    assert sources.read(content, "kind", footer=0).values("kind") == ["Tax", "Total"]
    assert sources.read(content, "kind", footer=1).values("kind") == ["Tax"]
    assert "`footer:`" in refusal(sources.read, content + "\nPrinted at noon\n\n", "kind").remedy
    assert sources.read(content + "\nPrinted at noon\n\n", "kind", footer=2).values("kind") == ["Tax"]
