"""SQL expressions for maps and filters, compiled from DuckDB's own parse tree. DuckDB is imported on first use."""

from edibatch.data.expression.filters import Filter, evaluate

__all__ = ["Filter", "evaluate"]
