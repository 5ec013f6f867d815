"""The command line: each command parses its arguments, calls a job and prints the result.

Importing a module adds its commands to `main`.
"""

from pressgauge.cli import (
    articles,
    criteria,
    demo,
    digest,
    explain,
    extract,
    file_import,
    index,
    kibana,
    maintenance,
    models,
    pipeline,
    results,
    searches,
    servers,
    sources,
    topics,
    users,
)
from pressgauge.cli.app import main

__all__ = [
    "articles",
    "criteria",
    "demo",
    "digest",
    "explain",
    "extract",
    "file_import",
    "index",
    "kibana",
    "main",
    "maintenance",
    "models",
    "pipeline",
    "results",
    "searches",
    "servers",
    "sources",
    "topics",
    "users",
]
