"""PostgreSQL as a source and as a store, from inside the server or over psycopg."""
