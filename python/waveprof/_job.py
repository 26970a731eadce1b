"""Reads a job one rank at a time, each into a small digest, on this machine or elsewhere."""

from __future__ import annotations

import concurrent.futures
import ctypes
import queue
import threading
import time
from typing import Callable, Optional, Sequence

from . import _dask, _native, _options
from ._handle import Handle
from ._options import Paths, Value
from ._profile import Profile

_RUNNER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_of_thread = threading.local()


class _Tasks:
    """A `struct waveprof_tasks`, which lasts as long as its runner runs."""

    def __init__(self, address: int) -> None:
        self._address = address

    def __len__(self) -> int:
        return int(_native.call("task_count", self._address))

    def content(self, task: int) -> bytes:
        size = ctypes.c_size_t()
        address = _native.call("task", self._address, task, ctypes.byref(size))
        return _native.bytes_at(address, size.value)

    def name(self, task: int) -> str:
        return _native.text_of(_native.call("task_name", self._address, task))

    def done(self, task: int, digest: bytes) -> None:
        _native.call("task_done", self._address, task, digest, len(digest))

    def failed(self, task: int, message: str) -> None:
        _native.call("task_failed", self._address, task, message.encode())


def digest_all(tasks: Sequence[bytes]) -> tuple[list[bytes], float]:
    """Runs on a worker. Gives the digests, and the seconds that they took."""
    if not hasattr(_of_thread, "handle"):
        # It keeps its parsed data files. Dask runs a task on each of the worker's cores.
        _of_thread.handle = Handle([(b"threads", b"1")])
    start = time.perf_counter()
    digests = []
    for task in tasks:
        address, size = ctypes.c_void_p(), ctypes.c_size_t()
        _of_thread.handle.run("digest", task, len(task), ctypes.byref(address), ctypes.byref(size))
        digests.append(_native.bytes_at(address.value or 0, size.value))
    return digests, time.perf_counter() - start


def _open(handle: Handle, paths: list[str], runner: object = None) -> None:
    handle.run("open_job", _native.strings(list(map(_options.encoded, paths))), len(paths), runner,
               None)


def open_with(handle: Handle, paths: list[str], run: Callable[[_dask.Tasks], None]) -> None:
    """Opens on another thread, whose runner hands the tasks to this one and waits.

    No exception can pass through C, and Ctrl-C would raise one on entering a callback here.
    """
    requests: queue.SimpleQueue[Optional[int]] = queue.SimpleQueue()
    answered, abandoned = threading.Semaphore(0), threading.Event()

    def runner(user_data: object, tasks: int) -> None:
        if not abandoned.is_set():
            requests.put(tasks)
            answered.acquire()

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        try:
            opening = thread.submit(_open, handle, paths, _RUNNER(runner))
            opening.add_done_callback(lambda _: requests.put(None))
            while (tasks := requests.get()) is not None:
                run(_Tasks(tasks))
                answered.release()
        finally:
            abandoned.set()
            answered.release()
    opening.result()


def open_job(path: Paths, client: object = None, **filters: Value) -> Profile:
    """Reads each rank of a job into a digest, so that memory follows the largest rank.

    `path` is what `open` takes. `client` is a dask.distributed Client, a cluster, or a scheduler's
    address. Its workers must have this version of waveprof, and see the files under the same paths.
    Without one, this machine's threads do the work. A rank that cannot be read is left out, with a
    note.
    """
    return open_named(_options.full_paths(path), client, filters)._told()


def open_named(paths: list[str], client: object, filters: dict[str, Value]) -> Profile:
    """The results give the paths as they are spelt here."""
    handle = Handle(_options.pairs_of(filters, _options.FILTERS))
    if client is None:
        _open(handle, paths)
    else:
        with _dask.connected(client) as connection:
            open_with(handle, paths, lambda tasks: _dask.Run(connection, tasks).finish())
    return Profile(handle, paths)
