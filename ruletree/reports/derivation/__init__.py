"""Worked derivations: a Trace's counts as formulas. Nothing here chooses; it shows what the learner did."""
