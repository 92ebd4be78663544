import time

import pytest

from osteoshape.worker import Worker
from Testing.support.demo_trial import write_demo_trial


@pytest.fixture
def worker(tmp_path):
    worker = Worker()
    worker.configure(packages_folder=tmp_path / "packages")
    yield worker
    worker.close()


@pytest.fixture(scope="session")
def trial_file(tmp_path_factory):
    """The patella has to be searched for."""
    return write_demo_trial(tmp_path_factory.mktemp("demo") / "trial", 4, unplaced=["patella"])


@pytest.fixture(scope="session")
def command_line(trial_file, tmp_path_factory):
    """The folder that `osteoshape track` writes for `trial_file`."""
    from osteoshape.cli.tracking.track import track

    output = tmp_path_factory.mktemp("tracked")
    track(trial_file, output)
    return output


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait
