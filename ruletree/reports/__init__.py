"""Audits, derivations and comparisons, each built as a Document."""
