"""The docs' page of measurements, in which each table stands under a comment that names it."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "measurements.md"
_NAMED_TABLE = re.compile(r"^<!-- (.+) -->\n(?:\|.*\n)*", re.MULTILINE)


def with_tables(page, printed):
    """`page` with its tables replaced by those of the same names in `printed`.

    Other printed tables are the detail behind a sentence, and stay out of the page.
    """
    tables = {found[1]: found[0] for found in _NAMED_TABLE.finditer(printed)}
    return _NAMED_TABLE.sub(lambda found: tables.get(found[1], found[0]), page)
