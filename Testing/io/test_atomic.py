import hashlib
import itertools
import json
import os
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from osteoshape.errors import InputError
from osteoshape.io.files import sharing
from osteoshape.io.files.atomic import atomic_folder, remove_result, write_text
from osteoshape.io.files.ledger import files_in
from osteoshape.io.files.reading import guarding_inputs, guards_inputs, naming
from osteoshape.raw_frames import TABLE


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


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
    assert contents(tmp_path) == {"a": "old"} and not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize(("free", "blocked"), ["ab", "ba"])
def test_nothing_moves_unless_everything_can(tmp_path, free, blocked):
    (tmp_path / free).write_text("old")
    (tmp_path / blocked).mkdir()
    with pytest.raises(InputError), atomic_folder(tmp_path) as staging:
        (staging / "a").write_text("new")
        (staging / "b").write_text("new")
    assert (tmp_path / free).read_text() == "old"


def write(folder, *kinds, **files):
    with atomic_folder(folder, *kinds) as staging:
        for name, text in files.items():
            write_text(staging / name, text)


def test_a_rerun_removes_its_earlier_files_but_none_of_the_users(tmp_path):
    write(tmp_path, "other", table="other's")
    write(tmp_path, "derived", page="old")
    write(tmp_path, "track", a="old", stale="old", edited="old", corrected="old", used="old")
    for name in "edited", "corrected", "own":
        (tmp_path / name).write_text("mine")
    with guarding_inputs():
        with naming(tmp_path / "used"):
            pass
        write(tmp_path, "track", "derived", a="new", corrected="new", own="new")
    assert contents(tmp_path) == {
        **dict.fromkeys(["a", "corrected", "own"], "new"),
        **dict.fromkeys(["kept-1-edited", "kept-1-corrected", "kept-1-own"], "mine"),
        "used": "old",
        "table": "other's",
    }


@pytest.mark.parametrize("held", ["a", "stale", "own"])
def test_a_file_that_is_open_elsewhere_keeps_the_earlier_result(tmp_path, monkeypatch, held):
    """Windows refuses to rename a file that another program has open."""
    write(tmp_path, "track", a="old", stale="old")
    (tmp_path / "own").write_text("mine")
    plain = Path.replace

    def refuse(path, target):
        if path == tmp_path / held:
            raise PermissionError(13, "in use")
        return plain(path, target)

    with monkeypatch.context() as patch, pytest.raises(InputError, match=f"{held}: in use"):
        patch.setattr(Path, "replace", refuse)
        patch.setattr(sharing, "_PAUSES", [0, 0])
        write(tmp_path, "track", a="new", own="new")
    assert contents(tmp_path) == {"a": "old", "stale": "old", "own": "mine"}
    assert not list(tmp_path.glob(".partial*"))


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    write(tmp_path, "track", a="old")
    plain, tries = Path.replace, itertools.count(1)

    def refuse_twice(path, target):
        if next(tries) % 3:
            raise PermissionError(13, "in use")
        return plain(path, target)

    monkeypatch.setattr(Path, "replace", refuse_twice)
    monkeypatch.setattr(sharing, "_PAUSES", [0, 0])
    write(tmp_path, "track", a="new")
    write_text(tmp_path / "b", "new")
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_a_folder_from_the_first_release_is_known_as_ours(tmp_path):
    (tmp_path / "a").write_text("old")
    ledger = {"a": ["track", hashlib.sha256(b"old").hexdigest()]}
    (tmp_path / ".osteoshape").write_text(json.dumps(ledger))
    write(tmp_path, "track", a="new")
    assert contents(tmp_path) == {"a": "new"}


def test_removing_a_result_removes_its_folder_unless_the_user_has_a_file_there(tmp_path):
    for name in "ours", "shared":
        write(tmp_path / name, "track", a="old")
    (tmp_path / "shared/notes").write_text("mine")
    for name in "ours", "shared", "absent":
        remove_result(tmp_path / name, "track")
    assert [path.name for path in tmp_path.iterdir()] == ["shared"]
    assert contents(tmp_path / "shared") == {"notes": "mine"}


def test_a_result_is_written_without_the_library_that_slicer_lacks(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "filelock", None)
    with atomic_folder(tmp_path, "track") as staging:
        write(tmp_path, "track", a="old")
        (staging / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new"}


@dataclass(frozen=True)
class Text:
    text: str

    @guards_inputs
    def upper(self):
        return Text(self.text.upper())

    @guards_inputs
    def save(self, path):
        write_text(path, self.text)


@guards_inputs
def read(path):
    with naming(path):
        return Text(path.read_text())


def test_a_result_saved_later_spares_its_own_inputs_and_no_others(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    result = pickle.loads(pickle.dumps(read(tmp_path / "a").upper()))
    read(tmp_path / "b")
    with pytest.raises(InputError, match="a: this is an input"):
        result.save(tmp_path / "a")
    result.save(tmp_path / "b")
    assert contents(tmp_path) == {"a": "a", "b": "A"}


def test_no_result_replaces_an_input(tmp_path):
    (tmp_path / "a").write_text("mine")
    with guarding_inputs(), naming(tmp_path / "sub/../a"):
        with pytest.raises(InputError, match="a: this is an input"):
            write(tmp_path, "track", a="new", b="new")
        with pytest.raises(InputError, match="a: this is an input"):
            write_text(tmp_path / "a", "new")
    assert contents(tmp_path) == {"a": "mine"}


def tree(folder):
    return {name: (folder / name).read_text() for name in files_in(folder)}


def test_wherever_a_run_is_stopped_or_killed_one_result_is_left_whole(tmp_path, monkeypatch):
    """A copy of the folder just before a move is what a kill at that moment would leave."""
    folder, plain = tmp_path / "results", Path.replace
    write(folder, "track", **dict.fromkeys(["poses.csv", "b", "c"], "old"))
    write(folder, "export mot", mot="old")
    old, new = tree(folder), {"poses.csv": "new", "b": "new", "outdated/mot": "old"}
    killed = []

    def stop(path, target):
        if next(moves) == 0:
            copy = tmp_path / str(len(killed))
            killed.append(shutil.copytree(folder, copy, copy_function=copy_without_lock))
            raise KeyboardInterrupt
        return plain(path, target)

    def copy_without_lock(source, target):
        Path(target).write_bytes(b"" if source.endswith("lock") else Path(source).read_bytes())

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop)
        while tree(folder) == old:
            moves = itertools.count(-len(killed))
            with suppress(KeyboardInterrupt), atomic_folder(folder, "track") as staging:
                for name in "poses.csv", "b":
                    (staging / name).write_text("new")
            assert not list(folder.glob(".partial*"))
    assert tree(folder) == new
    for copy in killed:
        assert tree(copy).items() <= old.items() or tree(copy).items() <= new.items()
        with pytest.raises(KeyboardInterrupt), atomic_folder(copy, "track"):
            raise KeyboardInterrupt
        assert tree(copy) in (old, new) and not list(copy.glob(".partial*"))
    assert (tree(killed[1]), tree(killed[-1])) == (old, new)


def tracked(folder, poses):
    names = "poses.csv", "smoothed.csv", "kinematics.csv", "report.html"
    write(folder, "track", "kinematics", **dict.fromkeys(names, poses), **{"a-axes.mrk.json": "x"})


@pytest.mark.parametrize("kind", ["export mot", "export tra-with-doubtful", "compare"])
def test_what_was_made_from_other_poses_waits_apart_until_it_is_made_again(tmp_path, kind, caplog):
    tracked(tmp_path, "old")
    write(tmp_path, kind, made="old", edited="old")
    (tmp_path / "edited").write_text("mine")
    before = tree(tmp_path)
    tracked(tmp_path, "old")
    assert tree(tmp_path) == before and not caplog.text
    tracked(tmp_path, "new")
    found = tree(tmp_path)
    assert found.keys() ^ before.keys() == {"made", "outdated/made", "edited", "kept-1-edited"}
    assert (found["outdated/made"], found["kept-1-edited"]) == ("old", "mine")
    assert "outdated: made" in caplog.text
    write(tmp_path, kind, made="new")
    assert not (tmp_path / "outdated").exists()


def test_an_outdated_file_that_the_user_has_edited_is_never_lost(tmp_path):
    for poses in "first", "second", "third":
        tracked(tmp_path, poses)
        if poses == "second":
            (tmp_path / "outdated/made").write_text("mine")
        write(tmp_path, "compare", made=poses)
    assert contents(tmp_path / "outdated") == {"kept-1-made": "mine"}


def test_poses_saved_over_the_tracked_ones_outdate_the_rest(tmp_path):
    tracked(tmp_path, "old")
    write_text(tmp_path / "poses.csv", "old")
    write_text(tmp_path / "smoothed.csv", "reviewed")
    assert not (tmp_path / "outdated").exists()
    write_text(tmp_path / "poses.csv", "reviewed")
    assert tree(tmp_path) == {
        **dict.fromkeys(["poses.csv", "smoothed.csv"], "reviewed"),
        **dict.fromkeys(["outdated/kinematics.csv", "outdated/report.html"], "old"),
        "a-axes.mrk.json": "x",
    }


def test_only_other_axes_outdate_exported_angles(tmp_path):
    write(tmp_path, "export mot", angles="old")
    write(tmp_path, "export tra", poses="old")
    for axes, angles in ("x", "angles"), ("x", "angles"), ("y", "outdated/angles"):
        write(tmp_path, "kinematics", **{"a-axes.mrk.json": axes})
        assert tree(tmp_path) == {"a-axes.mrk.json": axes, angles: "old", "poses": "old"}


def test_a_new_undistortion_table_outdates_what_was_made_with_the_old_one(tmp_path):
    write(tmp_path, "undistort", **{TABLE: "old"})
    write(tmp_path, "calibrate", camera="old")
    write(tmp_path, "corrected frames", frames="old")
    write(tmp_path, "undistort", **{TABLE: "new"})
    assert tree(tmp_path) == {TABLE: "new", "outdated/camera": "old", "outdated/frames": "old"}


def test_another_commands_file_is_not_lost_to_a_namesake(tmp_path):
    write(tmp_path, "track", report="poses", curves="old")
    write(tmp_path, "kinematics", curves="new")
    write(tmp_path, "components", report="shapes")
    assert tree(tmp_path) == {"report": "shapes", "kept-1-report": "poses", "curves": "new"}


def test_staging_that_no_lock_speaks_for_is_removed_only_when_it_is_old(tmp_path):
    for name in ".partial-old", ".partial-recent":
        (tmp_path / name).mkdir()
    os.utime(tmp_path / ".partial-old", (1e9, 1e9))
    write(tmp_path, "track", a="new")
    assert [path.name for path in tmp_path.glob(".partial*")] == [".partial-recent"]


def test_of_runs_into_one_folder_the_last_to_end_is_there_whole(tmp_path):
    def run(number):
        write(tmp_path, "track", **dict.fromkeys([*"abcdefgh", f"own{number}"], str(number)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(12)))
    found = contents(tmp_path)
    assert found == dict.fromkeys([*"abcdefgh", f"own{found['a']}"], found["a"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's device that is always full")
def test_a_full_disk_is_named_even_if_the_writer_says_nothing(tmp_path):
    write(tmp_path, "track", a="old")
    with (
        pytest.raises(InputError, match=f"{tmp_path.name}: the disk is full"),
        atomic_folder(tmp_path, "track") as staging,
    ):
        (staging / "a").write_text("ne")
        (staging.parent / "probe").symlink_to("/dev/full")
    assert contents(tmp_path) == {"a": "old"} and not list(tmp_path.glob(".partial*"))
