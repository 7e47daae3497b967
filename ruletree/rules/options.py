"""The options that each level takes when a saved model is simplified. Imports nothing, for `--help`."""

EXACT_OPTIONS = ("target", "weight", "jobs")
COMPACT_OPTIONS = (*EXACT_OPTIONS, "max_rules", "brevity", "max_depth", "class_weight", "costs", "seed")
