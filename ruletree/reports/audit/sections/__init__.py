"""The audit's evidence and findings as the blocks of a Document."""
