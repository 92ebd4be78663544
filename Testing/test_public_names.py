"""The public names, their examples, and those in the manual's page on scripting.

Each example runs in an empty folder, with `osteoshape` and NumPy as `np` already imported. One that
names a file in `knee/` or `rig/` finds that folder there.
"""

import ast
import doctest
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import osteoshape
from osteoshape.io.files.tables import write_rows
from Testing.support import rigs
from Testing.support.demo_trial import write_demo_trial

PAGE = (Path(__file__).parents[1] / "docs/tasks/scripting.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def knee(tmp_path_factory):
    return write_demo_trial(tmp_path_factory.mktemp("knee"), frames=3).parent


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """An intensifier's raw images of a grid and of a cube of beads."""
    folder, beads = tmp_path_factory.mktemp("rig"), rigs.cube()
    intensifier, camera = rigs.Intensifier(side=512), rigs.rig_camera(512, 20)
    tifffile.imwrite(folder / "grid.tif", intensifier.grid(pitch=16))
    tifffile.imwrite(
        folder / "beads.tif", intensifier.beads(camera, np.array([*beads.values()]), 2)
    )
    write_rows(folder / "beads.csv", [[name, *at] for name, at in beads.items()])
    raw = intensifier.raw_pixels().ravel()
    true, chosen = intensifier.straighten(raw), rigs.identify(camera, beads, 4)
    seen = {name: raw[np.abs(true - complex(*at)).argmin()] for name, at in chosen.items()}
    write_rows(folder / "identified.csv", [[name, at.real, at.imag] for name, at in seen.items()])
    return folder


@pytest.fixture
def run_examples(request, tmp_path, monkeypatch):
    def run(text, name):
        monkeypatch.chdir(tmp_path)
        for folder in "knee", "rig":
            if f'"{folder}/' in text:
                shutil.copytree(request.getfixturevalue(folder), folder)
        names = {"osteoshape": osteoshape, "np": np}
        test = doctest.DocTestParser().get_doctest(text, names, name, None, None)
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        failed, attempted = runner.run(test)
        assert attempted and not failed

    return run


@pytest.mark.parametrize("name", osteoshape.__all__)
def test_each_public_name_has_an_example_that_runs(name, run_examples):
    run_examples(getattr(osteoshape, name).__doc__, name)


@pytest.mark.parametrize("number", range(PAGE.count("```pycon")))
def test_the_pages_examples_run(number, run_examples):
    run_examples(re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL)[number], "scripting.md")


def test_editors_see_the_same_names_as_python():
    tree = ast.parse(Path(osteoshape.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    seen = {name.asname: node.module for node in imports for name in node.names if name.asname}
    assert seen == {name: getattr(osteoshape, name).__module__ for name in osteoshape.__all__}


def test_no_public_name_is_hidden_by_a_module():
    modules = {module.name for module in pkgutil.iter_modules(osteoshape.__path__)}
    assert not modules & set(osteoshape.__all__)


def test_the_package_loads_lazily_and_its_names_do_not_load_numba():
    script = (
        "import sys, osteoshape; assert 'numpy' not in sys.modules\n"
        "for name in osteoshape.__all__:\n"
        "    getattr(osteoshape, name); assert 'numba' not in sys.modules, name"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
