"""The search index: a copy of Postgres for queries and Kibana, which can be deleted and rebuilt."""
