"""One package per feature. `pressgauge.feature_registry` lists them and their hooks."""
