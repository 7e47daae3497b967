"""Fresh tables to practise on, for one student or for a class."""
