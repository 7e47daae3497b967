"""The dialect of Amazon Athena, whose engine is Trino."""

from ruletree.sql.column_types import Stored
from ruletree.sql.dialects.trino import Trino


class Athena(Trino):
    """Where Athena differs from Trino."""

    title = "Athena"
    own_types = {"float": Stored.SINGLE}  # its CREATE TABLE is Hive's
    most_bytes = 262_144


DIALECT = Athena()
