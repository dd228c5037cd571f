"""What all the scopes of a map and its variants share while they are compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression import parsing
from edibatch.data.expression.compiler import compile_value
from edibatch.data.expression.plan import Plan
from edibatch.data.expression.values import NULL, Context, Value
from edibatch.data.mapping.fingerprint import Reading
from edibatch.data.mapping.lookups import Lookups
from edibatch.data.mapping.partner_values import PartnerValues
from edibatch.data.mapping.tables import Loaded
from edibatch.data.sources import Catalog


@dataclass(slots=True)
class Compilation:
    """The loaded sources, the plan that is being built, and the mistakes found so far."""

    tables: Mapping[str, Loaded]
    catalog: Catalog
    lookups: Lookups
    partner_values: PartnerValues
    now: datetime
    reading: Reading
    plan: Plan = field(default_factory=Plan)
    problems: list[Problem] = field(default_factory=list)

    @contextmanager
    def noting(self, place: str) -> Iterator[None]:
        """A mistake ends this step alone, so that one compilation finds them all."""
        try:
            yield
        except ConfigError as error:
            self.problems += [replace(problem, place=problem.place or place) for problem in error.problems]
        except RecursionError:
            self.problems.append(Problem("too-large", "too many names are defined by one another", "Simplify.", place))

    def compile(
        self, text: str, context: Context, how: Callable[[parsing.Node, Context], Value] = compile_value
    ) -> Value:
        with self.noting(context.site.place):
            return how(parsing.parse(text), context)
        return Value("NULL", NULL)
