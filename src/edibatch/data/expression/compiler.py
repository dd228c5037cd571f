"""Compiles a parse tree to SQL that follows the value rules, and that reports its faults in place of raising."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from edibatch.core.documents import RESERVED
from edibatch.data.expression import aggregates, arithmetic, comparisons, duckdb_functions, faults, functions, parsing
from edibatch.data.expression.connection import literal
from edibatch.data.expression.conversions import boolean, moment, number, sort_keys, text
from edibatch.data.expression.parsing import Node
from edibatch.data.expression.values import (
    BOOLEAN,
    INTEGERS,
    NULL,
    NUMBER,
    TEXT,
    Context,
    Value,
    derived,
    family,
    mistake,
)

_TAKES_TEXT = frozenset({"||", "concat", "concat_ws", "replace", "~~", "!~~", "~~*", "!~~*"})
"""These would take a number too, but write it in DuckDB's way."""


def compile_value(node: Node, context: Context) -> Value:
    value = _BY_TYPE.get(node["type"], _native)(node, context)
    # Faults are named too, or their SQL would double with each level that tests them.
    return replace(value, fault_sql=context.bind(value.fault_sql)) if value.fault_sql else value


def compile_condition(node: Node, context: Context) -> Value:
    value = compile_value(node, context)
    if context.scope.strict and value.family not in ("boolean", None):
        raise mistake("a condition is needed, which is true or false", "Compare the value, as in type = '850'.")
    return replace(boolean(value, context), undecided_sql=value.undecided_sql)


def compile_where(node: Node, context: Context) -> Value:
    """A condition on rows. An empty cell that keeps it from being decided is a fault."""
    test = compile_condition(node, context)
    undecided = faults.only_if(f"{test.sql} IS NULL", test.undecided_sql)
    return replace(test, fault_sql=faults.together(test.fault_sql, undecided))


def compile_order(terms: Sequence[Node], context: Context) -> tuple[str, str | None]:
    """The start of an ORDER BY list, with a comma after each key, and the faults of its keys."""
    keys, fault_sql = "", None
    for term in terms:
        value = compile_value(term["expression"], context)
        direction = " DESC" if term["type"] == "DESCENDING" else ""
        nulls = " NULLS FIRST" if "FIRST" in term["null_order"] else ""
        keys += "".join(f"{context.bind(key)}{direction}{nulls}, " for key in sort_keys(value))
        fault_sql = faults.together(fault_sql, value.fault_sql)
    return keys, fault_sql


def _operands(node: Node, context: Context) -> list[Value]:
    return [compile_value(child, context) for child in parsing.children(node)]


def _name(node: Node, context: Context) -> Value:
    name = node["column_names"]
    if len(name) == 1 and name[0].lower() in parsing.CLOCK_NAMES:
        return _clock(parsing.CLOCK_NAMES[name[0].lower()], context)
    return context.scope.resolve(name, context)


def _clock(type: str, context: Context) -> Value:
    return Value(f"CAST({context.scope.resolve(['now'], context).sql} AS {type})", type)


def _from_now(name: str, value: Value, context: Context) -> Value:
    now, other = map(duckdb_functions.parameter, range(2))
    if name == "ago":
        return duckdb_functions.apply(name, f"({now} - {other})", [_clock("TIMESTAMP", context), value], context)
    operands = [moment(_clock("DATE", context), context), moment(value, context)]
    return duckdb_functions.apply(name, f"age({now}, {other})", operands, context)


def _constant(node: Node, context: Context) -> Value:
    kind, written = node["literal"]["kind"], node["literal"]["text"]
    if kind == "STRING":
        clean = bool(written) and not any(character in written for character in RESERVED)
        return Value(literal(written), TEXT, constant=written, nullable=False, clean=clean)
    if kind == "NULL_LITERAL":
        return Value("NULL", NULL)
    if kind == "BOOLEAN":
        return Value(written, BOOLEAN, nullable=False)
    if kind not in ("INTEGER", "NUMERIC"):
        return _native(node, context)
    amount = Decimal(written)
    if amount.adjusted() >= 20:
        raise mistake(f"{written} has more than 20 digits before its point")
    if kind == "INTEGER" and abs(amount) < 2**63:
        return Value(f"({amount})", "INTEGER" if abs(amount) < 2**31 else "BIGINT", constant=amount, nullable=False)
    return Value(f"CAST('{amount}' AS {NUMBER})", NUMBER, constant=amount, nullable=False)


def _comparison(node: Node, context: Context) -> Value:
    return comparisons.compare(comparisons.OPERATORS[node["type"]], _operands(node, context), context)


def _conjunction(node: Node, context: Context) -> Value:
    """From left to right: a term that is not reached has no faults."""
    word, goes_on = ("AND", "IS TRUE") if node["type"] == "CONJUNCTION_AND" else ("OR", "IS NOT TRUE")
    terms = [compile_condition(child, context) for child in parsing.children(node)]
    so_far: list[str] = []
    reached = []
    for term in terms:
        if so_far and term.fault_sql:
            so_far = [context.bind(f" {word} ".join(so_far))]
        reached.append(faults.only_if(f"{so_far[0]} {goes_on}", term.fault_sql) if so_far else term.fault_sql)
        so_far.append(term.sql)
    undecided = faults.together(*(term.undecided_sql for term in terms))
    if undecided and word == "AND":
        # Another term may leave the row out in any case.
        passes = (f"({term.sql} IS TRUE OR {term.undecided_sql or 'NULL'} IS NOT NULL)" for term in terms)
        undecided = faults.only_if(" AND ".join(passes), undecided)
    sql = f"({f' {word} '.join(so_far)})"
    return Value(sql, BOOLEAN, faults.together(*reached), undecided_sql=undecided and context.bind(undecided))


def _not(node: Node, context: Context) -> Value:
    value = compile_condition(node["children"][0], context)
    return comparisons.undecided_if_null(derived(f"(NOT {value.sql})", BOOLEAN, value), [value], context)


def _null_test(node: Node, context: Context) -> Value:
    (value,) = _operands(node, context)
    return derived(f"({value.sql} IS {'NOT ' if 'NOT' in node['type'] else ''}NULL)", BOOLEAN, value)


def _case(node: Node, context: Context) -> Value:
    tests = [compile_condition(check["when_expr"], context) for check in node["case_checks"]]
    results = [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    return _choose(tests, [compile_value(result, context) for result in results], context)


def _coalesce(node: Node, context: Context) -> Value:
    values = _operands(node, context)
    if len(values) == 1:
        return values[0]
    return _choose([Value(f"NOT ({context.absent(value)})", BOOLEAN) for value in values[:-1]], values, context)


def _choose(tests: Sequence[Value], results: Sequence[Value], context: Context) -> Value:
    """Only the result that is chosen has faults, and it is written as it would be on its own."""
    conditions = [context.bind(test.sql) for test in tests]

    def case(branches: Sequence[str | None]) -> str:
        listed = " ".join(
            f"WHEN {test} THEN {then or 'NULL'}" for test, then in zip(conditions, branches, strict=False)
        )
        return context.bind(f"CASE {listed} ELSE {branches[-1] or 'NULL'} END")

    def case_if_any(branches: Sequence[str | None]) -> str | None:
        return case(branches) if any(branches) else None

    meanings = {result.means or result.type for result in results} - {NULL}
    families = set(map(family, meanings))
    means = NUMBER if families == {"number"} else next(iter(meanings)) if len(meanings) == 1 else None
    as_text = any(result.type == TEXT for result in results) or (means is None and len(meanings) > 1)
    if as_text:
        results, type = [text(result, context) for result in results], TEXT
    elif len({result.type for result in results} - {NULL}) > 1:
        results, type = [number(result, context) for result in results], NUMBER
    else:
        type = next(iter(meanings), NULL)
    fault_sql = case_if_any([result.fault_sql for result in results])
    if any(test.fault_sql for test in tests):
        # The first fault among the tests that are reached.
        steps = (
            f"WHEN {test.fault_sql or 'NULL'} IS NOT NULL THEN {test.fault_sql or 'NULL'} WHEN {condition} THEN NULL"
            for test, condition in zip(tests, conditions, strict=True)
        )
        fault_sql = faults.together(context.bind(f"CASE {' '.join(steps)} END"), fault_sql)
    written = case([text(result, context).sql for result in results]) if any(r.written for r in results) else None
    return replace(
        derived(case([result.sql for result in results]), type, *results),
        fault_sql=fault_sql,
        means=means if as_text and means != TEXT else None,
        written=written,
        unwritable_sql=case_if_any([result.unwritable_sql for result in results]),
        undecided_sql=case_if_any([result.undecided_sql for result in results]),
        clean=as_text and all(result.clean for result in results),
    )


def _try(node: Node, context: Context) -> Value:
    (value,) = _operands(node, context)
    if not (any_fault := faults.together(value.fault_sql, value.unwritable_sql)):
        return value
    result = _choose([Value(f"{any_fault} IS NULL", BOOLEAN)], [value, Value("NULL", NULL)], context)
    return replace(result, fault_sql=None, unwritable_sql=None)


def _cast(node: Node, context: Context) -> Value:
    (value,) = _operands(node, context)
    template = parsing.unparse({**node, "child": parsing.reference(duckdb_functions.parameter(0))})
    target = duckdb_functions.result_type(template, [Value("NULL", NULL)])
    if target == TEXT:
        return text(value, context)
    given = value.fault_sql
    if family(target) == "number" and value.family != "date":
        value = number(value, context)
    elif target.startswith(("DATE", "TIMESTAMP")):
        value = moment(value, context)
    # DuckDB would keep three places for a DECIMAL without a scale, and seven digits for a FLOAT.
    if value.type == NUMBER and template.endswith((" AS DECIMAL)", " AS FLOAT)")):
        result = replace(value, written=None)
    else:
        result = duckdb_functions.apply(f"the cast to {target}", template, [value], context)
    if value.type == NUMBER and target in INTEGERS and not node["try_cast"]:
        return functions.never_rounded(result, value, context)
    return replace(result, fault_sql=given) if node["try_cast"] else result


def _function(node: Node, context: Context) -> Value:
    name, arguments = parsing.function_name(node), parsing.arguments(node)
    if name in aggregates.NAMES:
        return _aggregate(name, node, context)
    if name in parsing.CLOCK_FUNCTIONS:
        return _clock(parsing.CLOCK_FUNCTIONS[name], context)
    if parsing.counts_from_now(node):
        return _from_now(name, compile_value(arguments[0], context), context)
    if node["filter"] or node["distinct"] or node["order_bys"]["orders"]:
        raise mistake(f"{name} is not one of the aggregates", "docs/maps.md lists the aggregates.")
    if name == "if" and len(arguments) == 3:
        results = [compile_value(argument, context) for argument in arguments[1:]]
        return _choose([compile_condition(arguments[0], context)], results, context)
    if name == "nullif" and len(arguments) == 2:
        values = _operands(node, context)
        left, right = comparisons.comparable(values, context)
        test = derived(f"{left.sql} = {right.sql}", BOOLEAN, left, right)
        return _choose([test], [Value("NULL", NULL), values[0]], context)
    if name == "lookup":
        return _lookup(arguments, context)
    if name in functions.FUNCTIONS:
        return functions.call(name, _operands(node, context), context)
    if name in arithmetic.OPERATORS:
        return _arithmetic(name, node, context)
    if name in ("greatest", "least"):
        return _native(node, context, comparisons.comparable(_operands(node, context), context))
    if name in _TAKES_TEXT:
        values = _operands(node, context)
        result = _native(node, context, [text(value, context) if value.family else value for value in values])
        return comparisons.undecided_if_null(result, values, context) if name.startswith("!") else result
    if name in ("lpad", "rpad") and len(arguments) == 3:
        values = _operands(node, context)
        return functions.never_cut(name, _native(node, context, values), values[0], context)
    return _native(node, context)


def _lookup(arguments: Sequence[Node], context: Context) -> Value:
    call = parsing.lookup_call(arguments)
    if not call or len(call.keys) != len(arguments) - 3:
        raise mistake(
            "lookup takes its source and columns as quoted text, and then a value for each column that it searches",
            "Write lookup('units', 'ours', 'theirs', x), or lookup('xref', ['store', 'sku'], 'item', store, sku).",
        )
    values = [compile_value(argument, context) for argument in arguments[3:]]
    return context.scope.lookup(call.source, call.keys, call.result, values, context)


def _arithmetic(operator: str, node: Node, context: Context) -> Value:
    values = _operands(node, context)
    if any(value.family == "date" or value.type == "INTERVAL" for value in values):
        return _native(node, context, [moment(each, context) if each.family == "text" else each for each in values])
    if len(values) == 2:
        return arithmetic.calculate(operator, values[0], values[1], context)
    if len(values) != 1 or operator not in "+-":
        return _native(node, context, values)
    (value,) = values
    if isinstance(value.constant, Decimal):
        signed = value.constant.copy_negate() if operator == "-" else value.constant
        return replace(value, sql=f"({operator}{value.sql})", constant=signed)
    value = number(value, context)
    return derived(f"({operator}{value.sql})", NUMBER, value)


def _aggregate(name: str, node: Node, context: Context) -> Value:
    rows = context.scope.rows()
    inner = Context(rows.scope, context.site)
    arguments = [compile_value(argument, inner) for argument in parsing.arguments(node)]
    order, fault_sql = compile_order(node["order_bys"]["orders"], inner)
    condition = ""
    if node["filter"]:
        test = compile_condition(node["filter"], inner)
        condition, fault_sql = inner.bind(test.sql), faults.together(fault_sql, test.fault_sql)
    call = aggregates.Aggregate(name, arguments, node["distinct"], condition, order, fault_sql, rows, inner, context)
    return call.compile()


def _native(node: Node, context: Context, compiled: Sequence[Value] | None = None) -> Value:
    """Anything else is DuckDB's to compute, from operands that are ours."""
    operands: list[Value] = []

    def operand(child: Node) -> Node:
        if child["class"] == "LAMBDA":
            return within_lambda(child, set(parsing.names(child)))
        operands.append(compiled[len(operands)] if compiled else compile_value(child, context))
        return parsing.reference(duckdb_functions.parameter(len(operands) - 1))

    def within_lambda(child: Node, free: set[tuple[str, ...]]) -> Node:
        if tuple(child.get("column_names", ())) in free:
            return operand(child)
        copy: Node = parsing.substitute(child, lambda inner: within_lambda(inner, free))
        return copy

    template = parsing.unparse(parsing.substitute(node, operand))
    return duckdb_functions.apply(parsing.function_name(node) or "the expression", template, operands, context)


_BY_TYPE: dict[str, Callable[[Node, Context], Value]] = {
    **dict.fromkeys(comparisons.OPERATORS, _comparison),
    "COLUMN_REF": _name,
    "VALUE_CONSTANT": _constant,
    "CONJUNCTION_AND": _conjunction,
    "CONJUNCTION_OR": _conjunction,
    "OPERATOR_NOT": _not,
    "OPERATOR_IS_NULL": _null_test,
    "OPERATOR_IS_NOT_NULL": _null_test,
    "CASE_EXPR": _case,
    "OPERATOR_COALESCE": _coalesce,
    "OPERATOR_TRY": _try,
    "OPERATOR_CAST": _cast,
    "FUNCTION": _function,
}
