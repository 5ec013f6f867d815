"""The workbench's pages. Each module exports a `router`, which `create_app` includes."""
