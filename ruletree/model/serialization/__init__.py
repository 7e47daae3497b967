"""The model file: writing it, and checking all of it on loading."""
