"""DuckDB as a source and as a store."""
