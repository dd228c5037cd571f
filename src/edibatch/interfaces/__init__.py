"""The ways in: Python, the command line, the HTTP API and the console."""
