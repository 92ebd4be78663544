from osteoshape.geometry.mesh import Mesh
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.meshes.writer import write_ply
from osteoshape.io.trials.reuse import reusing_bones


def test_the_next_trial_gets_the_same_mesh_only_while_its_content_is_the_same(tmp_path):
    def read(name, height):
        write_ply(tmp_path / name, Mesh([[0, 0, 0], [1, 0, 0], [0, height, 0]], [[0, 1, 2]]))
        with reusing_bones():
            return read_model(tmp_path / name)

    first = read("a.ply", 1)
    assert read("b.ply", 1) is first
    assert read_model(tmp_path / "b.ply") is not first
    assert read("b.ply", 2).sides[1] == 2
    assert read("a.ply", 1) is not first
