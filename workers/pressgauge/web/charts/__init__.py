"""Chart builders: a module for each page with charts, based on `plotly_json` and `time_buckets`."""
