"""Documents, diagrams, charts and rules, for people to read."""
