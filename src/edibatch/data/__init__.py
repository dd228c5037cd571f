"""Rows: the sources that hold them, and the maps and expressions that make documents of them."""
