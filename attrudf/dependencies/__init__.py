"""Keys and foreign keys, from signatures and the results of exact tests. No database is read here."""
