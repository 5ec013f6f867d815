"""Ongoing social problems and their terms."""
