"""Put off an import that a library makes up front and a command may never use."""

import sys
from importlib import import_module
from types import ModuleType


class _Deferred(ModuleType):
    """It stands in for a module until one of that module's own names is asked for."""

    def __getattr__(self, name: str) -> object:
        if name == "__file__":  # `inspect` asks this of every module that is loaded
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def defer(name: str) -> None:
    """This changes the whole process, so it is for the command and not for the library."""
    sys.modules.setdefault(name, _Deferred(name))
