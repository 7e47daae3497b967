"""Splits that start with a branch per value and merge the closest: those of C5.0 and of CHAID."""
