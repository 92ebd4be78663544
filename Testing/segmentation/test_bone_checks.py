"""Necks, joints and growth plates, which the checks must tell apart."""

import numpy as np
from scipy import ndimage

from osteoshape.segmentation.checks.bones import find_faults
from osteoshape.segmentation.picture import Picture

Z, Y, X = np.indices((40, 40, 90)) - np.array([20, 20, 45])[:, None, None, None]
RADIUS = np.hypot(Z, Y)
ROD = np.minimum(5 - RADIUS, 20 - np.abs(X))


def balls(apart):
    """The depth in either of two balls whose surfaces are this far apart."""
    return 14 - np.hypot(RADIUS, np.abs(X) - 14 - apart / 2)


def scan(depth, added=0):
    bone, core = (np.clip(0.5 + depth - below, 0, 1) for below in (0, 0.8))
    grain = np.random.default_rng(0).normal(0, 250, depth.shape)
    units = ndimage.gaussian_filter(40 + 1400 * bone + (grain + added - 1200) * core, 0.7)
    return Picture(units + np.random.default_rng(1).normal(0, 15, depth.shape), (1, 1, 1))


def faults(ct, inside):
    return list(find_faults(ct, inside.astype(np.uint8), single=True))


def test_a_neck_is_no_joint_but_a_cut_across_it_is_doubted_there():
    depth = np.maximum(balls(20), ROD)
    ct = scan(depth)
    assert not faults(ct, depth > 0)
    [fault] = faults(ct, (depth > 0) & (X < 0))
    assert fault.reason == "ends where bone goes on"
    assert np.allclose(fault.places.mean(axis=0), (20, 20, 44), atol=2)
    assert len(faults(ct, (depth > 0) * (1 + (X < 0)))) == 2


def test_a_chip_beside_the_next_bone_is_no_cut_neck():
    depth = np.maximum(balls(20), np.minimum(ROD, 7 - X))  # A spur that nearly meets the next ball.
    labels = (depth > 0) * (1 + (X > 8))
    labels[:, :, 45 + 2 : 45 + 9] = 0
    assert not faults(scan(depth, 300), labels)


def test_small_leaks_pass_until_together_they_are_much_of_the_border():
    depth = 17 - np.hypot(RADIUS, np.maximum(np.abs(X) - 10, 0))
    corners = [(z, y, x) for z in (-13, 13) for y in (-13, 13) for x in (-8, 8)]
    leaks = [np.hypot(np.hypot(Z - z, Y - y), X - x) < 5 for z, y, x in corners]
    assert not faults(scan(depth), (depth > 0) | leaks[0])
    [fault] = faults(scan(depth), (depth > 0) | np.any(leaks, axis=0))
    assert fault.reason == "has a border where the scan shows no edge"


def test_pieces_of_one_label_are_doubted_only_a_joint_space_apart():
    assert not faults(scan(balls(20)), balls(20) > 0)
    [fault] = faults(scan(balls(4)), balls(4) > 0)
    assert fault.reason == "runs across a joint"
    assert np.allclose(fault.places.mean(axis=0), (20, 20, 45), atol=4)


def test_the_scar_of_a_growth_plate_is_no_joint():
    depth = 17 - np.hypot(RADIUS, np.maximum(np.abs(X) - 15, 0))
    assert not faults(scan(depth, 900 * (X == 22) - 300 * (X == 24)), depth > 0)


def test_a_label_that_is_riddled_with_holes_is_doubted():
    depth = 17 - np.hypot(RADIUS, np.maximum(np.abs(X) - 25, 0))
    holes = (np.hypot(X % 6 - 2.5, Y % 20 - 9.5) < 1.7) & (np.abs(X) < 24)
    cortex = ndimage.binary_dilation(holes)  # So that each hole has an edge.
    [fault] = faults(scan(depth, 900 * cortex - 1100 * holes), (depth > 0) & ~holes)
    assert fault.reason == "is riddled with holes"
