"""Ensemble learning: bagging, random forests and boosting, for a table in memory."""
