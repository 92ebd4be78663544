"""How many threads to run."""

import os


def thread_count(wanted: int = 0) -> int:
    """`wanted`, or for 0 the cores that this process may use: a cluster may grant only some."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return wanted or cores or 1
