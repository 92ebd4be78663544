"""What every benchmark needs."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts from its parent's, so a small process stands in between.
_METER = """
import json, resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
seconds = time.perf_counter() - began
print(json.dumps([seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def data_folder():
    if "OSTEOSHAPE_DATA" not in os.environ:
        sys.exit("Set OSTEOSHAPE_DATA to the folder of measurement data.")
    return Path(os.environ["OSTEOSHAPE_DATA"])


def python_cost(*arguments, **environment):
    """What `python ARGUMENTS` costs from start to exit, on Linux."""
    command = [sys.executable, "-S", "-c", _METER, sys.executable, *map(str, arguments)]
    run = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | environment
    )
    if run.returncode:
        sys.exit(run.stderr)
    return Cost(*json.loads(run.stdout))


def command_cost(*arguments, **environment):
    """What `osteoshape ARGUMENTS` costs from start to exit."""
    return python_cost("-m", "osteoshape", *arguments, **environment)


def table(name, header, rows):
    """Print the table that stands under the comment `name` in the docs' measurements."""
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    print(f"<!-- {name} -->", *lines, "", sep="\n", flush=True)
