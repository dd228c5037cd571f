"""The types of what commands take and return, for the interfaces, which import nothing further down."""

from edibatch.commands.repairs.numbers import NextNumbers
from edibatch.migrating.importers import Imported
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.runtime.checking import Findings
from edibatch.runtime.logs import log_outcome
from edibatch.runtime.outcome import Outcome, PartlyDone
from edibatch.runtime.runtime import Runtime
from edibatch.upkeep.purging import Purged
from edibatch.upkeep.relocating import Copied, Restored
from edibatch.upkeep.verifying import Verification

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
