"""Real processes and a real cluster, on trials whose motion is known."""

import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster


def start(*arguments):
    command = [sys.executable, "-X", "utf8", "-m", "osteoshape", "batch", *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


# Python runs this as it starts. It holds up, once, the process that opens a trial's report.
HOLD = """
import os, pathlib, sys, time
request = pathlib.Path(__file__).with_name("hold")
def hold(event, arguments):
    if event == "open" and "report.html" in str(arguments[0]) and request.exists():
        if request.read_text() in str(arguments[0]):
            request.rename(request.with_name(f"held.{os.getpid()}"))
            while True:
                time.sleep(0.01)
sys.addaudithook(hold)
"""


@pytest.fixture
def hold(tmp_path, monkeypatch):
    """`hold(folder)` returns a function that waits for that trial's process, and returns it."""
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(HOLD)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    def wait(study):
        while not (held := list(site.glob("held.*"))):
            assert study.poll() is None, study.communicate()
            time.sleep(0.02)
        held[0].unlink()
        return psutil.Process(int(held[0].suffix[1:]))

    return lambda folder: (site / "hold").write_text(folder) and wait


def wait_for_end(process):
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)


def slide_at_the_end(output):
    with (output / "cohort.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {r["group"]: r for r in rows if r["curve"] == "x_mm" and r["percent"] == "100"}


def test_a_study_survives_a_crash_a_bad_trial_and_an_interruption(sliding_trial, hold, tmp_path):
    first, second = sliding_trial(tmp_path / "s1", 2), sliding_trial(tmp_path / "s2", 4)
    output = tmp_path / "étude"
    held = hold("s2_walk")
    interrupted = start(first, second, "-o", output, "--jobs", "1")
    abandoned = held(interrupted)
    interrupted.kill()
    assert "s1/walk: tracked" in interrupted.communicate()[0]
    wait_for_end(abandoned)
    assert not (output / "trials" / "s2_walk" / "poses.csv").exists()

    crashing, bad = sliding_trial(tmp_path / "s0", 1), tmp_path / "unreadable.toml"
    bad.write_text("not a trial")
    groups = tmp_path / "groups.csv"
    groups.write_text("trial,group\nunreadable,b\ns2/walk,<i>a\ns1/walk,<i>a\ns0/walk,<i>a\n")
    (output / "trials" / "s2_walk").mkdir(exist_ok=True)
    (output / "trials" / "s2_walk" / "kinematics.csv").write_text("my own")
    held = hold("s0_walk")
    resumed = start(crashing, first, second, bad, "-o", output, "--jobs", "1", "--groups", groups)
    held(resumed).kill()
    printed, errors = resumed.communicate()
    assert resumed.returncode == 1
    assert errors.endswith("Error: 2 of 4 trials failed: s0/walk, unreadable\n")
    assert "s0/walk: failed: The worker process stopped" in printed
    assert "not valid TOML" in printed
    assert "s1/walk: unchanged" in printed and "s2/walk: tracked" in printed
    assert "kept-1-kinematics.csv" in printed and "slider on base has no clinical angles" in printed
    [(group, row)] = slide_at_the_end(output).items()
    assert (group, row["n"]) == ("<i>a", "2")
    found = [float(row[key]) for key in ("trial:s1/walk", "trial:s2/walk", "mean", "sd")]
    assert found == pytest.approx([2, 4, 3, 2**0.5], abs=0.15)
    page = (output / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;a (n = 2)" in page and "<i>" not in page
    assert "not valid TOML" in page and str(tmp_path) not in page


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_study_and_keeps_the_frames_of_its_running_trial(
    sliding_trial, hold, tmp_path
):
    held = hold("walk")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # SIG_IGN is inherited.
    study = start(sliding_trial(tmp_path / "s1", 2), "-o", tmp_path / "out")
    signal.signal(signal.SIGINT, before)
    trial = held(study)
    study.send_signal(signal.SIGINT)
    study.communicate()
    assert study.returncode == 130 and not trial.is_running()
    assert [file.parent.name for file in tmp_path.glob("out/**/poses.csv")] == ["unfinished"]


def test_a_cluster_finishes_the_trial_of_a_worker_that_is_killed(sliding_trial, hold, tmp_path):
    trials = [sliding_trial(tmp_path / "s1", 2), sliding_trial(tmp_path / "s2", 4)]
    held = hold("s1_walk")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
    ) as cluster:
        run = start(*trials, "-o", tmp_path / "out", "--scheduler", cluster.scheduler_address)
        dask_worker = held(run).parent()
        assert dask_worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        dask_worker.kill()
        _, errors = run.communicate()
    assert run.returncode == 0, errors
    row = slide_at_the_end(tmp_path / "out")["all"]
    found = [float(row[key]) for key in ("trial:s1/walk", "trial:s2/walk")]
    assert found == pytest.approx([2, 4], abs=0.15)
