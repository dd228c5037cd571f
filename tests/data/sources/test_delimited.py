import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.sources import refusal

from edibatch.core import limits
from edibatch.data.sources import BLANKS, BLOCK, FILE, ROW, RequestedColumns

CLEAN = 'id,name,zip\n1,"Smith, Jones",01040\n#2,Malmö,\n'
ROWS = [("1", "Smith, Jones", "01040"), ("#2", "Malmö", None)]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN, [2, 3]),
        (CLEAN.rstrip(), [2, 3]),
        (CLEAN + "\n\n", [2, 3]),
        (CLEAN + "\x1a", [2, 3]),
        (CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        (CLEAN.replace("\n", "\r\n", 1), [2, 3]),
        (CLEAN.encode("utf-8-sig"), [2, 3]),
        (CLEAN.encode("utf-16"), [2, 3]),
        (b"\xfe\xff" + CLEAN.encode("utf-16-be"), [2, 3]),
        ("id;name;zip\n1;Smith, Jones;01040\n#2;Malmö;\n", [2, 3]),
        ("id\tname\tzip\n1\tSmith, Jones\t01040\n#2\tMalmö\t\n", [2, 3]),
        ("id|name|zip\n1|Smith, Jones|01040\n#2|Malmö|\n", [2, 3]),
        ("sep=;\nid;name;zip\n1;Smith, Jones;01040\n#2;Malmö;\n", [3, 4]),
        (CLEAN.replace("id,name,zip", "ID,Name ,ZIP"), [2, 3]),
        ('id, name, "zip"\n1, "Smith, Jones", 01040\n#2, Malmö, \n', [2, 3]),
        ('Orders, by id\n\n"Run\nat noon",,\nid\n' + CLEAN, [7, 8]),
        ('id,name,zip\n\n1,"Smith, Jones",01040\n,,\n  \n , , \n#2,Malmö,\n', [3, 7]),
        ('id,name,zip\n1,"Smith, Jones",01040\n,,\n#2,Malmö,\n', [2, 4]),
        ('id,name,zip\n1,"Smith, Jones",01040\nid,name,zip\n#2,Malmö,\n', [2, 4]),
        (CLEAN.replace("#2", "\ufeffid,name,zip\n#2").encode("utf-8-sig"), [2, 4]),
        ('id, name, zip\n1, "Smith, Jones", 01040\nid, name, zip\n#2, Malmö, \n', [2, 4]),
        (CLEAN.replace("zip\n", "zip\n--,----,---\n"), [3, 4]),
        ('id,name,zip,\n1,"Smith, Jones",01040,\n#2,Malmö,\n', [2, 3]),
        ('note,zip,id,name\n"two\nlines",01040,1,"Smith, Jones"\n,,#2,Malmö\n', [2, 4]),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows_and_its_own_line_numbers(sources, content, lines):
    loaded = sources.read(content, "id name zip")
    assert loaded.select("id", "name", "zip") == ROWS
    assert loaded.values(ROW) == lines
    assert loaded.table.rows == 2


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.lists(st.text('a ,;"\n\r#é\\\0', max_size=4), min_size=2, max_size=2), max_size=4),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(sources, rows, ending, quoting):
    lines = []
    for row in [["id", "a", "b"], *([f"k{index}", *row] for index, row in enumerate(rows))]:
        csv.writer(line := io.StringIO(newline=""), quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + ending)
    assert sources.read("".join(lines), "id a b").select("a", "b") == [
        tuple(cell if cell.strip(" ") else None for cell in row) for row in rows
    ]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_cell_of_spaces_is_empty_unless_it_is_typed_as_text(sources, gap):
    loaded = sources.read(f"id,a,b\n1, , \n{gap}2, x ,\n", "id a b", types={"b": "text"})
    assert loaded.select("a", "b") == [(None, " "), (" x ", None)]


def test_a_heading_may_wrap(sources):
    assert sources.read('id,"PO\nNumber"\n1,a\n', RequestedColumns(["po number"])).values("po number") == ["a"]


def test_only_requested_columns_are_loaded_and_optional_ones_may_be_absent(sources):
    table = sources.read(CLEAN, RequestedColumns(["ID"], ["zip", "po_number"])).table
    assert [column.name for column in table.columns] == ["id", "zip"]
    assert (table.header, table.label) == (("id", "name", "zip"), "rows.csv")


def test_a_row_is_kept_when_only_its_unrequested_columns_hold_anything(sources):
    assert sources.read(CLEAN, "zip").select("zip", ROW) == [("01040", 2), (None, 3)]


def test_rows_can_be_counted_with_no_column_requested(sources):
    assert sources.read("Title\n" + CLEAN, "").values(ROW) == [3, 4]


def test_a_file_of_one_column(sources):
    assert sources.read("id\n1\n\n2\n", "id").select("id", ROW) == [("1", 2), ("2", 4)]


def test_a_header_alone_is_an_empty_table(sources):
    assert sources.read("id,name\n", "id name").select("id", "name") == []


def test_a_large_file_keeps_its_order_and_line_numbers(sources):
    count = 400_000
    loaded = sources.read("id,text\n" + "".join(f"{n},{'x' * 40}\n" for n in range(2, count)), "id")
    query = f"select count(*) from {loaded.table.sql} where c0::int = {ROW}"
    assert sources.connection.sql(query).fetchall() == [(count - 2,)]


@pytest.mark.parametrize("row", ["3,short", "3,a,b,long", "3,Smith, Jones,", "Total: 2 rows"])
def test_a_ragged_row_fails_the_source_and_names_its_line(sources, row):
    problem = refusal(sources.read, f"{CLEAN}{row}\n4,a,b\n", "id")
    assert (problem.code, problem.place) == ("ragged-row", "rows.csv:4")


@pytest.mark.parametrize("row", ['3,"open,1', '3,"12" pipe",1'])
def test_a_broken_quote_names_the_line_where_it_starts(sources, row):
    problem = refusal(sources.read, f"{CLEAN}{row}\n4,a,b\n", "id")
    assert (problem.code, problem.place) == ("bad-quoting", "rows.csv:4")


def test_an_inch_mark_within_a_value_is_text(sources):
    assert sources.read('id,name\n1,12" pipe\n2,3" nail\n', "name").values("name") == ['12" pipe', '3" nail']


@pytest.mark.parametrize("padding", [0, 5000])
def test_another_encoding_is_refused_until_it_is_named(sources, padding):
    content = ("id,name\n" + "0,plain\n" * padding + "1,Café €\n").encode("windows-1252")
    problem = refusal(sources.read, content, "id")
    assert (problem.code, problem.place) == ("encoding", f"rows.csv:{padding + 2}")
    assert "`encoding:`" in problem.remedy
    assert sources.read(content, "name", encoding="windows-1252").values("name")[-1] == "Café €"


def test_utf16_without_its_mark_names_the_encoding(sources):
    assert refusal(sources.read, "id,name\n".encode("utf-16-le"), "id").code == "encoding"


def test_a_missing_column_names_the_nearest(sources):
    problem = refusal(sources.read, "Title\n" + CLEAN, "id nme")
    assert (problem.code, problem.place, problem.remedy) == ("missing-column", "rows.csv:2", "Did you mean name?")


def test_a_misspelled_column_under_types_is_not_passed_over(sources):
    assert refusal(sources.read, CLEAN, "id", types={"zp": "integer"}).remedy == "Did you mean zip?"


def test_a_repeated_column_matters_only_if_it_is_read(sources):
    assert sources.read("id,a,A\n1,2,3\n", "id").values("id") == ["1"]
    assert refusal(sources.read, "id,a,A\n1,2,3\n", "id a").code == "repeated-column"


def test_delimiter_and_skip_settle_what_is_ambiguous(sources):
    assert "`delimiter:`" in refusal(sources.read, "id~name\n1~a\n", "id").remedy
    assert sources.read("id~name\n1~a\n", "id", delimiter="~").values("id") == ["1"]
    assert sources.read("id,run\n9,9\nid,name\n1,a\n", "id", skip=2).select("id", ROW) == [("1", 4)]


def test_an_empty_file_is_not_taken_for_no_orders(sources):
    assert refusal(sources.read, "", "id").code == "no-header"


def test_a_long_cell_is_read_and_the_programs_own_limit_stays(sources):
    before = csv.field_size_limit()
    assert sources.read(f"id,a\n\n1,{'x' * 200_000}\n", "a").values("a") == ["x" * 200_000]
    assert csv.field_size_limit() == before < 200_000


def test_an_endless_line_is_refused(sources):
    problem = refusal(sources.read, "id,a\n1," + "x" * 2 * limits.SOURCE_ROW_BYTES + "\n", "id")
    assert (problem.code, problem.place) == ("too-large", "rows.csv:2")


def test_blank_rows_end_blocks(sources):
    loaded = sources.read("id,a\n1,\n2,\n\n3,\n,\n\n4,\n\n", RequestedColumns(["id"], blocks=True))
    assert loaded.select("id", BLOCK, ROW) == [("1", 1, 2), ("2", 1, 3), ("3", 2, 5), ("4", 3, 8)]
    assert (loaded.values(BLANKS), loaded.table.blanks, loaded.table.rows) == ([0, 0, 1, 3], 4, 4)


def test_a_pattern_joins_files_whatever_their_layout(sources):
    sources.write("in/day-10.csv", "name;id\nc;3\n")
    sources.write("in/day-2.csv", "id,name\n1,a\n\n2,b\n")
    sources.write("in/day-3.csv", "id,name\n4,d\n\n5,e\n")
    sources.write("in/~$day-2.csv", "a lock")
    loaded = sources.load("in/*.csv", "id name")
    assert loaded.select("id", "name", FILE, ROW) == [
        ("1", "a", "in/day-2.csv", 2),
        ("2", "b", "in/day-2.csv", 4),
        ("4", "d", "in/day-3.csv", 2),
        ("5", "e", "in/day-3.csv", 4),
        ("3", "c", "in/day-10.csv", 2),
    ]
    assert (loaded.table.label, loaded.table.many_files, loaded.table.rows) == ("in/*.csv", True, 5)
    assert sources.load("in/*.csv", RequestedColumns(["id"], blocks=True)).values(BLOCK) == [1, 2, 3, 4, 5]


def test_a_fault_in_one_of_a_patterns_files_names_that_file(sources):
    sources.write("a.csv", "id,name\n1,a\n")
    sources.write("b.csv", "id,nom\n1,a\n")
    assert refusal(sources.load, "*.csv", "id name").place == "b.csv:1"


def test_a_file_of_a_pattern_may_not_lack_a_column_that_another_has(sources):
    sources.write("a.csv", "id,name\n1,a\n")
    sources.write("b.csv", "id,nom\n1,a\n")
    problem = refusal(sources.load, "*.csv", RequestedColumns(["id"], ["name"]))
    assert (problem.code, problem.source) == ("missing-column", "b.csv")


def test_a_name_with_brackets_and_quotes_is_just_a_name(sources):
    sources.write("x=1/o'rders 1.csv", "id,name\n9,wrong\n")
    assert sources.read(CLEAN, "id", file="x=1/o'rders [1].csv").values("id") == ["1", "#2"]
