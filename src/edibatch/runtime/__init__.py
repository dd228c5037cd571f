"""A configuration in force on a ledger, the pass that moves its documents, and the loop of `serve`."""
