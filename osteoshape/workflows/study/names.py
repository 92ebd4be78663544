"""What a study's trials and its table are called."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

COHORT = "cohort.csv"
FIGURES = "figures"
MEMBERS = "study.json"
TRIALS = "trials"


def name_trials(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each file by its stem, with as few parent folders as make the name unique.

    A file called `trial` goes by its folder's name.
    """
    files = list(dict.fromkeys(path.parent.resolve() / path.name for path in paths))
    parts = {file: _name_parts(file) for file in files}
    namesakes = Counter(parts.values())
    parts = {file: file.parts if namesakes[own] > 1 else own for file, own in parts.items()}
    return {_shortest(own, list(parts.values())): file for file, own in parts.items()}


def aliases_of(named: Mapping[str, Path]) -> dict[str, list[str]]:
    """Each trial's name after more and more of its folders, the longest first.

    A table that was written for a whole study then also serves a part of it.
    """
    aliases = {}
    for name, file in named.items():
        parts = _name_parts(file)
        longer = ("/".join(parts[first:]) for first in range(1, len(parts)))
        aliases[name] = [*(each for each in longer if each.endswith(f"/{name}")), name]
    return aliases


def _name_parts(file: Path) -> tuple[str, ...]:
    return file.parent.parts if file.stem.casefold() == "trial" else (*file.parent.parts, file.stem)


def _shortest(own: tuple[str, ...], everyone: list[tuple[str, ...]]) -> str:
    for depth in range(1, len(own)):
        if sum(other[-depth:] == own[-depth:] for other in everyone) == 1:
            return "/".join(own[-depth:])
    return "/".join(own)
