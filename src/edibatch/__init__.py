"""Rows and files in; validated, batched, numbered EDI interchanges out."""
