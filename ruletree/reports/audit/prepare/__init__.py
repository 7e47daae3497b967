"""From the tables and the options to the Subject of an audit."""
