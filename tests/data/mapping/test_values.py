import pytest
from support.maps import bodies, faults, render, shown


def written(folder, expression, types=None, **cells):
    """The chunk of one row and one placeholder."""
    quoted = ",".join('"' + cell.replace('"', '""') + '"' for cell in cells.values())
    text = f"segments:\n  - |-\n    REF*X*{{{expression}}}*{{id}}\n"
    orders = f"{','.join(['id', *cells])}\n1,{quoted}\n" if cells else "id\n1\n"
    return render(folder, text, orders=orders, settings={"orders": {"types": types or {}}})


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        ("x", "007", "007"),
        ("x", "2.50", "2.50"),
        ("num(x)", " 02.50 ", "2.5"),
        ("num(x)", "1e3", "1000"),
        ("x", " a b\t\u00a0", "a b"),
        ("x", "#12", "#12"),
        ("x", "Null", "Null"),
        ("num(x)", "1.5E+3", "1500"),
        ("nullif(x, 'NULL')", "NULL", ""),
        ("if(x = '#N/A', 'none', x)", "#N/A", "none"),
        ("try(x)", "#REF!", ""),
        ("gtin(x)", "96385074", "96385074"),
        ("gtin(x)", "036000291452", "036000291452"),
        ("gtin(x)", "4006381333931", "4006381333931"),
        ("gtin(x)", "10614141000415", "10614141000415"),
        ("gtin(x)", "106141411234567897", "106141411234567897"),
        ("gtin(x)", "", ""),
        ("lpad(x, 3, '0')", "7", "007"),
        ("cast(x as decimal)", "0.123450", "0.12345"),
        ("x::float", "1234567.89", "1234567.89"),
        ("cast(x as integer)", "12.0", "12"),
        ("round(x)::integer", "2.5", "3"),
        ("lpad(x, 3, '0')", "777", "777"),
        ("x < x || '0'", "9", "true"),
        ("x < id || '0'", "9", "true"),
        ("x < id || '0'", "b", "false"),
        ("x < '2027-01-05'", "20270104", "true"),
        ("num(x)", "-0.0", "0"),
        ("num(x)", "", ""),
        ("x * 2 + 1", "100", "201"),
        ("-x", "1.50", "-1.5"),
        ("x // 2 || '/' || x % 2", "7.5", "3/1.5"),
        ("1 / x", "3", "0.333333333333333333"),
        ("x * x", "9999999999.99", "99999999999800000000.0001"),
        ("fixed(num('1.50') * 19 / 100, 2)", "", "0.29"),
        ("fixed(x, 2)", "-1.005", "-1.01"),
        ("fixed(x, 2)", "-0.001", "0.00"),
        ("fixed(x, 0)", "2.5", "3"),
        ("fixed(x, 2) + 0", "2.5", "2.5"),
        ("coalesce(fixed(x, 2), 'none')", "2.5", "2.50"),
        ("case when x > 2 then fixed(x, 2) else 0 end", "10", "10.00"),
        ("round(x, 1)", "2.25", "2.3"),
        ("round(x::double, 2)", "1.005", "1.01"),
        ("implied(x, 2)", "1234.5", "123450"),
        ("implied(x, 2)", "-0.05", "-5"),
        ("implied(x, 2)", "0", "0"),
        ("'#' || num(x)", "2.50", "#2.5"),
        ("concat(num(x), 'kg')", "2.50", "2.5kg"),
        ("lpad(x + 1, 4, '0')", "8", "0009"),
        ("left('abcdef', x - 1)", "4", "abc"),
        ("greatest(x, 9)", "10", "10"),
        ("nullif(x, 0)", "0.00", ""),
        ("sqrt(x)", "2.25", "1.5"),
        ("if(x = 'a', 'Y', 'N')", "a", "Y"),
        ("case x when 'a' then 1 when 'b' then 2.50 end", "b", "2.5"),
        ("x = 'a'", "a", "true"),
        ("x[2:3]", "abcd", "bc"),
        ("array_to_string(list_transform(string_split(x, ' '), lambda w: w[1] || id), '')", "ab cd", "a1c1"),
        ("trim(x)", "  ", ""),
        ("try(num(x))", "abc", ""),
        ("try_cast(x as integer)", "abc", ""),
        ("case when x = 'n/a' then 0 else num(x) end", "n/a", "0"),
        ("coalesce(x, error('no x'))", "a", "a"),
        ("ccyymmdd(x)", "2027-01-04 23:30:00-06:00", "20270104"),
        ("hhmm(x)", "2027-01-04T23:30:00Z", "2330"),
        ("hhmm(x)", "8:05", "0805"),
        ("yymmdd(x)", "20270104", "270104"),
        ("ccyymmddhhmm(x)", "2018-12-11 07:08:59.9999999 +02:00", "201812110708"),
        ("ccyymmddhhmm(now)", "", "202701041530"),
        ("current_date", "", "2027-01-04"),
        ("ccyymmdd(x + interval 30 day)", "2027-01-04", "20270203"),
        ("x::date + 30", "20270104", "2027-02-03"),
        ("x::timestamp", "2027-01-04 08:05", "2027-01-04T08:05:00"),
        ("date_diff('day', x, now)", "2027-01-01", "3"),
        ("strftime(x, '%d.%m.%Y')", "2027-01-04", "04.01.2027"),
        ("qualifier('UP', x)", "1", "UP"),
        ("qualifier('UP', x)", "", ""),
        ("gs1(x)", "01234567890", "012345678905"),
        ("gs1(x)", "400638133393", "4006381333931"),
        ("gs1(x)", "0000055", "00000550"),
        ("gs1(x)", "99999999999999999", "999999999999999995"),
        ("_row", "", "2"),
    ],
)
def test_a_value_is_written(tmp_path, expression, x, expected):
    assert bodies(written(tmp_path, expression, x=x)) == [f"REF*X*{expected}*1~"]


@pytest.mark.parametrize(
    ("expression", "type", "x", "expected"),
    [
        ("x", "decimal", "2.50", "2.50"),
        ("x + 0", "decimal", "2.50", "2.5"),
        ("coalesce(x, 0)", "decimal", "2.50", "2.50"),
        ("x || 'kg'", "decimal", "2.50", "2.50kg"),
        ("x > '10'", "decimal", "9", "false"),
        ("x = 'none'", "integer", "9", "false"),
        ("printf('%04d', x)", "integer", "9", "0009"),
        ("left(x, 2)", "integer", "12345", "12"),
        ("ccyymmdd(x)", "integer", "20270104", "20270104"),
        ("ccyymmdd(x + 1)", "date %m/%d/%Y", "01/31/2027", "20270201"),
        ("x < now", "date", "2027-01-04", "true"),
        ("if(x, 'Y', 'N')", "boolean", "true", "Y"),
    ],
)
def test_a_typed_column_is_written(tmp_path, expression, type, x, expected):
    assert bodies(written(tmp_path, expression, {"x": type}, x=x)) == [f"REF*X*{expected}*1~"]


@pytest.mark.parametrize(
    ("expression", "x", "code", "value"),
    [
        ("num(x)", "12,5O", "not-a-number", "12,5O"),
        ("num(x)", "1_000", "not-a-number", "1_000"),
        ("num(x)", "NaN", "not-a-number", "NaN"),
        ("coalesce(num(x), 0)", "abc", "not-a-number", "abc"),
        ("fixed(required(num(x)) * 2, 2)", "abc", "not-a-number", "abc"),
        ("if(x > 1, 'a', 'b')", "abc", "not-a-number", "abc"),
        ("num(x)", "1" * 21, "overflow", "1" * 21),
        ("x * x", "10000000000", "overflow", None),
        ("1 / x", "0", "division-by-zero", None),
        ("1 % x", "0", "division-by-zero", None),
        ("ccyymmdd(x)", "2027-02-30", "not-a-date", "2027-02-30"),
        ("ccyymmdd(x)", "20270231", "not-a-date", "20270231"),
        ("ccyymmdd(x)", "03/04/2027", "not-a-date", "03/04/2027"),
        ("ccyymmdd(x)", "27-01-04", "not-a-date", "27-01-04"),
        ("ccyymmdd(x)", "infinity", "not-a-date", "infinity"),
        ("hhmm(x)", "2027-03-04 10:00 PM", "not-a-date", "2027-03-04 10:00 PM"),
        ("hhmm(x)", "10:30:00 pm", "not-a-date", "10:30:00 pm"),
        ("ccyymmdd(x)", "2027-03-04 (BC)", "not-a-date", "2027-03-04 (BC)"),
        ("hhmm(x)", "25:00", "not-a-date", "25:00"),
        ("if(x, 1, 2)", "maybe", "not-a-boolean", "maybe"),
        ("required(x)", "", "missing-value", None),
        ("required(x)", "  ", "missing-value", None),
        ("gs1(x)", "12A", "not-gs1", "12A"),
        ("gtin(x)", "36000291452", "not-gtin", "36000291452"),
        ("gtin(x)", "036000291453", "not-gtin", "036000291453"),
        ("gtin(x)", "1.23457E+11", "not-gtin", "1.23457E+11"),
        ("cast(x as integer)", "2.5", "value-cut", "2.5"),
        ("lpad(x, 3, '0')", "1234", "value-cut", "1234"),
        ("rpad(num(x), 3, ' ')", "1234", "value-cut", "1234"),
        ("x < '2027-01-05'", "12/31/2027", "not-a-date", "12/31/2027"),
        ("x", " #DIV/0! ", "unusable-cell", "#DIV/0!"),
        ("x", "#WERT!", "unusable-cell", "#WERT!"),
        ("x", "########", "unusable-cell", "########"),
        ("x", "4,0001E+10", "unusable-cell", "4,0001E+10"),
        ("coalesce(x, 'none')", "NULL", "unusable-cell", "NULL"),
        ("'0' || left(required(x), 4)", "1.23457E+11", "unusable-cell", "1.23457E+11"),
        ("first(x)", "#NAME?", "unusable-cell", "#NAME?"),
        ("split_part(x, '/', 1)", "#N/A", "unusable-cell", "#N/A"),
        ("strptime(x, '%Y')", "soon", "expression-failed", "soon"),
        ("x::tinyint", "300", "expression-failed", "300"),
        ("if(x = 'a', error('a is not sold'), x)", "a", "refused-by-map", "a is not sold"),
        ("x", "a\x01b", "reserved-character", "a␁b"),
        ("upper(x)", "a\x04b", "reserved-character", "A␄B"),
        ("x || chr(0) || '!'", "a", "reserved-character", "a␀!"),
    ],
)
def test_a_bad_value_is_a_fault(tmp_path, expression, x, code, value):
    chunk = written(tmp_path, expression, x=x)
    assert faults(chunk, "code", "value", "place", "source", "row", "segment", "position", "element") == {
        "1": [(code, value, "maps/m.yaml:8", "orders.csv", 2, "REF", 2, "REF02")]
    }


def test_a_column_may_be_named_like_an_sql_word(tmp_path):
    assert bodies(written(tmp_path, "desc", desc="blue")) == ["REF*X*blue*1~"]


def test_a_long_case_is_no_deep_expression(tmp_path):
    branches = " ".join(f"when x = {n} then 'n{n}'" for n in range(300))
    assert bodies(written(tmp_path, f"case {branches} end", x="299")) == ["REF*X*n299*1~"]


def test_a_faulty_body_shows_the_value(tmp_path):
    chunk = written(tmp_path, "fixed(x, 2)", x="12,5O")
    assert shown(chunk.bodies[0]) == "REF*X*12,5O*1~"
    assert chunk.problems[0][0].message == 'REF02 "12,5O" is not a number'


def test_a_cell_that_does_not_fit_its_type_is_a_fault(tmp_path):
    chunk = written(tmp_path, "coalesce(x, 0)", {"x": "decimal"}, x="many")
    assert faults(chunk, "code", "value") == {"1": [("not-a-number", "many")]}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("INS*Y*18*{a}***", "INS*Y*18*A"),
        ("INS*{a}*{e}*{e}", "INS*A"),
        ("INS*{e}*{a}*{e}*{e}X", "INS**A**X"),
        ("SV1*HC:{a}:{e}:{e}*{e}:{e}*{a}", "SV1*HC:A**A"),
        ("SV1*{e}:{a}:^{e}:{e}^{e}*{e}", "SV1*:A"),
        ("MSG*{{{a}}}", "MSG*{A}"),
        ("MSG*{'}'}{a}~", "MSG*}A"),
    ],
)
def test_trailing_empties_are_dropped(tmp_path, template, expected):
    assert bodies(render(tmp_path, f"segments:\n  - {template}", orders="id,a,e\n1,A,\n")) == [expected + "~"]


def test_a_separator_that_is_released_or_in_a_placeholder_is_data(tmp_path):
    head = "name: m\nstandard: edifact\ntype: ORDERS\nversion: D:96A:UN\nfor_each: orders\nkey: id\n"
    chunk = render(tmp_path, "segments:\n  - FTX+a?+b??:{':'}{id}'", head=head, orders="id\n1\n")
    assert chunk.bodies == ["FTX\x01a+b?\x02:1\x04"]


@pytest.mark.parametrize(
    ("truncate", "expected"), [("true", "A\x01x\x02y\x03z|\x04"), ("false", "A\x01x\x02y\x03z|\x03\x02\x01\x04")]
)
def test_a_custom_format_has_its_own_notation(tmp_path, truncate, expected):
    head = f"name: m\nstandard: custom\nfor_each: orders\nkey: id\ntruncate: {truncate}\n"
    text = r"""
    delimiters: {element: "|", segment: "\r\n", component: "^", subcomponent: "&", release: "\\"}
    segments:
      - A|{a}^y&z\|&{e}^{e}|{e}
    """
    chunk = render(tmp_path, text.rstrip(), head=head, orders="id,a,e\n1,x,\n")
    assert chunk.bodies == [expected]
    assert chunk.kinds[0].layout == ("|", "\r\n", "^", "&", "\\", "utf-8")


LOOKUP = "segments:\n  - REF*{id}*{lookup('units', 'ours', 'theirs', unit)}"


def test_a_lookup_needs_exactly_one_match(tmp_path):
    orders = "id,unit\n1,each\n2,\n3,crate\n4,box\n5,bag\n"
    chunk = render(tmp_path, LOOKUP, orders=orders, units="ours,theirs\neach,EA\nbox,BX\nbox,CA\nbag,\n")
    assert [shown(body) for body in chunk.bodies] == ["REF*1*EA~", "REF*2~", "REF*3*crate~", "REF*4*box~", "REF*5~"]
    assert faults(chunk, "code", "row") == {"3": [("lookup-no-match", 4)], "4": [("lookup-ambiguous", 5)]}


def test_a_lookup_may_search_several_columns(tmp_path):
    text = """segments: ["REF*{id}*{lookup('xref', ['customer', 'sku'], 'item', customer, sku)}"]"""
    xref = "customer,sku,item\nacme,1, A1 \nacme,2,A2\nglobex,1,G1\nglobex,1,G2\nacme,3,#N/A\n"
    orders = "id,customer,sku\n1,acme,1\n2,acme,2.0\n3,,\n4,globex,2\n5,globex,1\n6,,1\n7,acme,3\n"
    chunk = render(tmp_path, text, orders=orders, xref=xref)
    assert list(map(shown, chunk.bodies[:3])) == ["REF*1*A1~", "REF*2*A2~", "REF*3~"]
    assert faults(chunk, "code", "value") == {
        "4": [("lookup-no-match", "globex, 2")],
        "5": [("lookup-ambiguous", "globex, 1")],
        "6": [("lookup-no-match", "1")],
        "7": [("unusable-cell", "#N/A")],
    }


def test_nulls_are_empty_in_a_column_of_any_type_and_are_no_key(tmp_path):
    settings = {"orders": {"nulls": ["NULL", "-"], "types": {"qty": "decimal"}}}
    orders = "id,name,qty\n1, - ,NULL\nNULL,a,1\n"
    chunk = render(tmp_path, "segments: ['REF*{id}*{name}*{qty}']", orders=orders, settings=settings)
    assert (shown(chunk.bodies[0]), list(faults(chunk, "code").values())) == ("REF*1~", [[("unusable-key",)]])
