"""A database's tables, as a port for the rows of an inbound map."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from edibatch.core.problems import Problem
from edibatch.transports.address import Address, scheme_of
from edibatch.transports.credentials import Wait
from edibatch.transports.protocol import EarlierDestinations, Port
from edibatch.transports.settings import Extra, PortSettings

_DRIVERS = {"postgresql": Extra("postgresql", ("psycopg",)), "mysql": Extra("mysql", ("pymysql",))}


class DatabasePortSettings(PortSettings):
    transport = "a database"
    schemes = (
        "sqlite",
        *("postgresql", "postgres", "postgresql+psycopg"),
        *("mysql", "mariadb", "mysql+pymysql", "mariadb+pymysql"),
    )

    tables: dict[str, str] = Field(default_factory=dict)
    """For each of the map's tables, the database's, as `edi_order` or `edi.orders`. By default it has the same name."""
    create: bool = False
    """Makes the tables that are missing."""
    timeout: Wait = timedelta(minutes=5)
    """How long one delivery may take."""

    @classmethod
    def parse(cls, text: str) -> Address:
        from edibatch.data.sources.database import parse_url

        if (url := parse_url(text.strip())) is None or not url.database:
            raise ValueError(
                "write it as postgresql://user:password@host/name or sqlite:///erp.db, with @ in a password as %40"
            )
        server = f"{url.host or ''}:{url.port}" if url.port else url.host or ""
        return Address(scheme_of(text), f"{url.get_backend_name()}://{server}/{url.database}", url.database)

    @model_validator(mode="after")
    def _carries_rows(self) -> Self:
        if not self.map:
            raise ValueError("a port to a database carries rows, so it needs `map`, with the name of an inbound map")
        if self.format:
            raise ValueError("`format` has no meaning for a port to a database")
        return self

    @property
    def row_format(self) -> str:
        return "tables"

    def check_files(self, root: Path) -> list[Problem]:
        return _DRIVERS.get(self.destination.partition(":")[0], Extra()).missing()

    def open(self, root: Path, earlier_destinations: EarlierDestinations) -> Port:
        from edibatch.transports.database.port import DatabasePort

        return DatabasePort(self, root)
