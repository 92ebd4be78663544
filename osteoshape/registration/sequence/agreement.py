"""Bringing the views of a chosen hypothesis to one pose, once the rig's errors are known."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.quality import limits
from osteoshape.registration.quality.uncertainty import along
from osteoshape.registration.rig.estimate import ViewError
from osteoshape.registration.rig.fusion import FusedPose, fuse, view_motions
from osteoshape.registration.sequence.beam import Beams
from osteoshape.registration.sequence.frame_fit import Found

_DEPTH_MM = 0.3
_LINEAR_MM = 0.25  # Views that lie further apart than this are fitted again, as one.

# Hypotheses by bone and frame.
Tracks = Mapping[str, Mapping[int, Hypothesis]]


@dataclass(frozen=True, eq=False)
class Agreed:
    """A hypothesis once its views agree."""

    hypothesis: Hypothesis
    fused: FusedPose


def confirmed_only(tracks: Tracks) -> Tracks:
    return {
        name: {frame: each for frame, each in track.items() if limits.is_confirmed(each)}
        for name, track in tracks.items()
    }


def beside(tracks: Tracks, name: str, frame: int) -> Found:
    return {other: own[frame] for other, own in tracks.items() if other != name and frame in own}


def at_true_depths(
    beams: Beams, tracks: Tracks, errors: Sequence[ViewError], places: range
) -> Tracks:
    """A late view was drawn along its beam towards the others, further than the grey values'
    linearisation holds. So each view is put back at its likely depth, and measured again."""
    cameras = beams.stage.cameras

    def measured_again(key: tuple[int, str]) -> Hypothesis:
        place, name = key
        own = tracks[name][frame := beams.frames[place]]
        if not own.on_intensity:
            return own
        seen = fuse(own, *view_motions(tracks[name], frame, errors), cameras).seen
        here, there = (each[:, :3] @ [*own.pivot, 1] for each in (own.poses, seen))
        rays, poses = here - [camera.source for camera in cameras], own.poses.copy()
        moves = np.array([along(ray) @ gap for ray, gap in zip(rays, there - here, strict=True)])
        if np.abs(moves).max() <= _DEPTH_MM:
            return own
        poses[:, :3, 3] += moves
        held = beams.fitter(place, 1).hold(name, poses, beside(tracks, name, frame))
        return replace(held, contrast=own.contrast)

    keys, result = _keys(beams, tracks, places), {k: dict(own) for k, own in tracks.items()}
    for (place, name), own in zip(keys, beams.stage.workers.map(measured_again, keys), strict=True):
        result[name][beams.frames[place]] = own
    return result


def agreed_poses(
    beams: Beams, tracks: Tracks, errors: Sequence[ViewError], places: range
) -> dict[tuple[int, str], Agreed]:
    """By place and bone."""
    cameras, confirmed = beams.stage.cameras, confirmed_only(tracks)
    hypotheses, motions, fusions = {}, {}, {}
    for key in _keys(beams, tracks, places):
        name, frame = key[1], beams.frames[key[0]]
        path = confirmed[name] if frame in confirmed[name] else tracks[name]
        hypotheses[key], motions[key] = path[frame], view_motions(path, frame, errors)
        fusions[key] = fuse(path[frame], *motions[key], cameras)

    def needs_frames(key: tuple[int, str]) -> bool:
        return key in beams.pinned or fusions[key].apart_mm.max() > _LINEAR_MM

    def agreed(key: tuple[int, str]) -> Agreed:
        (place, name), own = key, hypotheses[key]
        fused = fusions[key]
        moves, timing = motions[key]
        if needs_frames(key):
            fitter, others = beams.fitter(place, 1), beside(tracks, name, beams.frames[place])
            if (pin := beams.pinned.get(key)) is None:
                own = fitter.fit_rigidly(name, replace(own, poses=fused.seen), others)
                fused = replace(fuse(own, moves, timing, cameras), apart_mm=fused.apart_mm)
            else:
                own = fitter.hold(name, np.linalg.inv(moves) @ pin, others)
                fused = replace(fuse(own, moves, timing, cameras), pose=pin)
        if _lacks_support(own):
            own = beams.fitter(place, 1).with_support(name, own)
        return Agreed(own, fused)

    # Only the work on frames is shared. In the rest, threads would just contend for the GIL.
    slow = [key for key, own in hypotheses.items() if needs_frames(key) or _lacks_support(own)]
    done = dict(zip(slow, beams.stage.workers.map(agreed, slow), strict=True))
    return {key: done.get(key) or agreed(key) for key in hypotheses}


def _lacks_support(own: Hypothesis) -> bool:
    return own.on_intensity and math.isnan(own.support)


def _keys(beams: Beams, tracks: Tracks, places: range) -> list[tuple[int, str]]:
    """Frame by frame, so that one that has left the cache is read only once more."""
    return [(at, name) for at in places for name in tracks if beams.frames[at] in tracks[name]]
