"""A workspace's settings: their typed models, and the file that holds their editable copy.

Each field name is a key in `pressgauge.toml` and in the JSON that Postgres stores, so none can be renamed.
"""
