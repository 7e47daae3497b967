"""Monitoring: new rows against a model's baseline, by the audit's checks."""
