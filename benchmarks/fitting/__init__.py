"""The scripts that make the data files under attrudf/matching/data."""
