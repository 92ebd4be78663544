"""What the stand-ins for CTK's and Slicer's widgets share."""

from Testing.support.desktop.signals import Signal


class Sealed:
    """Like a wrapped C++ class, takes no attribute that it does not have already."""

    _signals = ()

    def __init__(self, parent=None):
        super().__init__(*([] if parent is None else [parent]))
        for name in self._signals:
            super().__setattr__(name, Signal(self))

    def __setattr__(self, name, value):
        if not name.startswith("_") and not hasattr(self, name):
            raise AttributeError(f"{name!r} does not exist on {type(self).__name__}")
        if isinstance(getattr(type(self), name, None), property):
            getattr(type(self), name).__set__(self, value)
        else:
            super().__setattr__(name, value)

    def className(self):
        return type(self).__name__


def lay_out(layout, *widgets):
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)


def shared_property(name, *parts):
    """A property that is passed on to the inner widgets, in attributes named `parts`."""

    def write(self, value):
        for part in parts:
            setattr(getattr(self, part), name, value)

    return property(lambda self: getattr(getattr(self, parts[0]), name), write)


def stored_property(name, default, then):
    """A property that calls the method named `then` after each change."""

    def write(self, value):
        setattr(self, f"_{name}", value)
        getattr(self, then)()

    return property(lambda self: getattr(self, f"_{name}", default), write)
