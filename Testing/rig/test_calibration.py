import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.rig.calibration import fit_beads
from Testing.support import rigs

FLAT = rigs.Intensifier(side=512, pincushion=0, twist=0)
BEADS = rigs.cube()
POINTS = np.array(list(BEADS.values()))
CAMERA = rigs.rig_camera(512, 20)
PIXELS = dict(zip(BEADS, CAMERA.project(POINTS), strict=True))


@pytest.fixture(scope="module")
def image():
    return FLAT.beads(CAMERA, POINTS, 2)


def clicks(*numbers):
    return {str(number): PIXELS[str(number)] + (1, -2) for number in numbers}


def test_two_cameras_from_four_beads_each_triangulate_to_a_tenth_of_a_millimetre(image):
    other = rigs.rig_camera(512, 100, 1)
    inverted = ~FLAT.beads(other, POINTS, 2)
    fits = (
        fit_beads(image, BEADS, clicks(18, 45, 54, 16)),
        fit_beads(inverted, BEADS, rigs.identify(other, BEADS, 4)),
    )
    points = np.random.default_rng(0).uniform(-50, 50, (50, 3))
    seen = [CAMERA.project(points), other.project(points)]
    assert rigs.triangulate([fit.camera for fit in fits], seen) == pytest.approx(points, abs=0.05)


def test_a_bead_away_from_its_stated_position_is_named_and_left_out(image):
    fit = fit_beads(image, BEADS | {"22": BEADS["22"] + (0, 0.6, 0)}, clicks(18, 45, 54, 16))
    assert "Left out, away from its stated position: 22." in fit.summary()
    assert fit.camera.source == pytest.approx(CAMERA.source, abs=2)


@pytest.mark.parametrize(
    ("identified", "message"),
    [
        (clicks(18, 45, 54, 16, 6) | {"39": PIXELS["40"]}, r"misidentified: 39\."),
        (clicks(18, 45, 54) | {"16": PIXELS["12"]}, "no camera through"),
        (clicks(17, 20, 29, 32), "17, 20, 29, 32 are coplanar"),
        (clicks(18, 45, 54), "at least 4"),
        (clicks(18, 45, 54) | {"A": PIXELS["16"]}, "not among the object's beads: A"),
        (clicks(18, 45, 54) | {"16": np.array([256, 450])}, "bead 16 .* no round bead"),
        (clicks(18, 45, 54) | {"16": np.array([256, 512])}, "outside the 512 × 512 image: 16"),
    ],
)
def test_mistaken_identifications_are_named(image, identified, message):
    with pytest.raises(InputError, match=message):
        fit_beads(image, BEADS, identified)


def test_a_regular_object_counted_from_the_wrong_layer_is_refused(image):
    shifted = {str(int(name) + 16): at for name, at in clicks(18, 45, 6, 16).items()}
    with pytest.raises(InputError, match="no camera through"):
        fit_beads(image, BEADS, shifted)


def test_a_mirrored_image_is_named(image):
    mirrored = {name: (511, 0) + at * (-1, 1) for name, at in clicks(18, 45, 54, 16).items()}
    with pytest.raises(InputError, match="mirrored"):
        fit_beads(image[:, ::-1], BEADS, mirrored)


def test_a_flat_object_is_refused(image):
    plate = {name: at for name, at in BEADS.items() if at[0] == -20}
    with pytest.raises(InputError, match="object's beads are coplanar"):
        fit_beads(image, plate, clicks(17, 20, 29, 32))


def test_slight_distortion_draws_a_warning_and_more_is_refused():
    slight, more = (rigs.Intensifier(512, k, k / 2).beads(CAMERA, POINTS, 2) for k in (0.015, 0.04))
    identified = clicks(18, 45, 54, 16, 6, 39)
    assert "distortion may remain" in fit_beads(slight, BEADS, identified).summary()
    with pytest.raises(InputError, match="distort"):
        fit_beads(more, BEADS, identified)
