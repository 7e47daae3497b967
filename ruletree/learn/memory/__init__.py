"""Split search for rows in memory, on presorted attribute lists and count tables."""
