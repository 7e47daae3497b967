"""Faults in a set of rules, proved for every possible input."""
