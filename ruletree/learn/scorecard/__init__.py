"""Points scorecards: a few lines, each a conjunction with whole points, that add up to a score."""
