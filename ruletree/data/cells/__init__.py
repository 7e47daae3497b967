"""One column of a table, whatever it came as: text, objects or a typed array."""
