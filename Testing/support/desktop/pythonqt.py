"""PySide6's objects behind PythonQt's rules."""

import enum
import functools
import warnings

from PySide6 import QtCore

from Testing.support.desktop.signals import Signal

# One wrapper for each QObject, so that a Python subclass comes back as itself.
wrappers = {}
_properties = {}

_PLAIN = {type(None), bool, int, float, str}
_RENAMED = {"exec_": "exec", "name": "objectName"}


class EnumValue(int):
    """An integer, which remembers the enumeration that PySide6 wants back."""

    def __new__(cls, member):
        value = super().__new__(cls, member.value)
        value.member = member
        return value

    def __or__(self, other):
        return EnumValue(type(self.member)(int(self) | int(other)))

    def __and__(self, other):
        return EnumValue(type(self.member)(int(self) & int(other)))


class WrapperClass(type):
    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return wrap(getattr(cls._native, name))


class Wrapper(metaclass=WrapperClass):
    """A Qt value, such as a colour or a table's item. It has methods only."""

    def __init__(self, *arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt's constructors take no keyword arguments")
        self._adopt(self._native(*unwrap(arguments)))

    def _adopt(self, target):
        vars(self)["_target"] = target

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return wrap(getattr(self._target, name))

    def __setattr__(self, name, value):
        if type(self) is wrapper_class(self._native):
            raise AttributeError(f"{name!r} does not exist on {type(self).__name__}")
        super().__setattr__(name, value)

    def __eq__(self, other):
        return self._target == unwrap(other)

    def __hash__(self):
        return hash(self._target)


class ObjectWrapper(Wrapper):
    """A QObject. Its Qt properties are attributes, which hide getters of the same name."""

    def _adopt(self, target):
        super()._adopt(target)
        wrappers[target] = self
        for name in _event_handlers(type(self)):
            handler = getattr(self, name)
            setattr(target, name, lambda *given, handler=handler: handler(*wrap(given)))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        if described := self._property(name):
            return wrap(described.read(self._target))
        found = getattr(self._target, _RENAMED.get(name, name))
        if not isinstance(found, QtCore.SignalInstance):
            return wrap(found)
        signal = vars(self)[name] = Signal(self)
        _forward(self._target, name, signal)
        return signal

    def __setattr__(self, name, value):
        if described := self._property(name):
            if value is None or not described.write(self._target, unwrap(value)):
                raise AttributeError(f"the property {name!r} does not accept {value!r}")
        elif hasattr(self._native, name):
            raise AttributeError(f"{name!r} is a slot or a signal, and cannot be overwritten")
        else:
            super().__setattr__(name, value)

    def _property(self, name):
        key = type(self._target), name
        if key not in _properties:
            meta = self._target.metaObject()
            index = meta.indexOfProperty(_RENAMED.get(name, name))
            # PythonQt keeps this one name for the static method.
            _properties[key] = meta.property(index) if index >= 0 and name != "singleShot" else None
        return _properties[key]

    def className(self):
        return self._target.metaObject().className()

    def connect(self, signature, slot):
        signal = getattr(self, signature.partition("(")[0], None)
        if not isinstance(signal, Signal):
            warnings.warn(f"{self.className()} has no signal {signature}", stacklevel=2)
            return False
        return signal.connect(slot if not signature.endswith("()") else lambda: slot())


@functools.cache
def _event_handlers(kind):
    """Those of Qt's that a Python subclass overrides."""
    return [name for name in dir(kind) if name.endswith("Event") or name == "eventFilter"]


def _forward(target, name, signal):
    """PySide6 chooses an overload by the slot's parameters, and PythonQt takes the fullest."""
    meta = target.metaObject()
    methods = map(meta.method, range(meta.methodCount()))
    count = max(each.parameterCount() for each in methods if each.name() == name.encode())

    def emit(*arguments):
        signal.emit(*wrap(arguments))

    slots = (lambda: emit(), lambda a: emit(a), lambda a, b: emit(a, b))
    getattr(target, name).connect(slots[count] if count < len(slots) else emit)


@functools.cache
def wrapper_class(native):
    parent = native.__mro__[1]
    if native is QtCore.QObject:
        base = ObjectWrapper
    else:
        base = wrapper_class(parent) if _is_qt(parent) else Wrapper
    return WrapperClass(native.__name__, (base,), {"_native": native})


def _is_qt(kind):
    return kind.__module__.startswith("PySide6")


def wrap(value):
    if type(value) in _PLAIN:
        return value
    if isinstance(value, enum.Enum):
        return EnumValue(value)
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, type):
        return wrapper_class(value)
    if callable(value):
        return lambda *arguments: wrap(value(*unwrap(arguments)))
    if not _is_qt(type(value)):
        return value
    if isinstance(value, QtCore.QObject) and value in wrappers:
        return wrappers[value]
    wrapper = object.__new__(wrapper_class(type(value)))
    wrapper._adopt(value)
    return wrapper


def unwrap(value):
    if type(value) in _PLAIN:
        return value
    if isinstance(value, EnumValue):
        return value.member
    if isinstance(value, list | tuple):
        return list(map(unwrap, value))
    if isinstance(value, WrapperClass):
        return value._native
    return value._target if isinstance(value, Wrapper) else value
