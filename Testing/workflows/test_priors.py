import json

import numpy as np
import pytest
import SimpleITK as sitk

import osteoshape
from osteoshape import InputError
from Testing.cli.test_prior import load, run, save
from Testing.GibbsShapePrior.discs import dice, discs


@pytest.fixture(scope="module")
def prior():
    image, mask = discs()
    return osteoshape.learn_prior(mask, image, osteoshape.PriorOptions(seed=3))


def test_arrays_files_and_the_command_give_one_result(prior, tmp_path):
    (image, mask), (new, truth) = discs(), discs(1)
    paths = save(tmp_path / "mask.png", mask), save(tmp_path / "image.png", image)
    run("learn", paths[0], "--images", paths[1], "--seed", 3, "-o", tmp_path / "p.npz")
    run("segment", tmp_path / "p.npz", save(tmp_path / "new.png", new), "-o", tmp_path / "a.png")
    from_text = osteoshape.learn_prior(*map(str, paths), osteoshape.PriorOptions(seed=3))
    for each in prior, from_text:
        assert np.array_equal(osteoshape.segment(each, new).labels, load(tmp_path / "a.png"))
    assert dice(load(tmp_path / "a.png"), truth) > 0.92


def test_the_version_and_the_options_are_saved(prior, tmp_path):
    image = 255 - discs(1)[0]
    osteoshape.relearn_prior(prior, image).save(tmp_path / "p.npz")
    learnt, relearnt = map(json.loads, osteoshape.read_prior(tmp_path / "p.npz").history)
    assert (learnt["seed"], learnt["version"]) == (3, osteoshape.__version__)
    assert relearnt["step"] == "relearn"
    found = osteoshape.segment(prior, image, osteoshape.SegmentOptions(sweeps=7), spacing=(1, 1.1))
    found.save(tmp_path / "a.nrrd")
    written = sitk.ReadImage(tmp_path / "a.nrrd")
    record = json.loads(written.GetMetaData("OsteoShape.Record"))
    assert record["sweeps"] == 7 and record["doubts"] == list(found.doubts) != []
    assert written.GetSpacing() == pytest.approx((1.1, 1))


def test_saving_spares_the_inputs_and_replaces_an_earlier_result(prior, tmp_path):
    image = save(tmp_path / "a.png", discs(1)[0])
    found = osteoshape.segment(prior, image)
    with pytest.raises(InputError, match="overwritten"):
        found.save(tmp_path / "b.png", picture=image)
    with pytest.raises(InputError, match="two results"):
        found.save(tmp_path / "b.png", uncertainty=tmp_path / "b.png")
    assert [*tmp_path.iterdir()] == [image] and np.array_equal(load(image), discs(1)[0])
    found.save(save(tmp_path / "b.png", discs()[0]))
    assert np.array_equal(load(tmp_path / "b.png"), found.labels)


def test_images_whose_results_would_share_a_name_are_refused(prior, tmp_path):
    for name in "a.jpg", "a.png":
        save(tmp_path / "in" / name, discs(1)[0])
    with pytest.raises(InputError, match="two results"):
        osteoshape.segment_folder(prior, tmp_path / "in", tmp_path / "out")


def test_scribbles_in_an_array_may_follow_the_files_rule(prior):
    image, mask = discs(1)
    marks = np.zeros_like(mask)
    marks[:32, :32] = 200
    found = osteoshape.segment(prior, image, scribbles=marks, background=200)
    assert dice(found.labels, mask * (marks == 0)) > 0.92 and not found.labels[:32, :32].any()


def test_what_would_be_misread_is_refused(prior, tmp_path):
    image, mask = discs()
    path = save(tmp_path / "mask.png", mask)
    with pytest.raises(InputError, match="files and arrays are mixed"):
        osteoshape.learn_prior(path, image)
    with pytest.raises(InputError, match="1 label maps and 2 images"):
        osteoshape.learn_prior([path], [path, path])
    with pytest.raises(InputError, match="its own spacing"):
        osteoshape.segment(prior, path, spacing=(2, 2))


@pytest.mark.usefixtures("rough_classifier")
def test_one_spacing_serves_every_axis_and_names_the_wrong_way_round_are_refused():
    mask = np.hypot(*np.indices((48, 48)) % 24 - 12) < 7
    image = np.random.default_rng(0).normal(mask, 0.3)
    prior = osteoshape.learn_prior(mask, image, spacing=0.5, names={"disc": 1})
    assert (prior.pixel.tolist(), prior.classes) == ([0.5, 0.5], {1: "disc"})
    with pytest.raises(osteoshape.InputError, match="each name's label value"):
        osteoshape.learn_prior(mask, image, names=prior.classes)
