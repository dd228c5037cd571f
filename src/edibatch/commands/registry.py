"""The commands, in the order that --help lists them. A module is imported only when its command is wanted."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from edibatch.commands.base import Command


class Entry(NamedTuple):
    name: str
    target: str | None
    """Its module in this package, and its class. None for one that the command line has to itself."""
    summary: str

    def load(self) -> type[Command[Any]] | None:
        if self.target is None:
            return None
        module, _, name = self.target.partition(".")
        command: type[Command[Any]] = getattr(import_module(f"{__package__}.{module}"), name)
        return command


SECTIONS = {
    "Setting up": [
        Entry("init", None, "Write a working workspace."),
        Entry("check", "check.Check", "Find every mistake in the configuration, maps and schemas."),
        Entry("render", "render.Render", "Check a map's documents and write them without an envelope."),
        Entry("import", "import_.Import", "Convert a BizTalk XSD, a UN directory zip or an edimap."),
        Entry("demo", None, "Serve a throwaway workspace that has documents in every state."),
    ],
    "Sending": [
        Entry("run", "run.Run", "Make one pass: read, route, release what is due, deliver."),
        Entry("serve", None, "Make passes without end, with the HTTP API and the console."),
        Entry("submit", "submit.Submit", "Take in EDI, BizTalk XML, control messages or acknowledgments."),
        Entry("release", "triggers.Release", "Send what waits in a batch, now."),
        Entry("start", "triggers.Start", "Let a stopped batch release again."),
        Entry("stop", "triggers.Stop", "Send what waits in a batch, then hold what comes."),
    ],
    "Looking": [
        Entry("status", "status.ShowStatus", "Show what needs attention, and what each batch waits for."),
        Entry("documents", "documents.ListDocuments", "List documents, one line for each partner's copy."),
        Entry("trace", "trace.ShowTrace", "Follow a document from its source row to its acknowledgment."),
        Entry("validate", "validate.Validate", "Check any EDI file."),
        Entry("show", "show.Show", "Print any EDI file, one segment a line."),
    ],
    "Repairs": [
        Entry("resume", "repair.Resume", "Check suspended documents again, and let the sound ones go."),
        Entry("discard", "repair.Discard", "Give up on documents that are suspended, waiting or rejected."),
        Entry("resend", "resend.Resend", "Send an interchange again: as it was, renumbered or rebuilt."),
        Entry("settle", "settle.Settle", "Say what became of a delivery that is in doubt."),
        Entry("dismiss", "dismiss.Dismiss", "Stop an incident from needing attention."),
        Entry("numbers", "numbers.Numbers", "Show the next control numbers, or set them."),
    ],
    "Upkeep": [
        Entry("verify", "verify.Verify", "Check that the ledger has lost, doubled and damaged nothing."),
        Entry("backup", "backup.Backup", "Write a verified copy of the ledger, to a new file or a folder."),
        Entry("restore", "backup.Restore", "Put a backup in place of a lost ledger, and stop every batch."),
        Entry("move", "backup.Move", "Move the ledger from SQLite to an empty PostgreSQL database."),
        Entry("adopt", "adopt.Adopt", "Run a shared ledger from this folder, after a move."),
        Entry("purge", "purge.Purge", "Remove old bodies."),
        Entry("users", "users.Users", "List, add or remove those who have a token of their own."),
    ],
}

ENTRIES = {entry.name: entry for section in SECTIONS.values() for entry in section}
