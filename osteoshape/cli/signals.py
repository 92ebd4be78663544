"""Stopping on Ctrl+C or a cluster's time limit, and tidying up on the way out."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """By `SystemExit`: scikit-learn takes a `KeyboardInterrupt` to mean "trained enough"."""
    codes = []

    def stop(number: int, _: object) -> None:
        codes.append(128 + number)
        sys.exit(codes[0])

    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As for a shell's background job.
            signal.signal(number, stop)
    try:
        yield
    except Exception:
        if codes:  # A compiled library that is loading turns the exit into an error of its own.
            sys.exit(codes[0])
        raise
