"""SQL expressions for maps and filters, compiled from DuckDB's own parse tree. DuckDB is imported on first use."""

from edibatch.expression.connection import connect
from edibatch.expression.filters import Filter, evaluate

__all__ = ["Filter", "connect", "evaluate"]
