"""Schema inference: the target, the columns to leave out, and the kind of the others."""
