"""Loads an inbox's BizTalk map, and lxml only then."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.core.problems import ConfigError
from edibatch.transports.settings import Extra, InboxSettings

if TYPE_CHECKING:
    from edibatch.migrating.biztalk.transform import Transform


def load_transform(inbox: InboxSettings, root: Path) -> Transform | None:
    """As its files are now. Raises ConfigError for a mistake in any of them."""
    if not inbox.transform:
        return None
    if missing := Extra("biztalk", ("lxml",)).missing():
        raise ConfigError(*missing)
    from edibatch.migrating.biztalk.transform import Transform

    return Transform(root, inbox.transform, inbox.flat_file, inbox.functions)
