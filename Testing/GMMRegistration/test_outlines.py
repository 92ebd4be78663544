import numpy as np
import pytest

pytest.importorskip("slicer")

from osteoshape.errors import InputError
from osteoshape.geometry.rigid import make_pose
from osteoshape.scene.transforms import ijk_to_world
from Testing.GMMRegistration.small_trial import MESH, frames, pixel_to_ras

CORNERS = np.array([[4.5, 3], [40, 6.25], [20, 28]])
MASK = np.zeros((32, 48), np.uint8)
MASK[5:20, 10:14] = MASK[16:20, 10:33] = 1


def curve_on(session, volume, kind="vtkMRMLMarkupsCurveNode"):
    return session.add_curve(pixel_to_ras(volume, CORNERS), kind)


@pytest.mark.parametrize(
    ("kind", "last"), [("vtkMRMLMarkupsCurveNode", 2), ("vtkMRMLMarkupsClosedCurveNode", 0)]
)
def test_a_curve_reaches_the_tracker_in_pixels(session, small, kind, last):
    small.setOutline("femur", "side", 3, curve_on(session, small.getViews()["side"].volume, kind))
    front, side = small.getTrial().views
    assert (front.outlines, list(side.outlines["femur"])) == ({}, [3])
    (curve,) = side.outlines["femur"][3].curves
    assert np.allclose(curve[[0, -1]], CORNERS[[0, last]], atol=1e-3)
    assert np.linalg.norm(curve - CORNERS[1], axis=1).min() < 1e-3


@pytest.mark.parametrize("finer", [1, 3])
def test_a_segment_becomes_a_mask_whatever_its_grid(session, small, finer):
    offset = (1 / finer - 1) / 2
    grid = make_pose(np.diag([1 / finer, 1 / finer, 1]), [offset, offset, 0])
    painted = np.kron(MASK, np.ones((1, finer, finer), np.uint8))
    segmentation = session.add_segmentation(
        painted, ijk_to_world(small.getViews()["side"].volume) @ grid
    )
    small.setOutline("femur", "side", 3, segmentation)
    assert np.array_equal(small.getOutline("femur", "side", 3).mask, MASK)


def test_a_segment_may_be_drawn_on_the_users_own_volume(session, small):
    geometry = np.diag([-0.3, -0.3, 1, 1])
    volume = session.add_volume(frames(1), geometry)
    segmentation = session.add_segmentation(MASK[np.newaxis], geometry)
    small.setOutline("femur", "side", 0, segmentation, drawnOn=volume)
    assert np.array_equal(small.getOutline("femur", "side", 0).mask, MASK)


def test_a_drawing_on_another_view_is_refused(session, small):
    front = small.getViews()["front"].volume
    painted = session.add_segmentation(MASK[np.newaxis], ijk_to_world(front))
    for drawing in curve_on(session, front), painted:
        with pytest.raises(InputError, match="was not drawn on 'side"):
            small.setOutline("femur", "side", 0, drawing)


def test_outlines_go_when_removed_or_with_their_bone(session, small):
    curve = curve_on(session, small.getViews()["side"].volume)
    small.setOutline("femur", "side", 0, curve)
    small.setOutline("femur", "side", 1, [curve, curve])
    small.removeOutline("femur", "side", 0)
    assert small.getOutline("femur", "side", 0) is None
    assert len(small.getOutline("femur", "side", 1).curves) == 2
    small.removeBone("femur")
    small.addBone(session.add_model(MESH), name="femur")
    assert small.getOutline("femur", "side", 1) is None
