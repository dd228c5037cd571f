"""Brings a ledger of an earlier release up to this one."""

from __future__ import annotations

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from edibatch.ledger.schema import too_new


def migrate(connection: Connection) -> None:
    """In the caller's transaction, so a ledger is migrated whole or not at all."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    current = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if current is not None and current not in known:
        raise too_new(current)
    command.upgrade(config, "head")
