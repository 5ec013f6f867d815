"""The SQL of social problems."""
