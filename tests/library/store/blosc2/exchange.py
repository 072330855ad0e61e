"""Python-Blosc2's side of python.rs: `write FOLDER` makes arrays, and `check FOLDER` reads them.

Beside an array is a .npy file of its elements. Each verb prints how many such pairs it handled.
"""

import sys
from pathlib import Path
from typing import Any

import blosc2
import numpy as np
from blosc2 import Codec, Filter

SHAPES = {"chunks": (24, 40), "blocks": (16, 24)}
TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SMOOTH = np.linspace(1, 9, 50 * 70, dtype="f4").reshape(50, 70)
PATTERN = (7 * np.arange(50 * 70) % 23).reshape(50, 70)


def elements(array: Any) -> Any:
    """As a tensor has them, with a last axis of 2 for a complex number."""
    values = np.asarray(array[()])
    return np.stack([values.real, values.imag], -1) if values.dtype.kind == "c" else values


def write_settings(folder: Path) -> None:
    def save(name: str, values: Any, filters: list[tuple[Any, int]], **settings: Any) -> None:
        ids, metas = [pair[0] for pair in filters], [pair[1] for pair in filters]
        cparams = {"filters": ids, "filters_meta": metas, "clevel": 5} | settings
        path = str(folder / f"{name}.b2nd")
        array = blosc2.asarray(values, urlpath=path, cparams=cparams, **SHAPES)
        copied = array.schunk.get_chunk(0)[2] & 2
        assert not copied, f"{name} was not compressed, so it would test nothing"

    shuffle, plain = (Filter.SHUFFLE, 0), (Filter.NOFILTER, 0)
    for codec in (Codec.BLOSCLZ, Codec.LZ4, Codec.LZ4HC, Codec.ZLIB, Codec.ZSTD):
        save(f"codec-{codec.name}", SMOOTH, [shuffle], codec=codec)
    for codec, meta in ((Codec.ZFP_ACC, 254), (Codec.ZFP_PREC, 20), (Codec.ZFP_RATE, 40)):
        for values in (SMOOTH, SMOOTH.astype("f8")):
            name = f"codec-{codec.name}-{values.dtype}"
            never = blosc2.SplitMode.NEVER_SPLIT
            save(name, values, [plain], codec=codec, codec_meta=meta, splitmode=never)
    stripes = (PATTERN[:, :1] // 12 + np.arange(70) // 11 % 2).astype("u1")
    for cell in (4, 8):
        save(f"codec-NDLZ-{cell}", stripes, [plain], codec=Codec.NDLZ, codec_meta=cell)
    for codec in (Codec.ZSTD, Codec.LZ4):
        array = blosc2.asarray(
            np.linspace(0, 1, 40_000, dtype="f4").reshape(200, 200),
            urlpath=str(folder / f"codec-{codec.name}-dictionary.b2nd"),
            blocks=(20, 200),
            cparams={"codec": codec, "use_dict": True},
        )
        assert array.schunk.get_chunk(0)[31] & 1, "there is no dictionary"

    bits, delta = (Filter.BITSHUFFLE, 0), (Filter.DELTA, 0)
    pipelines = [
        [plain],
        [bits],
        [delta],
        [delta, shuffle],
        [shuffle, delta],
        [bits, delta],
        [(Filter.SHUFFLE, 2)],
        [shuffle, (Filter.BYTEDELTA, 0)],
        [(Filter.TRUNC_PREC, 10), bits],
        [(Filter.NDCELL, 5), shuffle],
        [(Filter.NDMEAN, 4)],
    ]
    for number, filters in enumerate(pipelines):
        save(f"filters-{number}", SMOOTH, filters)
    save("filters-integers", PATTERN * 1000, [(Filter.INT_TRUNC, 60), shuffle])


def write(folder: Path) -> int:
    def at(name: str) -> str:
        return str(folder / f"{name}.b2nd")

    write_settings(folder)
    for code in TYPES:
        offset = {"i": -9, "f": -9.5, "c": -9.5 + 2j}.get(code[0], 0)
        for order, mark in (("little", "<"), ("big", ">")):
            values = (PATTERN + offset).astype(mark + code)
            blosc2.asarray(values, urlpath=at(f"type-{order}-{code}"), **SHAPES)
    for number, shape in enumerate([(), (0,), (3, 0, 2), (7,), (3, 4, 5, 6), (1,) * 15 + (2,)]):
        values = np.arange(np.prod(shape), dtype="f8").reshape(shape) + 1
        blosc2.asarray(np.asarray(values), urlpath=at(f"shape-{number}"))
    blosc2.zeros((50, 70), "f4", urlpath=at("zeros"), **SHAPES)
    blosc2.full((50, 70), 2.5, "f4", urlpath=at("full"), **SHAPES)
    blosc2.full((50, 70), 1 - 2j, "c16", urlpath=at("full-complex"), **SHAPES)
    blosc2.nans((50, 70), "f8", urlpath=at("nans"), **SHAPES)
    blosc2.asarray(SMOOTH, urlpath=at("sparse"), contiguous=False, **SHAPES)
    blosc2.zeros((50, 70), "f4", urlpath=at("sparse-zeros"), contiguous=False, **SHAPES)
    noted = blosc2.asarray(SMOOTH, urlpath=at("noted"), meta={"unit": "m"}, **SHAPES)
    noted.schunk.vlmeta["note"] = "kept"
    for name, contiguous in (("edited", True), ("sparse-edited", False)):
        edited = blosc2.asarray(SMOOTH, urlpath=at(name), contiguous=contiguous, **SHAPES)
        edited[5:30, 30:50] = np.sin(PATTERN[5:30, 30:50]).astype("f4")
        edited.resize((60, 90))
    paths = list(folder.glob("*.b2nd"))
    for path in paths:
        np.save(path.with_suffix(".npy"), elements(blosc2.open(str(path), mode="r")))

    blosc2.uninit((30, 20), "f4", urlpath=at("uninit"))
    blosc2.zeros((10**6, 10**6), "f4", urlpath=at("huge"))
    blosc2.zeros(3, [("a", "i4"), ("b", "f8")], urlpath=at("structured"))
    blosc2.zeros(3, "U3", urlpath=at("text"))
    blosc2.SChunk(data=b"some bytes", urlpath=at("schunk"))
    (noted + 1).save(at("lazy"))
    blosc2.asarray(SMOOTH, urlpath=at("missing-chunk"), contiguous=False, **SHAPES)
    Path(at("missing-chunk"), "00000001.chunk").unlink()
    return len(paths)


def check(folder: Path) -> int:
    paths = list(folder.glob("*.npy"))
    for path in paths:
        expected, array = np.load(path), blosc2.open(str(path.with_suffix(".b2nd")), mode="r")
        np.testing.assert_array_equal(elements(array), expected, path.stem, strict=True)
        if path.stem.startswith("ours") and expected.ndim:
            half = tuple(slice(length // 2, length) for length in expected.shape)
            np.testing.assert_array_equal(array[half], expected[half], path.stem)
    noted = blosc2.open(str(folder / "noted.b2nd"), mode="r").schunk
    assert (noted.meta["unit"], noted.vlmeta["note"]) == ("m", "kept")
    grown = blosc2.open(str(folder / "ours-grown.b2nd"), mode="a")
    grown.resize((4,))
    grown[1], grown[3] = 7, 9
    return len(paths)


if __name__ == "__main__":
    print({"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2])))
