"""The types of what commands take and return, for the interfaces, which import nothing further down."""

from edibatch.commands.repairs.numbers import NextNumbers
from edibatch.ledger.upkeep.purging import Purged
from edibatch.ledger.upkeep.relocating import Copied, Restored
from edibatch.ledger.upkeep.verifying import Verification
from edibatch.migrating.importers import Imported
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.runtime.checking import Findings
from edibatch.runtime.logs import log_outcome
from edibatch.runtime.outcome import Outcome, PartlyDone
from edibatch.runtime.runtime import Runtime

__all__ = [
    "Copied",
    "Findings",
    "Imported",
    "NextNumbers",
    "Outcome",
    "PartlyDone",
    "Purged",
    "Received",
    "Restored",
    "Runtime",
    "Upload",
    "Verification",
    "log_outcome",
]
