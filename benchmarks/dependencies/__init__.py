"""How well and how fast keys and foreign keys are found, and the fitting of their weights."""
