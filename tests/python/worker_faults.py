"""Preloaded by Dask's workers, which then misbehave as the files in $WORKER_FAULTS say.

    kill-once/NAME   the first worker that reads the rank's file NAME is killed
    kill-all/NAME    each one is
    reads            gets a line for each batch, with its size
"""

import functools
import os
import signal
from pathlib import Path

import waveprof._job

FAULTS = Path(os.environ["WORKER_FAULTS"])


def faulty(digest_all, tasks):
    for order in FAULTS.glob("kill-*/*"):
        if any(f"/{order.name}".encode() in task for task in tasks):
            if order.parent.name == "kill-once":
                order.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
    with open(FAULTS / "reads", "a") as reads:
        print(len(tasks), file=reads)
    return digest_all(tasks)


def dask_setup(worker):
    waveprof._job.digest_all = functools.partial(faulty, waveprof._job.digest_all)
