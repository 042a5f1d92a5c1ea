"""Damaged copies of every layout and format. EIGENPANEL_FUZZ_CASES sets a longer run."""

import gzip
import io
import os
import random
import zipfile

import numpy as np
import pytest
from simulated_files import CLEAN, LAYOUTS, RESAVED, TABLE, zipped

import eigenpanel as ep

FILES = [
    *RESAVED.values(),
    *LAYOUTS.values(),
    gzip.compress(CLEAN.encode(), mtime=0),
    TABLE.to_parquet(),
]
JUNK = [
    *(bytes([byte]) for byte in b',;"\t\n\r\0\xff-./: e09%K'),
    *(b"\n\n", b"\ndate,a,b\n", b"2024-01-05", b"9" * 25, b"1e999", b"-99.99", b"NA", b"ticker"),
    *(b"\nTransform:,1,2,3\n", b"Close", b"year", b"id", "²".encode(), "٣".encode()),
]
OPTIONS = [{}] * 8 + [
    *({"table": 2}, {"field": "close"}, {"columns": ["2 Yr"]}, {"decimal": ","}),
    *({"day_first": True}, {"encoding": "cp1252"}),
]


def damaged(content, draw):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    if content.startswith(b"PK") and draw.random() < 0.7:  # inside, where no checksum catches it
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = draw.choice([name for name in members if "sheets/" in name] or list(members))
        return zipped(members | {name: damaged(members[name], draw)})
    for _ in range(draw.randint(1, 4)):
        at = int(len(content) * draw.random() ** draw.choice([1, 4]))
        junk = b"".join(draw.choices(JUNK, k=draw.randint(0, 2)))
        # Parquet is full of offsets, so only damage of the same length gets past them.
        gone = len(junk) if content.startswith(b"PAR1") else draw.choice([0, 0, 1, 3, 8, 50, 5000])
        content[at : at + gone] = junk
    return bytes(content)


@pytest.mark.parametrize("number", range(len(FILES)))
def test_any_damage_gives_a_table_or_a_clear_error(read, number):
    for case in range(int(os.environ.get("EIGENPANEL_FUZZ_CASES", 5))):
        draw = random.Random(f"{number} {case}")
        try:
            frame = read(damaged(FILES[number], draw), **draw.choice(OPTIONS))
        except ep.InputError as error:
            assert str(error).startswith("Cannot read") and str(error).isprintable()
        else:
            assert set(frame.dtypes) == {np.dtype("float64")}
            assert frame.columns.is_unique and frame.notna().any(axis=1).all()
