"""What only the PostgreSQL server runs."""
