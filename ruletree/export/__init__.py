"""A model as SQL, Python, PMML or a diagram."""
