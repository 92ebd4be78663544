import numpy as np
import pytest
from typer.testing import CliRunner

from osteoshape.cli.app import app
from osteoshape.io.meshes import read_mesh
from osteoshape.io.shape_models import read_shape_model
from osteoshape.io.surfaces import write_ply
from Testing.support.bones import people

TIBIAS = people("tibia", 4)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "bones").mkdir()
    for index, mesh in enumerate(TIBIAS):
        write_ply(tmp_path / "bones" / f"{index}.ply", mesh)
    return ["model", str(tmp_path / "bones"), "-o", str(tmp_path / "tibia.npz"), "--surfaces"]


def test_the_model_keeps_size_and_reproduces_its_specimens(command, tmp_path):
    result = CliRunner().invoke(app, [*command, str(tmp_path / "out")])
    assert "generalisation" in result.output
    model, written = read_shape_model(tmp_path / "tibia.npz"), read_mesh(tmp_path / "out/2.ply")
    scores = np.tensordot(model.components, written.vertices - model.mean, 2)
    assert model.shape(scores) == pytest.approx(written.vertices, abs=1e-3)
    assert written.vertices.var(axis=0).sum() == pytest.approx(TIBIAS[2].vertices.var(axis=0).sum())


def test_the_specimens_are_never_overwritten(command, tmp_path):
    result = CliRunner().invoke(app, [*command, str(tmp_path / "bones")])
    assert "could be overwritten" in str(result.exception)
