"""The measures, intervals and tests that the audit and monitoring share. They read counts, not tables."""
