"""Writes the reports that state.test.js opens."""

from reports import report, report_files, report_sample

import traces
from jobs import MIB, Job
from thread_traces import op, write_trace

ODD = "<img src=x>'\"#a&b=%41+?,\u00e9"


def odd_job():
    """Has steps, collectives, operators and Python stacks, with ODD in every name."""
    job = Job(2, numbered=True)
    for _ in job.steps(3):
        for number, rank in enumerate(job.ranks):
            with rank.range(f"range{ODD}"), rank.python(f"nn.Module: Net{ODD}_0"):
                with rank.python(f"file{ODD}.py(12): function{ODD}"):
                    rank.mm(2048, 2048, 2048, us=1000 + 900 * number, kernel=f"gemm{ODD}")
                    for i in range(6):
                        rank.run(f"own::op{i}{ODD}", [64], us=5 + i, kernel=f"k{i}{ODD}", stream=i)
        job.collective(MIB, 200, group=ODD)
    return job.files()


report_files("job", odd_job())
report("step", "job", "--step", "1")
write_trace("traced", {"_Z1kv": [*(op("v_mov_b32 v1, 0", f"/src/k{ODD}.hip:{line}")
                                   for line in range(1, 200)), op("s_endpgm")]}, waves=1)
report("traced", "traced")
report_sample()
report_files("many", traces.rocprofv3_csv(traces.Run(
    [traces.Kernel(f"k{i}", 999 * i, 999 * i + 900 - i, i + 1) for i in range(160)],
    [traces.Call(f"hipCall{i}", 999 * i, 999 * i + 90 - i, 500 + i) for i in range(60)])))
