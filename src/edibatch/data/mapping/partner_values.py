"""The function `partner_value`, which gives one of the `values` of a document's trading partner.

A document whose `partner` property names one partner gets that partner's values from a table, in the same query as all
others. Any other is made again for each partner that may get it, with the variable PARTNER set.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.connection import literal
from edibatch.data.expression.plan import Frame, Plan
from edibatch.data.expression.values import TEXT, Context, Value, mistake
from edibatch.data.mapping.model import Code, Map

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

PARTNER = "partner"
"""The name of the property, and of the variable."""

_UNKNOWN = Problem(
    "unclear-partner",
    "partner_value needs to know the trading partner, and the document does not name exactly one",
    "Name it in the map's `partner` property. For `render`, give --partner.",
)


class PartnerValues:
    def __init__(self, connection: DuckDBPyConnection, map: Map) -> None:
        self._connection, self._map = connection, map
        self._word: str | None = None
        self._is_compiling = False
        self._follows_variable = True
        self._chosen: dict[str, str] = {}

    def word(self, rows: Frame, compile: Callable[[Code], str]) -> str:
        """The column that holds the name or id in each row's `partner` property, or else the only partner's name."""
        if self._is_compiling:
            raise mistake("the `partner` property cannot use partner_value")
        if self._word is None:
            self._is_compiling = True
            code, only = self._map.properties.get(PARTNER), self._map.only_partner
            try:
                given = compile(code) if code else literal(only) if only else "NULL::VARCHAR"
            finally:
                self._is_compiling = False
            self._word = rows.bind(f"lower(trim({given}))")
        return self._word

    def find(self, name: str, word: str, context: Context) -> Value:
        variable = f"lower(CAST(getvariable('{PARTNER}') AS VARCHAR))" if self._follows_variable else "NULL"
        chosen = context.bind(f"coalesce({variable}, {word})")
        self._chosen[chosen] = word
        frame, column = context.scope.frame, list(self._map.partner_value_places).index(name.lower())
        partner, value = (frame.fetch(self._table, chosen, each) for each in ("partner", f"cells[{column + 1}]"))
        missing = Problem(
            "missing-partner-value", f"partner {{value}} has no value {name}", "Add it to the partner's `values`."
        )
        result = Value(context.bind(f"nullif({value}, '')"), TEXT, name=name)
        fault_sql = faults.together(
            context.fault_if(f"{partner} IS NULL", _UNKNOWN, result),
            context.fault_if(f"{partner} IS NOT NULL AND {value} IS NULL", missing, result, partner),
        )
        return replace(result, fault_sql=fault_sql)

    def restrict_if_used(self, deciding: str, plan: Plan) -> None:
        """`deciding` is the SQL of the map's `where` and properties, which are worked out once for a document.

        If it uses a partner's value, a document cannot be made for any partner but the one that it names.
        """
        if any(plan.depends(deciding, chosen) for chosen in self._chosen):
            self._follows_variable = False
            for chosen, word in self._chosen.items():
                plan.define(chosen, word)

    @cached_property
    def _table(self) -> str:
        """A row for each name and id of each partner. A value that it lacks is null."""
        names, partners = self._map.partner_value_places, self._map.partners
        rows = [
            {"key": word, "partner": partner, "cells": [partners[partner].values.get(name) for name in names]}
            for word, partner in self._map.partner_words.items()
        ]
        shape = json.dumps([{"key": "VARCHAR", "partner": "VARCHAR", "cells": ["VARCHAR"]}])
        listed = f"unnest(from_json({literal(json.dumps(rows))}, '{shape}'), max_depth := 2)"
        self._connection.execute(f"CREATE TABLE partner_values AS SELECT {listed}")
        return "partner_values"
