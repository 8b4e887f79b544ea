"""What a table is about, and what its columns were called. Nothing here knows a database."""
