"""Charts: described as data, and drawn on demand."""
