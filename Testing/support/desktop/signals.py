"""Signals that call Python functions the way PythonQt does."""

import inspect
import sys


class Signal:
    def __init__(self, owner):
        self._owner = owner
        self._slots = []

    def connect(self, slot):
        self._slots.append(slot)
        return True

    def disconnect(self, slot):
        connected = slot in self._slots
        self._slots = [other for other in self._slots if other != slot]
        return connected

    def emit(self, *arguments):
        if self._owner.signalsBlocked():
            return
        for slot in list(self._slots):
            try:
                slot(*arguments[: _argument_count(slot)])
            except Exception:
                sys.excepthook(*sys.exc_info())


def _argument_count(slot):
    """Parameters with defaults count too. None means all that the signal has."""
    if not (inspect.isfunction(slot) or inspect.ismethod(slot)):
        return None
    code = slot.__code__
    if code.co_flags & inspect.CO_VARARGS:
        return None
    return code.co_argcount - inspect.ismethod(slot)
