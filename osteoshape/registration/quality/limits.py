"""Every limit that decides a status, in one place. `docs/methods/tracking.md` explains them.

None is an absolute correlation, which depends on dose and anatomy. A pose is compared with what
else its own frame allows, with the other views, and with the frames around it.
"""

import numpy as np

from osteoshape.registration.hypothesis import Hypothesis

# A match is the pose's agreement with the frame, over the best that its parts could reach if each
# moved a few pixels on its own. Each pair of limits is for contours and for grey values.
RECOGNISED_MATCH = (0.55, 0.68)  # The mean over the views. Below it, the bone is lost.
CONFIRMED_MATCH = (0.75, 0.82)  # In every view. Below it, the pose is doubtful.
SIDED_MATCH = 0.9  # In every view. Below it, the mirror image is tried too.
HIDDEN_MATCH = (0.55, 0.65)  # What will do in one view, within a track that is mostly confirmed.
CERTAIN_MATCH = (0.93, 0.93)  # In every view. Above it, no better pose is sought.
SHAPE_MATCH = 0.9  # Of a shape model's learnt modes, over the views of its best frame.

# The logarithm of the score of the chosen sequence over that of the best one through another pose,
# for each degree or mm between the two poses, and at most.
MARGIN_PER_DEGREE = 0.01
MOST_MARGIN = 0.15
SEARCH_CONTRAST = 1.1  # Of the best pose in a whole frame over the best one far from it.
MIRROR_CONTRAST = 1.04  # By which a mirror image must score higher to be the better explanation.
REGISTER_CONTRAST = 2.0  # By which contours must fit better elsewhere to cast doubt on a CT.
MISTAKE_CONTRAST = 1.12  # The same for another set-up, which stops the run.

# Lengths are in mm of a field 256 mm wide, or in pixels if those are larger.
SAME_MM, SAME_DEGREES = 1.5, 2.5  # Poses closer than this are one pose.
FAR = 15.0  # In mm or degrees. A pose this far from another is not a variant of it.
HIDDEN_APART_MM = 0.6  # How closely such a view must agree with the others.
OUT_OF_REGISTER_MM = 1.0  # Contours and grey values of one pose may lie up to half as far apart.
OK_SD_MM = 0.6
# A rotation may be as uncertain as moves the surface by so much, within these bounds in degrees.
# The lower is for contours and for grey values. One view gets the upper.
OK_SD_SURFACE_MM, OK_SD_DEGREES, MOST_SD_DEGREES = 0.2, (1.0, 0.9), 1.5
OK_GROWTH = 0.015  # The share by which the shadows may be larger or smaller than the model's.
JUMP_FACTOR = 8.0  # How many times the track's usual roughness a pose may lie off its path.

MOST_OVERLAP = 0.2  # The share of a bone's volume that may lie inside another.
MOST_JOINT_OPENING_MM = 20.0  # By which the gap between neighbours may exceed that in their scan.


def is_recognised(hypothesis: Hypothesis) -> bool:
    return (
        hypothesis.score > 0 and hypothesis.mean_match > RECOGNISED_MATCH[hypothesis.on_intensity]
    )


def is_confirmed(hypothesis: Hypothesis) -> bool:
    return (
        hypothesis.score > 0 and hypothesis.least_match > CONFIRMED_MATCH[hypothesis.on_intensity]
    )


def is_partly_hidden(hypothesis: Hypothesis, apart_mm: float) -> bool:
    """Whether one view is sure of a pose, and another that shows it badly does not object."""
    best = max(hypothesis.match[np.isfinite(hypothesis.match)], default=0.0)
    sure = best > CERTAIN_MATCH[hypothesis.on_intensity]
    agreed = apart_mm < HIDDEN_APART_MM
    return bool(sure and agreed and hypothesis.least_match > HIDDEN_MATCH[hypothesis.on_intensity])


def stands_out(hypothesis: Hypothesis, views: int) -> bool:
    """Whether a pose from a search of the whole frame is enough to start a track.

    In one view, the next best pose is often a twin, which only the sequence can rule out.
    """
    clear = hypothesis.contrast > SEARCH_CONTRAST or views == 1
    return is_certain(hypothesis) or (is_confirmed(hypothesis) and clear)


def is_certain(hypothesis: Hypothesis) -> bool:
    return hypothesis.score > 0 and hypothesis.least_match > CERTAIN_MATCH[hypothesis.on_intensity]
