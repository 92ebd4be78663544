"""Run every benchmark that needs no other program, each in a process of its own.

`python -m Testing.benchmarks`, with OSTEOSHAPE_DATA set, on an idle machine.
"""

import subprocess
import sys
from pathlib import Path

LEFT_OUT = {"__main__", "common", "nanodrr_peer"}
ARGUMENTS = {"segmentation": ["knees", "clean", "noisy", "lines"]}

failed = []
for name in sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - LEFT_OUT):
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-m", f"Testing.benchmarks.{name}", *ARGUMENTS.get(name, [])]
    if subprocess.run(command, check=False).returncode:
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
