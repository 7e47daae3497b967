"""What the text of a cell means: a missing value, a number, a date or a category."""
