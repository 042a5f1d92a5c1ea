"""LAPACK routines that let other threads run.

SciPy's Python wrappers hold the GIL, so many small problems cannot share the cores through them.
SciPy also exports the same routines as C pointers, and ctypes releases the GIL around a call.
"""

import ctypes
from collections.abc import Callable
from functools import cache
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
    pointers = [
        x.ctypes.data_as(ctypes.c_void_p)  # which keeps the array alive
        if isinstance(x, np.ndarray)
        else x
        if isinstance(x, bytes)
        else ctypes.byref(integer(x))
        for x in arguments
    ]
    pointers.append(ctypes.byref(info))

    def call() -> int:
        function(*pointers)
        return int(info.value)

    return call
