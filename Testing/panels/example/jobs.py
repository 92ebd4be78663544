import os
import time
from dataclasses import dataclass

from osteoshape.errors import InputError


@dataclass
class Count:
    """Yields 0, 1, … and then ends as `ending` says."""

    count: int
    ending: str = "return"

    def run(self):
        yield from range(self.count)
        if self.ending == "refuse":
            raise InputError("frame 2 is blank")
        if self.ending == "crash":
            os._exit(1)
        while self.ending == "never":
            time.sleep(0.01)
            yield self.count
