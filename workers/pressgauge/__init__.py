"""Nightly media monitoring: collect news, fit topics, score articles and outlets."""
