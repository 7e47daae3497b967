"""Pruning methods: cost-complexity, error-based, MDL, and pre- and post-pruning on validation rows."""
