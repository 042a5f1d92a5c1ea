"""Save a fitted model as a zip of JSON and .npy files, and load it again."""

import io
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from eigenpanel.core.memory import require_memory
from eigenpanel.data.recipe import Recipe
from eigenpanel.errors import InputError, printable
from eigenpanel.io.atomic import replacing
from eigenpanel.io.saved_records import MODELS, RECORDS, from_record, record_of
from eigenpanel.io.saved_values import DECODERS, Json, encode_value
from eigenpanel.names import __version__

FORMAT_VERSION = 1
_FORMAT, _HEAD = "eigenpanel model", "model.json"
_MAX_HEAD_BYTES = 1 << 28
_MAX_UNPACKED = 100  # times the file's size; `save` does not compress at all
_SMALL = 1 << 24

FilePath = str | os.PathLike[str]


def save(model: object, path: FilePath) -> None:
    """Write a fitted `PCA`, `PCR` or `FactorRiskModel`, a curve, or a stream that is under way.

    The file holds no pickle, and replaces any old one only once it is complete.
    """
    save_with_recipe(model, None, path)


def load(path: FilePath) -> Any:
    """The model that `save` or `--save` wrote. Loading runs no code from the file."""
    return load_with_recipe(path)[0]


def save_with_recipe(model: object, recipe: Recipe | None, path: FilePath) -> None:
    if type(model) not in MODELS.values():
        kinds = ", ".join(kind.__name__ for kind in MODELS.values())
        raise InputError(f"Only one of {kinds} can be saved, not a {type(model).__name__}.")
    arrays: dict[int, tuple[str, np.ndarray]] = {}  # by identity, so a shared one is stored once

    def store(array: np.ndarray) -> str:
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    def encode(value: object) -> Json:
        if (record := record_of(value)) is None:
            return encode_value(value, encode, store)
        return {"type": record[0], **{name: encode(part) for name, part in record[1].items()}}

    head = {"format": _FORMAT, "version": FORMAT_VERSION, "written by": __version__}
    text = json.dumps(head | {"model": encode(model), "recipe": encode(recipe)}, indent=1)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEAD), text)
        for name, array in arrays.values():
            with archive.open(
                zipfile.ZipInfo(name), "w", force_zip64=array.nbytes > 1 << 30
            ) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def load_with_recipe(path: FilePath) -> tuple[Any, Recipe | None]:
    try:
        with zipfile.ZipFile(path) as archive:
            _require_fair_size(archive, Path(path).stat().st_size)
            return _read(archive)
    except InputError as error:
        problem = str(error)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        problem = f"{error.strerror}."
    except Exception as error:  # any part may be wrong, in any way that its consumer objects to
        problem = f"It is damaged, or not a saved model ({printable(error)[:200]})."
    raise InputError(f"Cannot load {printable(os.fspath(path))}. {problem}")


def _require_fair_size(archive: zipfile.ZipFile, packed: int) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if (
        size > max(_SMALL, _MAX_UNPACKED * packed)
        or archive.getinfo(_HEAD).file_size > _MAX_HEAD_BYTES
    ):
        raise InputError(
            f"It unpacks to {size / 1e6:,.0f} MB, which is too large for a saved model."
        )
    require_memory(size / 4, "It", "Load it on a larger machine.")


def _read(archive: zipfile.ZipFile) -> tuple[Any, Recipe | None]:
    head, arrays = json.loads(archive.read(_HEAD)), dict[str, np.ndarray]()
    if head["format"] != _FORMAT:
        raise ValueError("another format")
    if head["version"] > FORMAT_VERSION:
        raise InputError(
            f"It has format version {head['version']}, from a newer eigenpanel than {__version__}, "
            f"which reads up to version {FORMAT_VERSION}. Upgrade eigenpanel."
        )

    def decode(value: Json) -> Any:
        if not isinstance(value, dict):
            return list(map(decode, value)) if isinstance(value, list) else value
        kind, parts = (
            value["type"],
            {name: decode(x) for name, x in value.items() if name != "type"},
        )
        if kind == "array":
            if (name := parts["file"]) not in arrays:
                arrays[name] = _array(archive.read(name))
            return arrays[name]
        return from_record(kind, parts) if kind in RECORDS else DECODERS[kind](**parts)

    model, recipe = decode(head["model"]), decode(head["recipe"])
    if type(model) not in MODELS.values() or not isinstance(recipe, Recipe | None):
        raise ValueError("it holds no model")
    return model, recipe


def _array(data: bytes) -> np.ndarray:
    """The header is checked first, since NumPy would allocate whatever it claims."""
    npy, file = np.lib.format, io.BytesIO(data)
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if math.prod(shape) * dtype.itemsize != len(data) - file.tell():
        raise ValueError("an array does not have the size that it states")
    return npy.read_array(io.BytesIO(data), allow_pickle=False)
