"""Rules that people write, as text, CSV or a SQL CASE."""
