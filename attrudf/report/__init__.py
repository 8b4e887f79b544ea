"""Documents about a database: one HTML page that needs no network, and a data dictionary."""
