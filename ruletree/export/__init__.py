"""Code generation: a model as SQL or as Python."""
