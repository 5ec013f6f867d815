"""The SQL of perspectives."""
