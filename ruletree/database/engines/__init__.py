"""What learning needs of each engine, beyond its dialect. An engine is one module here."""
