"""Writes reports with collectives and with Python stacks, and what the commands say of them."""

import subprocess
from pathlib import Path

from reports import report, report_files  # It must come first, as it sets the path.

from jobs import MIB, Job, slow_training
from models import Model
from support import WAVEPROF


def late_job(size, late, **files):
    """In each of three steps one rank computes 800 us longer, and then all exchange twice."""
    job = Job(size, numbered=True)
    for _ in job.steps(3):
        job.compute([1800 if rank == late else 1000 for rank in range(size)])
        job.collective(64 * MIB, 400)
        job.collective(1024, 20)
    return job.files(**files)


def many_lines():
    """Launches from 1,200 functions, for 1 to 1,200 us, all below seven callers."""
    model = Model()
    callers = [model.python(f"outer.py({depth + 1}): call{depth}") for depth in range(7)]
    for caller in callers:
        caller.__enter__()
    for line in range(1, 1201):
        with model.python(f"many.py({line}): part"):
            model.run("aten::add", [64], [64], us=line)
    for caller in reversed(callers):
        caller.__exit__(None, None, None)
    return model.files()


def keep(name, *arguments):
    done = subprocess.run([WAVEPROF, *arguments], check=True, capture_output=True)
    Path(name).write_bytes(done.stdout)


report_files("four", late_job(4, 2, clocks=[0, 5_000_000, 9_000_000, 0], hosts="abcd"))
report("filtered", "four", "--gpu-id", "0")
report_files("hundred", late_job(100, 57))
report_files("alone", late_job(4, 2, only=[1]))
report_files("training", slow_training())
report_files("lines", many_lines())
keep("four.txt", "collectives", "four")
for by in ("module", "line"):
    keep(f"{by}.txt", "operators", "training", "--by", by)
