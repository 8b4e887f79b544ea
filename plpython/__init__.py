"""What only the PostgreSQL server runs."""

import os

# Before NumPy loads: a backend is one of many, and signals must reach its one thread.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
