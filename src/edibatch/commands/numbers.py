"""`numbers`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Id, Word, partner_names
from edibatch.commands.repairs.numbers import NextNumbers, next_numbers, set_numbers
from edibatch.commands.wording import table
from edibatch.core.problems import Problem, UsageError, suggestion


@dataclass(frozen=True)
class Numbers(Command[list[NextNumbers]]):
    example = "numbers acme --interchange 5001"
    routes = (Route("GET", "/numbers", only=("partner",)), Route("POST", "/numbers/{partner:path}", "set_numbers"))

    partner: Annotated[Word | None, Argument(complete=partner_names)] = None
    interchange: Annotated[Id | None, Option("Set the next ISA13 or UNB05.")] = None
    group: Annotated[Id | None, Option("Set the next GS06 or UNG05.")] = None
    document: Annotated[Id | None, Option("Set the next ST02 or UNH01, where they run on.")] = None
    force: Annotated[bool, Option("Allow going back to numbers that may have been used.")] = False

    def run(self, context: Context) -> list[NextNumbers]:
        pipeline = context.runtime.pipeline("look")
        partners, active_config = pipeline.configuration.settings.partners, pipeline.active_config
        names = [pipeline.configuration.require("partner", self.partner, partners)] if self.partner else list(partners)
        given = {"interchange": self.interchange, "group": self.group, "document": self.document}
        wanted = {series: number for series, number in given.items() if number is not None}
        if wanted and not self.partner:
            raise UsageError(Problem("usage", "name the partner whose numbers are to be set", suggestion("", partners)))
        with pipeline.ledger.write() if wanted else pipeline.ledger.read() as connection:
            if wanted:
                set_numbers(connection, active_config, names[0], wanted, self.force, context.actor, context.now())
            return [next_numbers(connection, active_config, name) for name in names]

    def describe(self, result: list[NextNumbers]) -> Iterator[str]:
        rows = ([each.partner + " (test)" * each.test, each.interchange, each.group, each.document] for each in result)
        return table(["PARTNER", "NEXT INTERCHANGE", "NEXT GROUP", "NEXT DOCUMENT"], rows)
