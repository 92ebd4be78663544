"""Names that differ only in ways that a reader cannot see."""

import unicodedata


def as_seen(text: str) -> str:
    """With one form of each letter, and single plain spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split())
