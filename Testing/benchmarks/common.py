"""What every benchmark needs."""

import os
import sys
from pathlib import Path


def data_folder():
    if "OSTEOSHAPE_DATA" not in os.environ:
        sys.exit("Set OSTEOSHAPE_DATA to the folder of measurement data.")
    return Path(os.environ["OSTEOSHAPE_DATA"])


def row(what, measured):
    print(f"| {what} | {measured} |", flush=True)
