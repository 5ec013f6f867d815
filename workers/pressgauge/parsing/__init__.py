"""Parsers for URLs, dates and numbers."""
