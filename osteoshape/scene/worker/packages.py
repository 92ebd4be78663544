"""The libraries that Slicer lacks, in a folder that only the worker has on its path."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata, util
from pathlib import Path

from packaging.requirements import Requirement

from osteoshape.scene.worker.notes import note
from osteoshape.scene.worker.process import NO_WINDOW
from osteoshape.scene.worker.run import WorkerError

# Each is imported by its own name.
REQUIREMENTS = (
    "imagecodecs>=2025.3.30",
    "jinja2>=3.1",
    "matplotlib>=3.9",
    "numba>=0.62",
    "tifffile>=2025.3.30",
)
_PIP = ("-m", "pip", "install", "--only-binary=:all:", "--no-input", "--no-warn-conflicts")
_SHOWN_LINES = 5


def default_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "OsteoShape")
    data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path.home() / data / "OsteoShape"


def library_in(folder: Path) -> Path:
    """It exists only when complete. Another Python, NumPy or list of needs gets another one."""
    needs = sys.implementation.cache_tag, sysconfig.get_platform(), _numpy_bound(), REQUIREMENTS
    return folder / f"packages-{hashlib.sha256(repr(needs).encode()).hexdigest()[:8]}"


@cache
def missing_here() -> tuple[str, ...]:
    """The libraries that this process lacks, or has in too old a version."""
    return tuple(each.name for each in map(Requirement, REQUIREMENTS) if not _is_met(each))


def remove_partial(library: Path) -> None:
    for partial in library.parent.glob(f"{library.name}.partial-*"):
        shutil.rmtree(partial, ignore_errors=True)


@dataclass(frozen=True)
class InstallJob:
    library: Path

    def run(self) -> Iterator[None]:
        if not self.library.is_dir():
            self.library.parent.mkdir(parents=True, exist_ok=True)
            remove_partial(self.library)
            prefix = f"{self.library.name}.partial-"
            with tempfile.TemporaryDirectory(prefix=prefix, dir=self.library.parent) as scratch:
                _install(Path(scratch, "new"))
                Path(scratch, "new").rename(self.library)
        yield from ()


def _install(target: Path) -> None:
    note("Installing libraries…")
    _python(target.parent, *_PIP, "--target", str(target), _numpy_bound(), *REQUIREMENTS)
    note("Checking the libraries…")
    names = ", ".join(Requirement(each).name for each in REQUIREMENTS)
    check = f"import sys; sys.path.insert(0, sys.argv[1]); import scipy.ndimage, {names}"
    _python(target.parent, "-c", check, str(target))


def _python(scratch: Path, *arguments: str) -> None:
    last: deque[str] = deque(maxlen=_SHOWN_LINES)
    # Downloads go with the rest if pip is killed; `--target` conflicts with a configured `--user`.
    settings = {"TMPDIR": str(scratch), "PIP_USER": "no", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        [sys.executable, "-P", "-u", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | settings,
        encoding="utf-8",
        errors="replace",
        creationflags=NO_WINDOW,
    ) as child:
        for line in filter(None, map(str.strip, child.stdout or ())):
            last.append(line)
            if line.startswith("Collecting "):
                note(f"Installing {line.split()[1]}…")
    if child.returncode:
        advice = "Check the network connection and the free disk space, and try again."
        summary = f"The libraries could not be installed, and nothing was changed. {advice}"
        raise WorkerError("\n".join([summary, *last]))


def _numpy_bound() -> str:
    """No newer than the host's, which its SciPy accepts. Numba may need an older one."""
    major, minor, *_ = metadata.version("numpy").split(".")
    return f"numpy>={major},<{major}.{int(minor) + 1}"


def _is_met(requirement: Requirement) -> bool:
    found = metadata.distributions(name=requirement.name)
    return util.find_spec(requirement.name) is not None and any(
        requirement.specifier.contains(each.version, prereleases=True) for each in found
    )
