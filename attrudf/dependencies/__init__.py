"""Keys and foreign keys, from signatures and exact results. Nothing here reads a database."""
