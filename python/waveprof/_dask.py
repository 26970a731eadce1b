"""Has Dask's workers make the digests of a job. Dask itself repeats the work of a lost worker."""

from __future__ import annotations

import concurrent.futures
import contextlib
import importlib
import math
from typing import Any, Callable, Iterator, Optional, Protocol, Sequence, Union

from . import _native
from ._errors import ClusterError, UsageError
from ._profile import log

_BATCH_SECONDS = 0.25  # of work, beside which Dask's few milliseconds for a task do not count
_MAX_BATCH = 64
_BATCHES_OF_A_THREAD = 4  # at least, so that all threads end at about the same time
_MAX_FUTILE_TRIES = 8  # each of which costs several workers their lives

# The digests and their seconds, or why this worker can make none.
_Outcome = Union["tuple[list[bytes], float]", str]


class Tasks(Protocol):
    """The reading of each rank. Every task must end as done or as failed."""

    def __len__(self) -> int: ...
    def content(self, task: int) -> bytes: ...
    def name(self, task: int) -> str: ...
    def done(self, task: int, digest: bytes) -> None: ...
    def failed(self, task: int, message: str) -> None: ...


def _distributed() -> Any:
    try:
        return importlib.import_module("distributed")
    except ImportError as error:
        raise ClusterError(f"running on a cluster takes Dask ({error}); "
                           "`pip install distributed` adds it") from None


@contextlib.contextmanager
def connected(given: object) -> Iterator[Any]:
    """Gives a client for a client, a cluster or an address, and closes it if it made it."""
    distributed = _distributed()
    if getattr(given, "asynchronous", False):
        raise UsageError("open_job waits for its results, so the client cannot be asynchronous")
    if isinstance(given, distributed.Client):
        if given.status != "running":
            raise ClusterError(f"the client is {given.status}")
        yield given
        return
    if not (isinstance(given, str) and given or hasattr(given, "scheduler_address")):
        raise UsageError("the client must be a Client of Dask's, a cluster or a scheduler's "
                         f"address, not {given!r:.60}")
    try:
        if isinstance(given, str):  # A client with a wrong address takes a minute to close.
            distributed.comm.get_address_host_port(given)
        client = distributed.Client(given, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach Dask's scheduler at {given}: {error}") from None
    with client:
        yield client


def _worker_function() -> Callable[[Sequence[bytes]], _Outcome]:
    """A nested function travels as its code, and this one uses no name from outside.

    So the scheduler needs no waveprof, and a worker that lacks it can still say that.
    """
    version = _native.version()

    def digest(tasks: Sequence[bytes]) -> _Outcome:
        import socket
        try:
            import waveprof._job
            if waveprof.__version__ != version:
                return (f"a worker on {socket.gethostname()} has waveprof {waveprof.__version__}, "
                        f"and this is {version}; all need the same")
            return waveprof._job.digest_all(tasks)
        except ImportError as error:
            return f"a worker on {socket.gethostname()} lacks waveprof {version}: {error}"
        except Exception as error:
            return f"a worker on {socket.gethostname()} failed: {error}"

    return digest


class Run:
    """The tasks of one job on one cluster."""

    def __init__(self, client: Any, tasks: Tasks) -> None:
        self._client, self._tasks = client, tasks
        self._distributed = _distributed()
        self._digest = _worker_function()
        self._arriving = self._distributed.as_completed(loop=client.loop)
        self._batches: dict[Any, Sequence[int]] = {}  # by their futures
        self._suspects: list[int] = []
        self._seconds_of_a_task: Optional[float] = None
        self._done = self._futile_tries = 0

    def finish(self) -> None:
        try:
            self._run_all()
        except (OSError, concurrent.futures.CancelledError) as error:
            raise ClusterError("the scheduler is lost, or the work cancelled: "
                               + " ".join(str(error).split())) from None
        finally:
            # The scheduler drops the work for which no client has a future.
            for future in self._batches:
                future.release()
            self._arriving.clear()

    def _thread_count(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _run_all(self) -> None:
        """The first ranks go singly. How long they take tells how many make a batch."""
        count, threads = len(self._tasks), self._thread_count()
        if threads == 0:
            log.warning("note: the cluster has no worker yet; waiting for one")
        first = min(count, 2 * max(threads, 1))
        self._submit(range(first), 1)
        self._gather(until=lambda: self._seconds_of_a_task is not None)
        self._submit(range(first, count), self._batch_size(count - first))
        self._gather()

        # Dask blames every task that a worker had when it died. Alone, only the guilty fail again.
        self._futile_tries = 0
        for task in sorted(self._suspects):
            self._suspects.clear()
            self._submit(range(task, task + 1), 1)
            self._gather()
            if self._suspects:
                self._tasks.failed(task, "each worker that read it died, perhaps short of memory")

    def _batch_size(self, count: int) -> int:
        if self._seconds_of_a_task is None:
            return 1
        shared = count / (_BATCHES_OF_A_THREAD * max(self._thread_count(), 1))
        return math.ceil(min(_BATCH_SECONDS / max(self._seconds_of_a_task, 1e-6), _MAX_BATCH,
                             max(shared, 1)))

    def _submit(self, tasks: range, size: int) -> None:
        batches = [tasks[start:start + size] for start in range(0, len(tasks), size)]
        contents = [[self._tasks.content(task) for task in batch] for batch in batches]
        # The same task gives another digest once its files have changed.
        futures = self._client.map(self._digest, contents, key="waveprof", pure=False)
        self._batches.update(zip(futures, batches))
        self._arriving.update(futures)

    def _gather(self, until: Callable[[], bool] = lambda: False) -> None:
        while self._batches and not until():
            futures = self._arriving.next_batch()
            for future, outcome in zip(futures, self._fetch(futures)):
                future.release()
                self._take(self._batches.pop(future), outcome)

    def _fetch(self, futures: list[Any]) -> list[Optional[_Outcome]]:
        """Gives None for a batch that Dask has given up, as too many workers died with it."""
        try:
            return list(self._client.gather(futures))
        except self._distributed.KilledWorker:
            return [None] if len(futures) == 1 else [self._fetch([one])[0] for one in futures]

    def _take(self, batch: Sequence[int], outcome: Optional[_Outcome]) -> None:
        if isinstance(outcome, str):
            raise ClusterError(outcome)
        if outcome is None:
            self._suspects += batch
            self._futile_tries += 1
            if self._futile_tries >= max(_MAX_FUTILE_TRIES, self._done):
                raise ClusterError(f"workers keep dying, as on {self._tasks.name(batch[0])}; give "
                                   "them more memory, or fewer threads each")
            return
        digests, seconds = outcome
        self._seconds_of_a_task = seconds / len(batch)
        self._done += len(batch)
        for task, digest in zip(batch, digests):
            self._tasks.done(task, digest)
