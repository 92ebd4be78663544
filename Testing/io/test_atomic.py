import pytest

from osteoshape.errors import InputError
from osteoshape.io.atomic import atomic_folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_new_files_replace_their_namesakes_and_leave_the_others(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "notes").write_text("mine")
    with atomic_folder(tmp_path) as staging:
        (staging / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new", "notes": "mine"}


def test_an_interruption_leaves_the_earlier_result_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path) as staging:
        (staging / "a").write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": "old"}


@pytest.mark.parametrize(("free", "blocked"), ["ab", "ba"])
def test_nothing_moves_unless_everything_can(tmp_path, free, blocked):
    (tmp_path / free).write_text("old")
    (tmp_path / blocked).mkdir()
    with pytest.raises(InputError), atomic_folder(tmp_path) as staging:
        (staging / "a").write_text("new")
        (staging / "b").write_text("new")
    assert (tmp_path / free).read_text() == "old"
