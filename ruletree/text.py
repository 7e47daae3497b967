"""Names and counts, as messages and outputs print them."""

from collections.abc import Container, Sequence


def listing(texts: Sequence[str], most: int = 5) -> str:
    """Names or values for a message: quoted, and cut short if they are many or long."""
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, with as many underscores after it as set it apart from those `taken`."""
    while name in taken:
        name += "_"
    return name
