"""Writes the reports that model.test.js opens."""

from reports import report_files

from jobs import MIB, Job
from models import Model


def operators():
    """Three rows with points, and 120 small ones after them. The slow product is a finding."""
    model = Model()
    with model.python("train.py(7): main"), model.python("nn.Module: Net_0"):
        for number in range(4):
            with model.python(f"nn.Module: Block_{number}"), model.python("net.py(12): forward"):
                model.mm(8192, 8192, 8192, us=1700 + number)
                model.mm(2048, 2048, 2047, us=800, kernel="odd_gemm")
            with model.python("nn.Module: Head_0"), model.python("net.py(40): forward"):
                model.run("aten::add", [4096, 4096], [4096, 4096], 1, us=40)
        for number in range(120):
            model.run("own::small", [1000 - number], us=5)
    return model.files()


def steps():
    """Two ranks and twenty steps. The first is cold, and in the seventh rank 1 is late."""
    job = Job(2)
    for step in job.steps(20):
        job.compute(200)
        for rank in job.ranks if step == 0 else []:
            rank.pause(200000)
        job.compute([1000, 5000 if step == 6 else 1000])
        job.collective(MIB, 500)
    return job.files()


report_files("operators", operators())
report_files("steps", steps())
