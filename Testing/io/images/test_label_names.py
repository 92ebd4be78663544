"""Label maps that carry their bones' names, and still read as plain ones."""

import numpy as np
import pytest
import SimpleITK as sitk

from osteoshape.io.images.label_maps import LabelMap
from osteoshape.io.images.label_names import write_labels
from osteoshape.io.images.label_rasters import LabelReader
from osteoshape.io.images.rasters import Raster
from Testing.support.mrml import session  # noqa: F401

LABELS = np.zeros((4, 5, 6), np.uint8)
LABELS[0, :2], LABELS[2:, 1:, 3:] = 2, 7


def written(path, names=None):
    names = {1: "absent", 2: "tibia", 7: "fémur"} if names is None else names
    write_labels(path, Raster.of(LABELS, (3, 2, 1)), LABELS, names, "A long record. " * 99)
    return path


@pytest.mark.parametrize("name", ["a.nrrd", "a.seg.nrrd", "a.mha"])
def test_a_bone_is_found_by_its_name_or_its_value(name, tmp_path):
    path = written(tmp_path / name)
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(path)), LABELS)
    assert [LabelMap(path).mask(label).voxels.sum() for label in ("fémur", 7, 2)] == [24, 24, 12]


@pytest.mark.parametrize(
    ("known", "values", "names"),
    [
        ({}, (2, 7), {"tibia": 2, "fémur": 7}),
        ({"shin": 2}, (2, 7), {"shin": 2, "fémur": 7}),
        ({"tibia": 7, "fémur": 2}, (7, 2), {"tibia": 7, "fémur": 2}),
    ],
)
def test_the_values_stay_unless_their_names_have_others(known, values, names, tmp_path):
    reader = LabelReader(dict(known))
    labels = reader.labels(written(tmp_path / "a.nrrd"), None)
    assert (labels[0, 0, 0], labels[-1, -1, -1]) == values and reader.values == names


def test_it_can_be_learnt_from_together_with_plain_label_maps(tmp_path):
    files = written(tmp_path / "a.nrrd"), written(tmp_path / "b.nrrd", {})
    maps, _ = LabelReader().examples(files, [], scribbles=False, background=None)
    assert np.array_equal(maps, [LABELS, LABELS])


def test_a_value_that_another_file_took_is_not_shared(tmp_path):
    files = written(tmp_path / "a.nrrd"), written(tmp_path / "b.nrrd", {2: "talus", 7: "fémur"})
    (first, second), _ = LabelReader().examples(files, [], scribbles=False, background=None)
    assert second[0, 0, 0] not in first and second[-1, -1, -1] == 7


def test_slicer_shows_the_names(session, tmp_path):  # noqa: F811
    path = written(tmp_path / "a.nrrd")
    assert b"Segmentation_" in path.read_bytes()[:800]  # As Slicer's Add Data tells the kind.
    node = session.app.GetModuleLogic("Segmentations").LoadSegmentationFromFile(str(path))
    found = node.GetSegmentation()
    segments = map(found.GetNthSegment, range(found.GetNumberOfSegments()))
    assert {each.GetName(): each.GetLabelValue() for each in segments} == {"tibia": 2, "fémur": 7}
