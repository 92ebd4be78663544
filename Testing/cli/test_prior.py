import csv

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from typer.testing import CliRunner

from osteoshape import segment_folder
from osteoshape.cli.app import app
from osteoshape.errors import InputError
from osteoshape.io.files.ledger import files_in
from Testing.GibbsShapePrior.discs import SHAPE, dice, discs
from Testing.support.dicom import write_ct


def run(*arguments):
    result = CliRunner().invoke(app, ["prior", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def load(path):
    return np.asarray(Image.open(path))


@pytest.fixture(scope="module")
def prior(tmp_path_factory):
    folder, (image, mask) = tmp_path_factory.mktemp("prior"), discs()
    save(folder / "images/a.tif", image)
    save(folder / "masks/a_Mask.png", 255 * mask)
    run("learn", folder / "masks", "--images", folder / "images", "-o", folder / "prior.npz")
    return folder / "prior.npz"


@pytest.mark.parametrize(("name", "mode"), [("a.png", "RGBA"), ("a.tif", "L"), ("a.jpg", "RGB")])
def test_a_picture_gets_the_examples_label_values(prior, tmp_path, name, mode):
    image, mask = discs(1)
    Image.fromarray(image).convert(mode).save(tmp_path / name)
    doubt = tmp_path / "doubt.tif"
    run("segment", prior, tmp_path / name, "-o", tmp_path / "out.png", "--uncertainty", doubt)
    assert dice(load(tmp_path / "out.png") == 255, mask) > 0.92
    assert 0 < load(doubt).max() <= 50


def test_a_folder_is_segmented_and_its_doubtful_and_bad_images_are_named(prior, tmp_path):
    image, mask = discs(1)
    for name, pixels in ("a.jpg", image), ("b.png", 0 * image), ("c.tif", 255 - image):
        save(tmp_path / "in" / name, pixels)
    out, pictures = tmp_path / "out", tmp_path / "pictures"
    with pytest.raises(InputError, match="1 of the images"):
        run("segment", prior, tmp_path / "in", "-o", out, "--picture", pictures)
    assert dice(load(out / "a.png"), mask) > 0.92
    rows = list(csv.DictReader((out / "summary.csv").read_text("utf-8-sig").splitlines()))
    assert [row["status"] for row in rows] == ["segmented", "failed", "doubtful"]
    assert "constant" in rows[1]["remark"]
    for name, is_doubtful in ("a.png", False), ("c.png", True):
        colours = load(pictures / name)[..., :3]
        assert (colours == (230, 159, 0)).all(axis=-1).any() or is_doubtful
        assert ((colours[..., 0] > 150) & (colours[..., 1] < 60)).any() == is_doubtful
    with pytest.raises(InputError, match="overwritten"):
        run("segment", prior, tmp_path / "in", "-o", tmp_path / "in")


def test_a_folder_never_holds_labels_of_two_runs(prior, tmp_path):
    images, out, chances = tmp_path / "in", tmp_path / "out", tmp_path / "out/chances"
    image = discs(1)[0]
    for name in "abcd":
        save(images / f"{name}.png", image)
    run("segment", prior, images, "-o", out, "--uncertainty", chances)
    first = (out / "a.png").read_bytes()
    save(images / "b.png", 0 * image)
    (images / "c.png").unlink()
    (out / "d.png").write_text("corrected by hand")
    (out / "notes.txt").write_text("mine")

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        segment_folder(prior, images, out, uncertainty=chances, progress=stop)
    assert files_in(chances) == ["a.png", "outdated/b.png", "outdated/c.png", "outdated/d.png"]
    with pytest.raises(InputError, match="1 of the images"):
        run("segment", prior, images, "-o", out, "--uncertainty", chances)
    made = ["a.png", "d.png", "outdated/b.png", "outdated/c.png"]
    others = [*(f"chances/{name}" for name in made), "kept-1-d.png", "notes.txt", "summary.csv"]
    assert files_in(out) == sorted(made + others)
    assert (out / "kept-1-d.png").read_text() == "corrected by hand"
    assert (out / "outdated/b.png").read_bytes() == first


def test_an_image_too_large_for_memory_fails_and_loses_its_unlisted_labels(
    prior, tmp_path, monkeypatch
):
    save(tmp_path / "in/a.png", discs(1)[0])
    save(tmp_path / "out/a.png", discs(1)[0])  # The first release did not list its labels.
    monkeypatch.setattr(
        "osteoshape.segmentation.learnt.segment.segment", lambda *_: bytearray(2**62)
    )
    [outcome] = segment_folder(prior, tmp_path / "in", tmp_path / "out")
    assert outcome.status == "failed" and outcome.remark.startswith("memory ran out")
    assert files_in(tmp_path / "out") == ["kept-1-a.png", "summary.csv"]


def ball(path, shift, labels=False):
    mask = (
        np.linalg.norm(np.indices((20, 28, 32)).T * (1.5, 1, 1) - (15, 14, 16 + shift), axis=-1).T
        < 9
    )
    noisy = np.random.default_rng(shift).normal(300.0 * mask, 60).astype(np.int16)
    image = sitk.GetImageFromArray(mask.astype(np.uint8) if labels else noisy)
    image.SetSpacing((0.5, 0.5, 0.75))
    image.SetOrigin((3, -8, 100))
    image.SetDirection((0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1))
    path.parent.mkdir(exist_ok=True)
    sitk.WriteImage(sitk.DICOMOrient(image, "SRA") if labels else image, path)
    return mask


def test_a_volumes_result_keeps_its_geometry_whatever_the_labels_axes(tmp_path):
    ball(tmp_path / "ct/a.nii.gz", 0)
    ball(tmp_path / "a.nrrd", 0, labels=True)
    truth = ball(tmp_path / "b.mha", 3)
    run("learn", tmp_path / "a.nrrd", "--images", tmp_path / "ct", "-o", tmp_path / "p.npz")
    run("segment", tmp_path / "p.npz", tmp_path / "b.mha", "-o", tmp_path / "out.nrrd")
    given, found = sitk.ReadImage(tmp_path / "b.mha"), sitk.ReadImage(tmp_path / "out.nrrd")
    for name in "GetSize", "GetOrigin", "GetSpacing", "GetDirection":
        assert getattr(found, name)() == pytest.approx(getattr(given, name)())
    assert dice(sitk.GetArrayFromImage(found), truth) > 0.92
    with pytest.raises(InputError, match=r"out\.png: this result needs one of \.nrrd"):
        run("segment", tmp_path / "p.npz", tmp_path / "b.mha", "-o", tmp_path / "out.png")


def test_dicom_series_are_learnt_from_and_segmented_in_their_own_place(tmp_path):
    mask = np.linalg.norm(np.indices((16, 28, 20)).T * (1, 0.5, 0.75) - 7, axis=-1).T < 5
    stored = np.random.default_rng(0).normal(1024 + 300.0 * mask, 40).astype(np.uint16)
    (series := tmp_path / "scans" / "knee 1.2").mkdir(parents=True)
    write_ct(series, stored, [(3, -8, 100 + z) for z in range(len(mask))])
    truth = sitk.GetImageFromArray(mask.astype(np.uint8))
    truth.SetSpacing((0.75, 0.5, 1))
    truth.SetOrigin((3, -8, 100))
    sitk.WriteImage(truth, labels := tmp_path / "bones.nrrd")
    run("learn", labels, "--images", series, "-o", prior := tmp_path / "p.npz")
    assert "look at every result" in run("segment", prior, series, "-o", tmp_path / "one.nrrd")
    run("segment", prior, series.parent, "-o", tmp_path / "all")
    for name in "one.nrrd", "all/knee 1.2.nrrd":
        found = sitk.ReadImage(tmp_path / name)
        assert (found.GetOrigin(), found.GetSpacing()) == (truth.GetOrigin(), truth.GetSpacing())
        assert dice(sitk.GetArrayFromImage(found), mask) > 0.92
    with pytest.raises(InputError, match="one image, and there are 2 label maps"):
        run("learn", labels, tmp_path / "one.nrrd", "--images", series, "-o", prior)


def test_scribbles_are_obeyed(prior, tmp_path):
    image, mask = discs(1)
    marks = np.zeros(SHAPE, np.uint8)
    marks[:32, :32] = 7
    scribbles = "--scribbles", save(tmp_path / "marks.png", marks), "--background", 7
    run("segment", prior, save(tmp_path / "a.png", image), "-o", tmp_path / "out.png", *scribbles)
    assert dice(load(tmp_path / "out.png"), mask * (marks == 0)) > 0.92


def test_labels_alone_give_the_plain_model_to_sample_and_combine(tmp_path):
    for name in "ab":
        mask = save(tmp_path / f"{name}.png", discs(ord(name))[1])
        run("learn", mask, "--radius", 3, "--offsets", 5, "-o", tmp_path / f"{name}.npz")
    with np.load(tmp_path / "a.npz") as file:
        assert file["potentials"].shape == (5, 2, 2) and np.abs(file["offsets"]).max() <= 3
    run("combine", tmp_path / "a.npz", tmp_path / "b.npz", "-o", tmp_path / "both.npz")
    with np.load(tmp_path / "both.npz") as file:
        assert file["potentials"].shape[1:] == (3, 3)
    for name in "xy":
        run("sample", tmp_path / "a.npz", "--size", "50x40", "-o", tmp_path / f"{name}.png")
    assert load(tmp_path / "x.png").shape == (40, 50)
    assert np.array_equal(load(tmp_path / "x.png"), load(tmp_path / "y.png"))


@pytest.mark.parametrize(("output", "cause"), [("a.png", "overwritten"), ("b.jpg", "needs one of")])
def test_an_output_that_would_lose_something_is_refused(prior, tmp_path, output, cause):
    image = save(tmp_path / "a.png", discs()[0])
    with pytest.raises(InputError, match=cause):
        run("segment", prior, image, "-o", tmp_path / output)
    assert np.array_equal(load(image), discs()[0])


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("b.png", discs()[1], "has none"),
        ("a.png", discs()[1].T, "64 × 96 pixels, and its image has 96 × 64"),
        ("a.jpg", discs()[1], "JPEG"),
        ("a.png", discs()[1][..., None] * np.uint8([255, 0, 0]), "colours"),
    ],
)
def test_labels_that_do_not_fit_are_named(prior, tmp_path, name, labels, cause):
    arguments = "--images", prior.parent / "images", "-o", tmp_path / "p.npz"
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        run("learn", save(tmp_path / name, labels), *arguments)


def test_slicers_segmentations_are_read_by_name_on_their_images_grid(session, tmp_path):
    from osteoshape.io.images.label_rasters import LabelReader
    from osteoshape.io.images.rasters import read_raster
    from Testing.GibbsShapePrior.discs import named

    labels = np.zeros((6, 8, 9), np.uint8)
    labels[1:3, 2:5, 3:5], labels[4, 5, 6:8] = 1, 2
    sitk.WriteImage(sitk.GetImageFromArray(labels), tmp_path / "ct.nrrd")
    reader, found = LabelReader(), []
    for names in ("femur", "tibia"), ("tibia", "femur"):
        node = named(session, labels, *names, ijk_to_ras=np.diag([-1.0, -1, 1, 1]))
        storage = session.scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
        storage.SetCropToMinimumExtent(True)
        storage.SetFileName(str(tmp_path / "a.seg.nrrd"))
        assert storage.WriteData(node)
        found.append(reader.labels(tmp_path / "a.seg.nrrd", read_raster(tmp_path / "ct.nrrd")))
    assert np.array_equal(found, [labels, np.array([0, 2, 1])[labels]])
