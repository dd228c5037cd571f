"""Reads what BizTalk, SSIS and other EDI tools leave behind."""
