import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.io.images.dicom import is_mirrored, nominal_camera
from Testing.support.dicom import GEOMETRY, groups, noise, write_dicom

LEFT, BACK, HEAD = np.eye(3)


def write(folder, **tags):
    return write_dicom(folder / "run", noise(), **GEOMETRY | tags)


def arm(primary, secondary, letters):
    return {
        "PositionerPrimaryAngle": primary,
        "PositionerSecondaryAngle": secondary,
        "PatientOrientation": letters.split(),
    }


@pytest.mark.parametrize(
    ("tags", "detector", "right", "down", "mirrored"),
    [
        (arm(0, 0, "L F"), -BACK, LEFT, -HEAD, True),
        (arm(0, 0, "R F"), -BACK, -LEFT, -HEAD, False),
        (arm(180, 0, "L F"), BACK, LEFT, -HEAD, False),
        (arm(90, 0, "P F"), LEFT, BACK, -HEAD, True),
        (arm(-90, 0, "P F"), -LEFT, BACK, -HEAD, False),
        (arm(0, 0, "H L"), -BACK, HEAD, LEFT, True),
        (arm(0, 30, "L FA"), [0, -(0.75**0.5), 0.5], LEFT, [0, -0.5, -(0.75**0.5)], True),
        (arm(45, 0, "PL F"), [0.5**0.5, -(0.5**0.5), 0], [0.5**0.5, 0.5**0.5, 0], -HEAD, True),
    ],
)
def test_a_point_lands_where_the_tags_say(tmp_path, tags, detector, right, down, mirrored):
    path = write(tmp_path, **tags)
    camera = nominal_camera(path)
    assert camera.source == pytest.approx(-800 * np.array(detector))
    assert is_mirrored(path) is mirrored
    # Magnified 1.5 times, 1 mm spans 6 columns, and 2 mm span 6 rows.
    u, v = camera.project(np.array(right) + 2 * np.array(down))
    assert (7 - u if mirrored else u, v) == pytest.approx((3.5 + 6, 2.5 + 6))


def write_enhanced(folder, angles):
    shared = groups(
        XRayGeometrySequence={"DistanceSourceToDetector": 1200, "DistanceSourceToIsocenter": 800},
        FramePixelDataPropertiesSequence={"ImagerPixelSpacing": [0.5, 0.25]},
        PatientOrientationInFrameSequence={"PatientOrientation": ["P", "F"]},
    )
    positions = [{"PositionerPrimaryAngle": a, "PositionerSecondaryAngle": 0} for a in angles]
    return write_dicom(
        folder / "enhanced",
        noise(),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[groups(PositionerPositionSequence=p) for p in positions],
    )


def test_an_enhanced_file_gives_the_classic_files_camera(tmp_path):
    classic = nominal_camera(write(tmp_path, **arm(90, 0, "P F")))
    enhanced = nominal_camera(write_enhanced(tmp_path, [90, 90, 90]))
    np.testing.assert_allclose(enhanced.projection, classic.projection)


def test_an_arm_that_turns_between_frames_has_no_camera(tmp_path):
    with pytest.raises(InputError, match="Primary Angle changes"):
        nominal_camera(write_enhanced(tmp_path, [90, 91, 92]))


def test_without_angles_the_source_is_the_origin_and_the_mirror_unknown(tmp_path):
    path = write(tmp_path, Modality="RF", PositionerPrimaryAngle=None)
    assert nominal_camera(path).project(np.array([1, 1, 1200])) == pytest.approx([7.5, 4.5])
    assert is_mirrored(path) is None


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"ImagerPixelSpacing": None, "PixelSpacing": [1, 1]}, "not state Imager Pixel Spacing"),
        ({"ImagerPixelSpacing": [0, 0]}, "positive"),
        ({"DistanceSourceToDetector": None}, "not state Distance Source to Detector"),
        ({"DistanceSourceToPatient": 1300}, "behind the detector"),
        ({"PositionerMotion": "DYNAMIC"}, "moves"),
        ({"DetectorPrimaryAngle": 10}, "tilted"),
        (arm(90, 0, "L F"), "does not agree"),
    ],
)
def test_tags_that_give_no_camera_are_named(tmp_path, tags, cause):
    with pytest.raises(InputError, match=cause):
        nominal_camera(write(tmp_path, **tags))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", ["NO", "YES"])
@pytest.mark.parametrize("letters", ["L F", "R F"])
def test_the_isocentre_lands_on_the_pixel_that_shows_it(tmp_path, degrees, flip, letters):
    detector = np.zeros((40, 40), np.uint16)
    detector[12:14, 14:16] = 100
    image = detector[10:22, 4:20].reshape(6, 2, 8, 2).max(axis=(1, 3))
    image = np.rot90(image, -degrees // 90)[:, :: -1 if flip == "YES" else 1].copy()
    field = {
        "FieldOfViewOrigin": [10, 4],
        "FieldOfViewRotation": degrees,
        "FieldOfViewHorizontalFlip": flip,
    }
    tags = {
        "PositionOfIsocenterProjection": [12.5, 14.5],
        "DetectorElementSpacing": [0.2, 0.2],
        "ImagerPixelSpacing": [0.4, 0.4],
        "SharedFunctionalGroupsSequence": [groups(FieldOfViewSequence=field)],
    }
    path = write_dicom(tmp_path / "run", image, **GEOMETRY | arm(0, 0, letters) | tags)
    [(v, u)] = np.argwhere(image[:, ::-1] if is_mirrored(path) else image)
    assert nominal_camera(path).project(np.zeros(3)) == pytest.approx((u, v))


@pytest.mark.parametrize(("position", "mirrored"), [("AP", False), ("PA", True), ("LL", None)])
def test_a_radiograph_is_mirrored_by_its_view_and_has_no_isocentre(tmp_path, position, mirrored):
    path = write(tmp_path, Modality="DX", ViewPosition=position)
    assert is_mirrored(path) is mirrored
    assert not nominal_camera(path).source.any()
