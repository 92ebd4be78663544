"""`osteoshape review`."""

import re
from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, option
from osteoshape.errors import InputError

_FRAMES = "BONE:FIRST-LAST"


def review(
    folder: Annotated[Path, argument("DIR", "The results of track, or a study's folder.")],
    accept: Annotated[list[str] | None, option("Count these poses as ok.", _FRAMES)] = None,
    reject: Annotated[list[str] | None, option("Leave these poses out.", _FRAMES)] = None,
    clear: Annotated[list[str] | None, option("Take back a decision.", _FRAMES)] = None,
    trial: Annotated[
        Path | None, option("The trial file, if it has moved or its frames are DICOM.", "TRIAL")
    ] = None,
    event: Annotated[
        list[str] | None,
        option("Set the frames of an event. With no frames, remove it.", "NAME:FRAME,FRAME"),
    ] = None,
) -> None:
    """List the poses that need a look, or accept or reject some and update the results."""
    from osteoshape.io.poses import read_poses
    from osteoshape.workflows.study.review import is_study, save_review, worst_trials
    from osteoshape.workflows.tracking.names import POSES
    from osteoshape.workflows.tracking.reopening import read_results
    from osteoshape.workflows.tracking.review import to_check

    given = {None: clear, "accepted": accept, "rejected": reject}
    decisions = [(*_parse(text), word) for word, texts in given.items() for text in texts or ()]
    if decisions or event:
        result = read_results(folder, trial)
        for text in event or ():
            result = result.marked(*_parse_event(text))
        for bone, frames, word in decisions:
            result = result.reviewed(bone, frames, word)
        results.print(*save_review(result, folder).summary(), f"Updated {folder}", sep="\n")
    elif is_study(folder):
        for each in worst_trials(folder):
            results.print(f"{each.folder}: {each.doubted} of {each.poses} poses need a look")
    else:
        fits = to_check(read_poses(folder / POSES))
        lines = [f"{fit.bone}:{fit.frame} {fit.status}. {fit.reason}" for fit in fits]
        results.print(*lines or ["No pose needs a look."], sep="\n")


def _parse_event(text: str) -> tuple[str, list[int]]:
    if not (found := re.fullmatch(r"(.+):(\s*\d{1,9}(?:\s*,\s*\d{1,9})*)?", text)):
        raise InputError(f"{text!r} must be an event and its frames, as in heel_strike:12,118")
    return found[1], [int(frame) for frame in found[2].split(",")] if found[2] else []


def _parse(text: str) -> tuple[str, range]:
    if not (found := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise InputError(f"{text!r} must be a bone and its frames, as in femur:12 or femur:12-18")
    first, last = sorted([int(found[2]), int(found[3] or found[2])])
    return found[1], range(first, last + 1)
