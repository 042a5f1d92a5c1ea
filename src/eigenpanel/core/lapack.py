"""LAPACK routines that let other threads run.

SciPy's Python wrappers hold the GIL, so many small problems cannot share the cores through them.
SciPy also exports the same routines as C pointers, and ctypes releases the GIL around a call.
"""

import ctypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _routine(name: str) -> tuple[Callable[..., None], Any]:
    """The function, and its type of integer. A capsule's name is its C signature."""
    capsule = cython_lapack.__pyx_capi__[name]
    signature = _name_of(capsule)
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * signature.count(b"*"))
    integer = ctypes.c_int if signature.endswith(b" int *)") else ctypes.c_int64
    return prototype(_pointer_of(capsule, signature)), integer


def bound(name: str, *arguments: bytes | int | np.ndarray) -> Callable[[], int]:
    """A call that can be repeated on the same column-major arrays. It returns LAPACK's `info`.

    The arguments are those of the Fortran routine, without `info`. Make integer arrays int64.
    """
    function, integer = _routine(name)
    info = integer()
    pointers = [*(_pointer(x, integer) for x in arguments), ctypes.byref(info)]

    def call() -> int:
        function(*pointers)
        return int(info.value)

    return call


@dataclass(frozen=True, eq=False)
class Each:
    """An argument of `for_each` that has one column-major array for each call."""

    stack: np.ndarray


def for_each(name: str, *arguments: bytes | int | np.ndarray | Each) -> None:
    """Call a routine that cannot fail once for each entry of the stacks among its arguments."""
    function, integer = _routine(name)

    def pointers(x: bytes | int | np.ndarray | Each) -> Iterable[object]:
        if not isinstance(x, Each):
            return repeat(_pointer(x, integer))
        first, step = x.stack.ctypes.data, x.stack.strides[0]
        return range(first, first + step * len(x.stack), step)

    for call in zip(*map(pointers, (*arguments, 0)), strict=False):
        function(*call)


def _pointer(x: bytes | int | np.ndarray, integer: Any) -> object:
    if isinstance(x, np.ndarray):
        return x.ctypes.data_as(ctypes.c_void_p)  # which keeps the array alive
    return x if isinstance(x, bytes) else ctypes.byref(integer(x))
