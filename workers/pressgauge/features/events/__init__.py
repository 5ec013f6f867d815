"""Detectors of protests and of other events that the analyst defines."""
