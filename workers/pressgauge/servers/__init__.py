"""Provisions and runs the embedded servers."""
