"""Groups and other covariates, joined to specimens by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.files.reading import naming, require_size
from osteoshape.io.files.tables import TableRow
from osteoshape.io.files.titled_table import (
    COUNTER_TITLES,
    SPECIMEN_TITLES,
    RowTest,
    Table,
    find_table,
    has_titles,
    read_table,
    title_keys,
)
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.names import folded, listed

_Columns = dict[str, list[str]]
_MOST_BYTES = 16 * 2**20
_EXTENSION = re.compile(
    r"\.(mrk\.json|json|fcsv|tps|nts|csv|txt|particles|jpe?g|png|tiff?|bmp"
    r"|stl|ply|obj|vt[kp]|(seg\.)?nrrd|nii(\.gz)?|mha|toml|cfg)$"
)


def join_covariates(ensemble: Ensemble, path: Path) -> Ensemble:
    """Add the columns of a table with a row for each specimen, in any order.

    The column of names is the one that matches most specimens. A specimen that has no row gets
    empty cells, and a note says so.
    """
    return _joined(ensemble, path.name, *read_covariates(path, ensemble.names))


def join_rows(ensemble: Ensemble, rows: list[TableRow], table: str) -> Ensemble:
    """`join_covariates` for a table that has no file. Messages call it `table`."""
    try:
        found = find_table(rows, _is_header, _names_one_of(ensemble.names))
        return _joined(ensemble, table, *_columns(found, ensemble.names))
    except InputError as error:
        raise InputError(f"{table}: {error}") from None


def read_covariates(
    path: Path, names: Sequence[str], aliases: Mapping[str, Sequence[str]] | None = None
) -> tuple[_Columns, list[str]]:
    """By title, a cell for each of `names`; and the names that have no row.

    The table may call a specimen by one of its `aliases`, of which the first that it has counts.
    """
    choices = [(aliases or {}).get(name, [name]) for name in names]
    with naming(path):
        require_size(path, _MOST_BYTES)
        table = read_table(path, _is_header, _names_one_of([a for own in choices for a in own]))
        cells = {_loosely(cell) for row in table.rows for cell in row.cells}
        used = [
            next((alias for alias in own if _loosely(alias) in cells), name)
            for name, own in zip(names, choices, strict=True)
        ]
        return _columns(table, used)


def _joined(ensemble: Ensemble, table: str, added: _Columns, absent: list[str]) -> Ensemble:
    notes = list(ensemble.notes)
    if absent:
        notes.append(f"{table} has no row for {listed(absent)}.")
    return replace(ensemble, covariates={**ensemble.covariates, **added}, notes=notes)


def _is_header(row: TableRow) -> bool:
    return len(row.cells) > 1 and not set(title_keys(row)).isdisjoint(SPECIMEN_TITLES)


def _names_one_of(names: Sequence[str]) -> RowTest:
    known = set(map(_loosely, names))

    def names_one(row: TableRow) -> bool:
        return len(row.cells) > 1 and not known.isdisjoint(map(_loosely, row.cells))

    # Titles may be numbers, such as years, as the specimens' names may.
    return lambda row: names_one(row) and not _is_header(row)


def _columns(table: Table, names: Sequence[str]) -> tuple[_Columns, list[str]]:
    table = replace(table, rows=[row for row in table.rows if len(row.cells) > 1])
    if not table.rows:
        raise InputError(
            "the table needs a row of titles, then a name and covariates for each specimen"
        )
    key, matches = _match(names, table)
    if not table.header.cells or not (table.columns(SPECIMEN_TITLES) or has_titles(table)):
        line = table.header.line or table.rows[0].line
        raise InputError(
            f"line {line} looks like a specimen; add a row of titles above it, "
            "with specimen as the title of the names"
        )
    table.require_titles()
    columns = [column for column in range(table.width) if column != key]
    for column in columns:
        if column and not table.header.text(column) and any(table.texts(column)):
            raise InputError(f"line {table.header.line}: column {column + 1} has no title; add one")
    columns = [column for column in columns if table.header.text(column)]
    added = {
        title: [found[0].text(column) if found else "" for found in matches]
        for column, title in zip(columns, table.titles(columns), strict=True)
    }
    return added, [name for name, found in zip(names, matches, strict=True) if not found]


def _loosely(name: str) -> str:
    """A name without its case, extension and leading zeros, which other programs change."""
    name = _EXTENSION.sub("", folded(name))
    return name.lstrip("0") or "0" if name.isdigit() else name


def _match(names: Sequence[str], table: Table) -> tuple[int, list[list[TableRow]]]:
    """The column of names, and each specimen's rows."""
    spell: Callable[[str], str] = _loosely
    if len(set(map(_loosely, names))) < len(set(names)):
        spell = str
    keys = [spell(name) for name in names]
    candidates = []
    for column in range(table.width):
        by_name: dict[str, list[TableRow]] = {}
        for row in table.rows:
            by_name.setdefault(spell(row.text(column)), []).append(row)
        candidates.append([by_name.get(key, []) for key in keys])
    counts = [sum(map(bool, matches)) for matches in candidates]
    if not max(counts):
        raise InputError(f"no column holds the specimens' names, which are {listed(names)}")
    if any(counts[column] for column in table.columns(SPECIMEN_TITLES)):
        for column in table.columns(COUNTER_TITLES):  # Rows' numbers can match numbered specimens.
            counts[column] = 0
    best, *others = [column for column, count in enumerate(counts) if count == max(counts)]
    for tied in others:
        if candidates[tied] != candidates[best]:
            raise InputError(
                f"columns {best + 1} and {tied + 1} could both be the specimens' names; remove one"
            )
    for name, found in zip(names, candidates[best], strict=True):
        if other := next((row for row in found if row.cells != found[0].cells), None):
            raise InputError(
                f"lines {found[0].line} and {other.line} disagree about {name}; "
                "correct or remove one"
            )
    return best, candidates[best]
