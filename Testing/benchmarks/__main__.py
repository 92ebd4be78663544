"""Run the benchmarks, each in a process of its own, and print the tables that the docs hold.

Set OSTEOSHAPE_DATA, and use an idle machine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from Testing.benchmarks.page import PAGE, with_tables

HERE = Path(__file__).parent
NEEDS_ANOTHER_PROGRAM = {"nanodrr_peer"}


def benchmarks():
    """The modules that can be run, by their short names."""
    return {
        path.stem: f"Testing.benchmarks.{path.parent.name}.{path.stem}"
        for path in sorted(HERE.glob("*/*.py"))
        if '"__main__"' in path.read_text("utf-8")
    }


def main():
    parser = argparse.ArgumentParser("python -m Testing.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(benchmarks())}")
    parser.add_argument("--write", action="store_true", help=f"put the tables into {PAGE.name}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - benchmarks().keys():
        parser.error(f"there is no benchmark called {', '.join(sorted(unknown))}")
    failed = []
    for name in arguments.names or sorted({*benchmarks()} - NEEDS_ANOTHER_PROGRAM):
        command = [sys.executable, "-m", benchmarks()[name]]
        run = subprocess.run(command, check=False, stdout=subprocess.PIPE, encoding="utf-8")
        print(f"## {name}\n\n{run.stdout}", flush=True)
        if run.returncode:
            failed.append(name)
        elif arguments.write:
            PAGE.write_text(with_tables(PAGE.read_text("utf-8"), run.stdout), "utf-8")
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


main()
