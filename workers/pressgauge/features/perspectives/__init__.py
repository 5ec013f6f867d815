"""Perspectives: the news grouped by the topics of one field."""
