"""Split criteria, and the search for the best split of a count table."""
