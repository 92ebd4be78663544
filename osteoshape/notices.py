"""What the package says in passing, such as that it is compiling. It goes through `logging`."""

import logging
from collections.abc import Callable


class _Forwarder(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        self._show(record.getMessage())


def show_notices(show: Callable[[str], None], level: int = logging.INFO) -> None:
    """For a process that is this package's own: the command line, or Slicer's worker."""
    logger = logging.getLogger(__package__)
    logger.setLevel(level)
    logger.addHandler(_Forwarder(show))
    logging.getLogger("tifffile").disabled = True  # The readers report the same damage.
