"""The analyst's web workbench. Like a command, a page parses its input, calls a job and renders the result."""
