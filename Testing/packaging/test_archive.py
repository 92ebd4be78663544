"""The expected paths are those that Slicer's `qSlicerExtensionsManagerModel` reads."""

import json
import re
from zipfile import ZipFile

import pytest
from PIL import Image

MODULES_FOLDER = "OsteoShape/lib/Slicer-5.12/qt-scripted-modules/"


def files_under(archive, prefix):
    with ZipFile(archive) as opened:
        names = [name for name in opened.namelist() if name.startswith(prefix)]
        return {name.removeprefix(prefix): opened.read(name) for name in names}


def test_the_archive_carries_every_source_and_resource_and_no_clutter(checkout):
    checkout.add_module("Later")
    expected = checkout.sources()
    checkout.add_clutter()
    [archive] = checkout.archives()
    assert files_under(archive, MODULES_FOLDER) == expected
    assert {"osteoshape/data/knee.npz", "LaterLib/deep/part.py"} < expected.keys()


def test_the_archive_carries_the_licence(checkout):
    [archive] = checkout.archives()
    shared = files_under(archive, "OsteoShape/share/Slicer-5.12/qt-scripted-modules/OsteoShape/")
    assert shared == {"LICENSE": (checkout.root / "LICENSE").read_bytes()}


def test_slicer_finds_one_description_under_one_top_folder(checkout):
    slicer = pytest.importorskip("slicer")
    [archive] = checkout.archives()
    names = []
    assert slicer.vtkArchive.ListArchive(str(archive), names)
    assert {name.split("/")[0] for name in names} == {"OsteoShape"}
    descriptions = [name for name in names if name.endswith(".s4ext")]
    assert descriptions == ["OsteoShape/share/Slicer-5.12/OsteoShape.s4ext"]


def test_the_description_follows_cmake_and_the_catalogue_entry(checkout):
    cmake = (checkout.root / "CMakeLists.txt").read_text()
    checkout.write("CMakeLists.txt", re.sub('HOMEPAGE ".*"', 'HOMEPAGE "https://a.test/b"', cmake))
    [archive] = checkout.archives()
    text = files_under(archive, "OsteoShape/share/Slicer-5.12/")["OsteoShape.s4ext"].decode()
    fields = dict(line.split(" ", 1) for line in text.splitlines())
    assert fields["homepage"] == "https://a.test/b"
    assert fields["category"] == "Registration"
    assert fields["depends"] == "NA"
    assert "fluoroscopy" in fields["description"]


def test_macos_gets_the_same_files_inside_the_bundle_of_its_revision(checkout):
    plain, macos = checkout.archives("--macos-revision", "34567", "--slicer", "5.14.1")
    expected = files_under(plain, "OsteoShape/")
    bundle = "OsteoShape/Slicer.app/Contents/Extensions-34567/OsteoShape/"
    assert files_under(macos, bundle) == expected
    assert {name.split("/")[1] for name in expected} == {"Slicer-5.14"}


def test_the_same_sources_give_the_same_archive(checkout):
    [archive] = checkout.archives()
    first = archive.read_bytes()
    (checkout.root / "osteoshape/errors.py").touch()
    assert checkout.archives()[0].read_bytes() == first


def test_resources_that_would_overwrite_each_other_are_refused(checkout):
    for module, icon in ("Later", "Play.png"), ("Latest", "play.png"):
        checkout.add_module(module)
        checkout.write(f"{module}/Resources/Icons/{icon}")
    done = checkout.build()
    assert done.returncode != 0
    assert "Resources/Icons/play.png" in done.stderr
    assert not (checkout.root / "dist").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--slicer", "five"], "such as 5.12"), (["-o", "a checkout/LICENSE"], "cannot be written")],
)
def test_bad_arguments_give_a_message(checkout, arguments, message):
    done = checkout.build(*arguments)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_the_catalogue_entry_has_what_the_index_requires(checkout):
    entry = json.loads((checkout.root / "OsteoShape.json").read_text())
    assert entry.keys() >= {"$schema", "category", "scm_url"}
    assert "\nproject(OsteoShape)\n" in (checkout.root / "CMakeLists.txt").read_text()
    with Image.open(checkout.root / "OsteoShape.png") as icon:
        assert icon.size == (128, 128)
