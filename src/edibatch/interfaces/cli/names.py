"""Parameters that name something, and how a shell completes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from edibatch import EdibatchError, Workspace
from edibatch.interfaces.cli.command import Decorator, workspace_folder

if TYPE_CHECKING:
    from edibatch.config import Configuration

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _starting(names: Iterable[str], typed: str) -> list[str]:
    return [name for name in names if name.startswith(typed)]


def _configured(names: Callable[[Configuration], Iterable[str]]) -> Completer:
    """It reads the configuration, and never the ledger."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            return _starting(names(Workspace(workspace_folder(context)).session.configuration()), typed)
        except EdibatchError:
            return []  # The command itself says what is wrong.

    return complete


maps = _configured(lambda configuration: configuration.maps)
partners = _configured(lambda configuration: configuration.settings.partners)
batches = _configured(lambda configuration: configuration.settings.batches)
ports = _configured(lambda configuration: configuration.settings.ports)


def states(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from edibatch.reports.documents import STATES

    return _starting(STATES, typed)


def examples(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from edibatch.examples import names

    return _starting(names(), typed)


batch_argument: Decorator = click.argument("batch", shell_complete=batches)
of_partner: Decorator = click.option("--partner", metavar="NAME", shell_complete=partners, help="Only this partner's.")
of_batch: Decorator = click.option("--batch", metavar="NAME", shell_complete=batches, help="Only this batch's.")
of_map: Decorator = click.option("--map", metavar="NAME", shell_complete=maps, help="Only this map's.")
