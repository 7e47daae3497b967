"""A table that stays in a SQL engine: its profile, its encoded rows, and counts over them."""
