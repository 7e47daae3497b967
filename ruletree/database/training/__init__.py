"""Growing and pruning in a SQL engine: it groups and counts, and the counts come back."""
