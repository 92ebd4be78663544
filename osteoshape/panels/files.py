"""File dialogs."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from osteoshape.errors import InputError
from osteoshape.panels.controls import Control
from osteoshape.panels.messages import confirm


def ask_to_save(parent: Control, title: str, suggestion: Path, kinds: str) -> Path | None:
    """A path with the suggestion's suffix, or None if the user cancels."""
    answer = qt.QFileDialog.getSaveFileName(parent, title, str(suggestion), kinds)
    if not answer:
        return None
    if Path(answer).suffix.lower() == suggestion.suffix:
        return Path(answer)
    # Linux's dialog adds no suffix, and so has not asked about this file.
    path = Path(answer + suggestion.suffix)
    if path.exists():
        raise InputError(_("{path} exists: give its whole name to replace it").format(path=path))
    return path


def ask_for_folder(parent: Control, title: str) -> Path | None:
    """A folder to write to, or None if the user cancels. The dialog asks about no file in it."""
    answer = qt.QFileDialog.getExistingDirectory(parent, title)
    if not answer:
        return None
    question = _("{folder} is not empty. Replace any files of the same names?")
    if any(Path(answer).glob("*")) and not confirm(question.format(folder=answer)):
        return None
    return Path(answer)
