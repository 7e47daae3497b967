"""The audit: evidence is gathered (`run`), then judged (`findings`), then worded (`sections`)."""
