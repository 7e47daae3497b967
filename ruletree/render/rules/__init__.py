"""Rules as text and as records."""
