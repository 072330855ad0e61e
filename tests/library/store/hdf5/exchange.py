"""h5py's half of the exchange: checks `ours.h5` in the folder given, and writes its own files."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def check_ours(path: Path) -> None:
    counting = np.arange(24).reshape(4, 6)
    with h5py.File(path, "r") as file:
        for name, dtype in [("f32", "f4"), ("f64", "f8"), ("i16", "i2"), ("u64", "u8")]:
            assert file["types"][name].dtype == dtype
            np.testing.assert_array_equal(file["types"][name], counting)
        assert file["types/bool"].dtype == bool
        assert file["types/bool"][...].tolist() == [True, False]
        np.testing.assert_array_equal(file["stepped"], counting[:, 1::2])
        np.testing.assert_array_equal(file["größe"], counting.T)
        assert (file["stepped"].compression, file["stepped"].compression_opts) == ("gzip", 4)
        assert (file["scalar"].shape, file["scalar"][()]) == ((), 0)
        assert file["empty"][...].shape == (3, 0)
        assert file["compound"].dtype == "c16"
        assert file["compound"][...].tolist() == [1j, 2 + 3j]
        assert file["trailing"][...].tolist() == [[0, 1], [2, 3]]
        assert dict(file["trailing"].attrs) == {"__complex__": "1"}
        assert file["types"].attrs["unit"] == "µm"
        np.testing.assert_array_equal(file.attrs["turned"], counting.T)


def write_numbers(file: h5py.File) -> dict[str, Any]:
    """Returns what each data set must load as."""
    expected: dict[str, Any] = {}

    def add(name: str, data: Any, **options: Any) -> None:
        file.create_dataset(name, data=data, **options)
        expected[name] = data

    for order, folder in [("<", "little"), (">", "big")]:
        for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]:
            limits = np.iinfo(code)
            ends = [limits.min, 1, min(limits.max, 2**63 - 1)]
            add(f"{folder}/{code}", np.array(ends, order + code))
        for code in ["f4", "f8"]:
            add(f"{folder}/{code}", np.array([0.1, -0.0, np.inf, 1e-40], order + code))
        halves = np.arange(2**16, dtype="u2").view("f2")
        add(f"{folder}/f2", halves[~np.isnan(halves)].astype(order + "f2"))
        for code, part in [("c8", "f4"), ("c16", "f8")]:
            file[f"{folder}/{code}"] = np.array([1 + 2j, 3 - 4j], order + code)
            expected[f"{folder}/{code}"] = np.array([[1, 2], [3, -4]], part)
    file["long"], expected["long"] = np.array([0.1], np.longdouble), np.array([0.1])
    add("bool", np.array([[True], [False]]))
    add("scalar", np.int32(7))
    add("empty", np.zeros((2, 0, 3), "f4"))
    add("empty, packed", np.zeros((0, 3), "f4"), compression="gzip")
    grid = np.arange(35.0).reshape(5, 7)
    add("packed", grid, chunks=(2, 3), compression="gzip", shuffle=True, fletcher32=True)
    add("growing", grid, maxshape=(None, 7), chunks=(64, 7))
    add("scaled", grid.astype("i4"), scaleoffset=0)
    colours = h5py.enum_dtype({"red": 1, "blue": 40}, basetype="i2")
    file.create_dataset("enum", data=[40, 1], dtype=colours)
    expected["enum"] = np.array([40, 1])
    file["null"], expected["null"] = h5py.Empty("f4"), np.zeros(0, "f4")
    for name, chunks in [("unwritten", None), ("unwritten chunks", (2,))]:
        file.create_dataset(name, (5,), "i2", fillvalue=-3, chunks=chunks)
        expected[name] = np.full(5, -3)
    file["soft"], file["hard"] = h5py.SoftLink("/packed"), file["packed"]
    expected["soft"] = expected["hard"] = grid
    return expected


def write_others(file: h5py.File) -> None:
    """What holds no numbers, and attributes."""
    file["text"], file["bytes"] = ["a", "bc"], np.array([b"a", b"bc"])
    file["record"] = np.zeros(2, [("r", "f4"), ("x", "f4")])
    file["reference"] = np.array([file["bool"].ref], h5py.ref_dtype)
    file["named type"] = np.dtype("f4")
    file["dangling"], file["loop"] = h5py.SoftLink("/nowhere"), h5py.SoftLink("/loop")
    file["big/root"], file["big/soft root"] = file["/"], h5py.SoftLink("/")
    file["external"] = h5py.ExternalLink("ours.h5", "/types")
    file["by way of external"] = h5py.SoftLink("/external/f32")
    file.attrs.update(variable="µm", fixed=np.bytes_("abc"), blank="", list=["a", "b"])
    file.attrs.create("padded", "µm".encode(), dtype=h5py.string_dtype("utf-8", 9))
    file.attrs.update(big=np.array([1, -2], ">i4"), complex=1 + 2j, truth=True)


def write_refused(file: h5py.File, folder: Path) -> None:
    file["fine"] = [1.0]
    file.create_dataset("lzf", data=np.zeros(1000), compression="lzf")
    file["too large"] = np.array([2**63], ">u8")
    file["too large, little"] = np.array([2**63], "<u8")
    file["negative"] = np.array([1, -1], ">i4")
    file.create_dataset("tiny chunks", (2**24,), "u1", chunks=(1,))
    file.create_dataset("huge chunk", (1,), "u1", chunks=(2**31,), maxshape=(None,))
    file.create_dataset("raw", (4,), "u1", external=[(str(folder / "ours.h5"), 0, 4)])
    layout = h5py.VirtualLayout((4, 6), "f4")
    layout[:] = h5py.VirtualSource("ours.h5", "types/f32", (4, 6))
    file.create_virtual_dataset("virtual", layout)


def main(folder: Path) -> None:
    check_ours(folder / "ours.h5")
    with h5py.File(folder / "theirs.h5", "w", userblock_size=512) as file:
        np.savez(folder / "theirs.npz", **write_numbers(file))
        write_others(file)
    with h5py.File(folder / "refused.h5", "w") as file:
        write_refused(file, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
