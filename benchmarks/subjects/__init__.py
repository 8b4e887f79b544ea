"""How well subjects are told and names recovered, and the fitting of the models behind that."""
