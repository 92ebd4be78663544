"""The libraries that Slicer lacks, in a folder that only the worker has on its path."""

import csv
import hashlib
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, util
from pathlib import Path

from packaging.requirements import Requirement

from osteoshape.io.files.sharing import rename
from osteoshape.worker.notes import note
from osteoshape.worker.process import NO_WINDOW
from osteoshape.worker.run import WorkerError

REQUIREMENTS = (
    "av>=15",
    "filelock>=3.16",
    "imagecodecs>=2025.3.30",
    "jinja2>=3.1",
    "matplotlib>=3.9",
    "numba>=0.62",  # pip takes only wheels here, so an Intel Mac gets 0.62 without being told.
    "openpyxl>=3.1.5",
    "scikit-learn>=1.6",
    "threadpoolctl>=3.5",
    "tifffile>=2025.9.20",
)
_IMPORT_NAMES = {"scikit-learn": "sklearn"}
_PIP = ("-m", "pip", "install", "--only-binary=:all:", "--no-input", "--no-warn-conflicts")
_SHOWN_LINES = 5
_PARTIAL = ".installing-"
_ABANDONED_SECONDS = 24 * 3600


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
    """The libraries that this process lacks, or has in a version that will not do."""
    return tuple(each.name for each in map(Requirement, REQUIREMENTS) if not _is_met(each))


def is_damaged(library: Path) -> bool:
    """Whether an installation has lost a library or a file, as it may to a virus scanner."""
    if not library.is_dir():
        return False
    for requirement in map(Requirement, REQUIREMENTS):
        if not any(metadata.distributions(name=requirement.name, path=[str(library)])):
            return True
    for record in library.glob("*.dist-info/RECORD"):
        for name, digest, _ in csv.reader(record.read_text("utf-8").splitlines()):
            # Bytecode has no digest, and pip moves the scripts that it lists outside the folder.
            if digest and not name.startswith("..") and not (library / name).exists():
                return True
    return False


@dataclass(frozen=True)
class InstallJob:
    """Installs beside `library`, checks the result, and only then gives it that name."""

    library: Path
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    def run(self) -> Iterator[None]:
        if not self.library.is_dir() or is_damaged(self.library):
            self._scratch.mkdir(parents=True)
            _remove_abandoned(self.library.parent)
            _install(self._scratch / "new")
            if is_damaged(self.library):
                rename(self.library, self._scratch / "old")
            if not self.library.is_dir():  # Another Slicer may have been quicker.
                rename(self._scratch / "new", self.library)
        yield from ()

    def clean_up(self) -> None:
        """The host calls this once the process has ended, however it ended."""
        shutil.rmtree(self._scratch, ignore_errors=True)

    @property
    def _scratch(self) -> Path:
        return self.library.with_name(f"{_PARTIAL}{self.token}")


def _remove_abandoned(folder: Path) -> None:
    for partial in folder.glob(f"{_PARTIAL}*"):
        if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(partial, ignore_errors=True)


def _install(target: Path) -> None:
    note("Installing libraries…")
    _python(target.parent, *_PIP, "--target", str(target), _numpy_bound(), *REQUIREMENTS)
    note("Checking the libraries…")
    names = ", ".join(_import_name(Requirement(each)) for each in REQUIREMENTS)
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
        advice = "Check the network connection and the free disk space."
        summary = f"The libraries could not be installed, and nothing was changed. {advice}"
        raise WorkerError("\n".join([summary, *last]))


def _numpy_bound() -> str:
    """No newer than the host's, which its SciPy accepts. Numba may need an older one."""
    major, minor, *_ = metadata.version("numpy").split(".")
    return f"numpy>={major},<{major}.{int(minor) + 1}"


def _import_name(requirement: Requirement) -> str:
    return _IMPORT_NAMES.get(requirement.name, requirement.name)


def _is_met(requirement: Requirement) -> bool:
    found = metadata.distributions(name=requirement.name)
    return util.find_spec(_import_name(requirement)) is not None and any(
        requirement.specifier.contains(each.version, prereleases=True) for each in found
    )
