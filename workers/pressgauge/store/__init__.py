"""Access to Postgres, the source of truth. Shared SQL is here and in `sql/`; a feature's is in its own `store`."""
