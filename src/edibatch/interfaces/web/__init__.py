"""The HTTP API and the console, thin over the Workspace. Only `serve` and `demo` import this package."""
