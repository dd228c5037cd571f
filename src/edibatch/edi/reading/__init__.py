"""Reads X12 and EDIFACT files of any size into documents in the neutral form."""
