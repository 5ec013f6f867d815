"""Readers of the articles, labels, sources and terms in users' files."""
