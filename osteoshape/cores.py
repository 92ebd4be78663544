"""How many threads to run."""

import os


def thread_count(wanted: int = 0) -> int:
    """`wanted`, or for 0 the cores that this process may use: a cluster may grant only some."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return wanted or cores or 1


def keep_blas_to_one_thread() -> None:
    """For a process that is this package's own, before it loads NumPy.

    Its matrices are small, so more threads only spin on the cores that the real work needs.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
