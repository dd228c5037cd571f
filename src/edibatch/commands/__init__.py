"""Each command, described once for the command line, Python, HTTP and the console. See base.py and registry.py."""
