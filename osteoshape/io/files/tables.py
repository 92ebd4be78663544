"""Rows of cells, as programs and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.reading import read_text
from osteoshape.io.files.workbooks import is_workbook, read_workbook
from osteoshape.missing import is_missing

_SAMPLE = 2**14
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_PLAIN = re.compile(r"[-+.0-9eE]*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
# A spreadsheet would run these as formulas. The apostrophe is here so that escaping can be undone.
_UNSAFE_START = tuple("=+-@\t\r'")


@dataclass(frozen=True)
class TableRow:
    """The cells of one line, stripped, without empty ones at the end.

    `marks` are the decimal marks that the file's numbers use, where it may use either.
    """

    line: int
    cells: list[str]
    decimal_comma: bool
    marks: str = ""

    @property
    def is_comment(self) -> bool:
        """A row with numbers is no comment, and nor is one that starts with a formula's error."""
        first = self.text(0)
        return first.startswith("#") and not _ERROR.fullmatch(first) and not self.has_numbers()

    def text(self, column: int) -> str:
        cell = self.cells[column] if column < len(self.cells) else ""
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(_UNSAFE_START) else cell

    def is_number(self, column: int) -> bool:
        return bool(_NUMBER.fullmatch(self._digits(column)))

    def has_numbers(self) -> bool:
        return any(map(self.is_number, range(len(self.cells))))

    def number(self, column: int) -> float:
        digits = self._digits(column)
        if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits)):
            raise InputError(
                f"line {self.line}, column {column + 1}: {self.text(column)[:40]!r} is not a number"
            )
        grouped = self.marks and _GROUPED.fullmatch(self.text(column))
        if grouped and self.marks != grouped[1]:
            raise InputError(
                f"line {self.line}, column {column + 1}: {grouped[0]} may be in thousands, since "
                "other numbers have another decimal mark; save it without thousands separators"
            )
        return value

    def number_or_nan(self, column: int) -> float:
        """NaN where the cell is empty, or says that its value is missing."""
        return math.nan if is_missing(self.text(column)) else self.number(column)

    def numbers_or_nan(self, columns: Sequence[int]) -> list[float]:
        """`number_or_nan` of each. Plain cells are read together, which is much quicker."""
        with suppress(IndexError, ValueError):
            cells = [self.cells[column] for column in columns]
            if self.marks in ("", ".") and _PLAIN.fullmatch("".join(cells)):
                values = list(map(float, cells))
                if math.isfinite(sum(values)):
                    return values
        return list(map(self.number_or_nan, columns))

    def numbers(self) -> list[float]:
        return [self.number(column) for column in range(len(self.cells))]

    def _digits(self, column: int) -> str:
        cell = self.text(column).replace("−", "-")
        return cell.replace(",", ".") if self.decimal_comma else cell


def read_rows(path: Path) -> list[TableRow]:
    return list(each_row(path))


def rows_of(cells: Iterable[list[str]]) -> list[TableRow]:
    """The rows of a table that is already split into cells."""
    return [TableRow(line, _trim(row), False) for line, row in enumerate(cells, 1)]


def each_row(path: Path) -> Iterator[TableRow]:
    """The rows of a text file or a workbook, without # comments. Blank ones have no cells."""
    rows = one_sheet(read_sheets(path)) if is_workbook(path) else _text_rows(path)
    return (row for row in rows if not row.is_comment)


def read_sheets(path: Path) -> dict[str, list[TableRow]]:
    """All the rows of each sheet that has any, by its name. A text file is one sheet."""
    if not is_workbook(path):
        return {path.name: list(_text_rows(path))}
    sheets = read_workbook(path)
    return {name: rows_of(cells) for name, cells in sheets.items() if any(map(any, cells))}


def one_sheet(sheets: Mapping[str, list[TableRow]]) -> list[TableRow]:
    if len(sheets) > 1:
        raise InputError(
            f"the table could be on any of the sheets {', '.join(map(repr, sheets))}; "
            "hide the others, or save the right one by itself"
        )
    return next(iter(sheets.values()), [])


def _text_rows(path: Path) -> Iterator[TableRow]:
    """Lines split at commas, semicolons or tabs."""
    text = read_text(path)
    separator = _separator(text)
    marks = "" if separator == "," else _decimal_marks(text, separator)
    # A StringIO is avoided, since it would copy the text at four bytes a letter.
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield TableRow(reader.line_num, _trim(cells), separator != ",", marks)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error


def _separator(text: str) -> str:
    """The separator that yields most numbers. In a tie such as 1,5;2,5, commas are decimal."""
    sample = text[:_SAMPLE]
    if ";" not in sample and "\t" not in sample:
        return ","
    lines = [line for line in sample.splitlines() if line.strip()]

    def score(mark: str) -> tuple[int, bool, bool]:
        cells = re.split(f"[{mark}\n]", sample)
        numbers = [_NUMBER.fullmatch(cell.strip(' "').replace(",", ".")) for cell in cells]
        usual = 2 * sum(mark in line for line in lines) > len(lines)
        return sum(map(bool, numbers)), usual, mark != "," and mark in sample

    return max(",;\t", key=score)


def _decimal_marks(text: str, separator: str) -> str:
    cells = (cell.strip(' "') for cell in re.split(f"[{separator}\n]", text[:_SAMPLE]))
    numbers = "".join(cell for cell in cells if _NUMBER.fullmatch(cell.replace(",", ".")))
    return "".join(mark for mark in ".," if mark in numbers)


def _trim(cells: list[str]) -> list[str]:
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def write_rows(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    write_text(path, csv_text(rows))


def csv_text(rows: Iterable[Sequence[str | float]]) -> str:
    """CSV in which text stays text in a spreadsheet, and NaN is an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_cell(value) for value in row] for row in rows)
    return buffer.getvalue()


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return "'" + value if value.startswith(_UNSAFE_START) else value
    return "" if math.isnan(value) else f"{value:.10g}"
