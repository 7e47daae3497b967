"""A model as a standalone Python file."""
