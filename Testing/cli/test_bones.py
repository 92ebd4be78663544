import re

import numpy as np
import pytest
import SimpleITK as sitk

import osteoshape
from Testing.cli.test_prior import run
from Testing.GibbsShapePrior.discs import discs
from Testing.support.shells import clicks, least_dice, shells


def write(path, voxels, spacing):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(spacing[::-1])
    sitk.WriteImage(image, path)
    return path


@pytest.mark.parametrize("command", ["bones", "finish"])
def test_clicks_or_coarse_labels_give_the_bones_of_a_ct_stored_with_air_at_0(tmp_path, command):
    ct, truth = shells()
    scan = write(tmp_path / "ct.nrrd", (ct.pixels + 1024).astype(np.uint16), ct.spacing)
    if command == "bones":
        given = write(tmp_path / "a.nrrd", clicks(ct, 1, 2).clip(0).astype(np.uint8), ct.spacing)
    else:
        given = write(tmp_path / "a.nrrd", truth[::2, ::2, ::2], np.multiply(ct.spacing, 2))
    said = run(command, scan, given, "-o", tmp_path / "labels.nrrd", "--name", "talus=2")
    [volume] = re.findall(r"Label 2 \(talus\): (.*) cm³", said)
    assert float(volume) == pytest.approx(4 / 3 * np.pi, rel=0.06)  # A ball of radius 1 cm.
    assert (
        least_dice(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "labels.nrrd")), truth) > 0.97
    )


def test_a_prior_from_scribbles_in_a_ct_gives_finished_bones():
    ct, truth = shells()
    marks = np.minimum(clicks(ct, 1, 1), 1)
    marks[0, 0, 0] = 0
    prior = osteoshape.learn_prior(marks, ct, scribbles=True)
    found = osteoshape.segment(prior, shells(seed=1)[0])
    assert least_dice(found.labels, truth > 0) > 0.97
    assert not found.doubts


def test_the_papers_method_segments_by_sampling_alone():
    image, mask = discs()
    options = osteoshape.PriorOptions(method="gibbs", radius=2, offsets=2)
    prior = osteoshape.learn_prior(mask, image, options)
    few, many = (osteoshape.segment(prior, image, osteoshape.SegmentOptions(n)) for n in (1, 50))
    assert prior.classifier is None
    assert (few.uncertainty != many.uncertainty).any()
    assert least_dice(many.labels, mask) > 0.8
