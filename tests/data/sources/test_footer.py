import csv
import io

import openpyxl
import pytest
from support.sources import refusal


@pytest.fixture(params=["csv", "xlsx"])
def read(request, sources):
    def read(text, **settings):
        if request.param == "csv":
            return sources.read(text, "kind", **settings).values("kind")
        book = openpyxl.Workbook()
        for row in csv.reader(text.splitlines()):
            book.active.append(row)
        book.save(content := io.BytesIO())
        return sources.read(content.getvalue(), "kind", file="rows.xlsx", **settings).values("kind")

    return read


def test_a_row_that_looks_like_a_total_is_data(read):
    assert read("kind,amount\nA,2\nB,3\nSubtotal,5\nTotal,\n") == ["A", "B", "Subtotal", "Total"]


def test_footer_counts_the_last_rows_that_are_not_blank(read):
    assert read("kind,amount\nTax,5\n\nTotal,105\n,\nPrinted at noon\n\n", footer=2) == ["Tax"]
    assert read("kind,amount\nTax,5\n", footer=2) == []


def test_a_short_last_row_names_footer(sources):
    problem = refusal(sources.read, "kind,amount\nTax,5\n\n(1 row affected)\n", "kind")
    assert (problem.code, problem.place) == ("ragged-row", "rows.csv:4")
    assert "`footer:`" in problem.remedy
