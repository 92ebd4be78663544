import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
MODULES = sorted(lib.parent.name for lib in CHECKOUT.glob("*/*Lib"))


class Checkout:
    """A copy of the extension's sources, which a test may change."""

    def __init__(self, root):
        self.root = root
        clutter = shutil.ignore_patterns("__pycache__", ".*", "*~")
        for folder in "osteoshape", *MODULES:
            shutil.copytree(CHECKOUT / folder, root / folder, ignore=clutter)
        for file in filter(Path.is_file, CHECKOUT.iterdir()):
            shutil.copy(file, root)

    def write(self, name, text=""):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def add_module(self, name):
        cmake = (self.root / MODULES[0] / "CMakeLists.txt").read_text()
        self.write(f"{name}/CMakeLists.txt", cmake.replace(MODULES[0], name))
        for file in f"{name}.py", f"{name}Lib/deep/part.py", f"Resources/UI/{name}.ui":
            self.write(f"{name}/{file}")

    def sources(self):
        """The bytes of every file in a folder, by the path that Slicer should find it at."""
        found = {}
        for file in filter(Path.is_file, self.root.glob("*/**/*")):
            top, *rest = file.relative_to(self.root).parts
            if rest != ["CMakeLists.txt"]:
                found["/".join([top, *rest] if top == "osteoshape" else rest)] = file.read_bytes()
        return found

    def add_clutter(self):
        for name in "__pycache__/errors.cpython-312.pyc", "data/.DS_Store", "errors.py~":
            self.write(f"osteoshape/{name}")

    def build(self, *arguments):
        """Run the builder with the standard library alone."""
        command = [sys.executable, "-IS", self.root / "build_extension.py", *arguments]
        return subprocess.run(command, cwd=self.root.parent, capture_output=True, text=True)

    def archives(self, *arguments):
        done = self.build(*arguments)
        assert done.returncode == 0, done.stderr
        return [Path(line) for line in done.stdout.splitlines()]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a checkout")


@pytest.fixture(params=MODULES)
def module(request):
    return request.param
