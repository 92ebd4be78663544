import errno
import subprocess
import sys

import pytest

from osteoshape.errors import InputError, memory_message


def caused(error, cause):
    error.__cause__ = cause
    return error


UNMAPPED = ImportError("libscipy_openblas.so: failed to map segment from shared object")


@pytest.mark.parametrize(
    ("error", "is_memory"),
    [
        (MemoryError(), True),
        (RuntimeError("can't start new thread"), True),
        (caused(ImportError("The scipy install seems to be broken"), UNMAPPED), True),
        (caused(InputError("a.tif: failed"), OSError(errno.ENOMEM, "Nicht genug Speicher")), True),
        (ImportError("DLL load failed: The paging file is too small for this operation"), True),
        (ImportError("No module named 'scipy'"), False),
        (OSError(errno.ENOSPC, "No space left on device"), False),
        (caused(InputError("a.npz: this is not a readable .npz file"), MemoryError()), False),
    ],
)
def test_a_lack_of_memory_is_told_from_other_errors(error, is_memory):
    assert bool(memory_message(error)) == is_memory


# One large array, because Python itself may crash when a small allocation fails.
_LIMITED = """
import numpy, psutil, resource
from osteoshape.cli.app import app, main

@app.command()
def large():
    resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 2**28] * 2)
    numpy.empty(2**30, "u1")

main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory that is enforced")
def test_a_command_under_a_limit_on_memory_says_so_in_one_line():
    command = [sys.executable, "-c", _LIMITED, "large"]
    ended = subprocess.run(command, capture_output=True, text=True)
    [line] = ended.stderr.splitlines()
    assert ended.returncode == 1 and line.startswith("Error: memory ran out")
