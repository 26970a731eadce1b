"""Inputs that the generator of large profiles does not write by itself."""

from __future__ import annotations

import gzip
import json
import runpy
import shutil
import sqlite3
from pathlib import Path

RANK_HEADER = ('"Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id","Kernel_Id",'
               '"Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp"\n')


def trace_of_many_kernels(generator: Path, count: int, kernels: int, path: Path) -> None:
    """The generator's own trace, but for the number of distinct kernels.

    The numbers in their names have four digits, so that more kernels do not mean longer names.
    """
    trace = runpy.run_path(str(generator))["trace"]
    names = trace.__globals__
    names["KERNELS"] = kernels
    names["NAMES"] = [names["kernel_name"](1000 + i) for i in range(kernels)]
    trace(count, path)


def gzipped(source: Path, path: Path) -> None:
    """A file as the gzip command packs it by default."""
    with source.open("rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)


def bare_trace(source: Path, path: Path) -> None:
    """A real PyTorch trace in which shapes and stacks have names that no reader knows.

    It has as many bytes to unpack and to parse as the original, but nothing of these to keep.
    """
    text = gzip.decompress(source.read_bytes())
    for word in ("python_function", "Input Dims", "Input type", "Input Strides", "Concrete Inputs"):
        text = text.replace(json.dumps(word).encode(), json.dumps(word[::-1]).encode())
    path.write_bytes(gzip.compress(text))


def repeated_rocpd(source: Path, count: int, path: Path) -> None:
    """A real database whose dispatches are repeated, each time a second later."""
    shutil.copyfile(source, path)
    database = sqlite3.connect(path)
    (recorded,) = database.execute("SELECT count(*) FROM rocpd_kernel_dispatch").fetchone()
    steps = {"id": recorded, "dispatch_id": recorded, "event_id": recorded, "stack_id": recorded,
             "start": 10**9, "end": 10**9}
    for base in ("rocpd_event", "rocpd_kernel_dispatch"):
        (table,) = database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB ?",
            (base + "_*",)).fetchone()
        columns = ", ".join(f'"{name}" + {steps[name]} * :round' if name in steps else f'"{name}"'
                            for _, name, *_ in database.execute(f'PRAGMA table_info("{table}")'))
        for number in range(1, count // recorded + 1):
            database.execute(
                f'INSERT INTO "{table}" SELECT {columns} FROM "{table}" WHERE id <= :most',
                {"round": number, "most": min(recorded, count - number * recorded)})
    database.commit()
    database.close()


def ranks(count: int, dispatches: int, path: Path) -> None:
    """Eight ranks to a host, as rocprofv3 names them. Each host has its own clock."""
    for rank in range(count):
        host = path / f"node{rank // 8:03}"
        host.mkdir(parents=True, exist_ok=True)
        pid, now = 4000 + rank % 8, 10**12 * (1 + rank // 8 * 37 % 101)
        rows = [RANK_HEADER]
        for i in range(dispatches):
            name = "ncclDevKernel_Generic" if i % 10 == 9 else f"stencil<{i % 10}>(double*, int)"
            end = now + 50_000 + 10 * rank
            rows.append(f'"KERNEL_DISPATCH","Agent {2 + rank % 8}",1,0,{pid},{i + 1},{i % 10},'
                        f'"{name}",{i + 1},{now},{end}\n')
            now = end + 4000
        (host / f"{pid}_kernel_trace.csv").write_text("".join(rows))
