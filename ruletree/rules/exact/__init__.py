"""Exact simplification: fewer rules, with the same answer for every possible input."""
