"""The reads and writes of what partners send us: files, documents, rows and our replies."""
