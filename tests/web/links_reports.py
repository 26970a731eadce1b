"""Writes the comparisons and the reports with findings that links.test.js opens."""

from pathlib import Path

from reports import report, report_files, report_real, report_sample

import jobs
import models
import thread_traces
from compared import MS, launches, trace_text
from counted import CU_CYCLES, counted
from support import sysinfo, wide, write
from traces import Call, Kernel, Run, rocprofv3_csv


def compare_models():
    """The base's two kernels for aten::mm become one, which is longer than they are together."""
    for side, kernels, relu_us in (("base", [("old_large", 500), ("old_small", 300)], 400),
                                   ("new", [("new_only", 450)] * 2, 100)):
        model = models.Model()
        for step in range(10):
            if (side, step) == ("new", 5):
                model.pause(20_000)
            if step < 2:
                model.run("aten::rare", [4096], us=50, kernel="rare" + "_x" * 200 + "_tail")
            for name, us in kernels:
                model.mm(4096, 4096, 4096, us=us, kernel=name)
            model.run("aten::relu", [4096], us=relu_us, kernel="relu")
            for i in range(6):
                model.run(f"aten::op{i}", [4096], us=20 + i + (side == "new") * (i - 3),
                          kernel=f"small{i}")
        write(Path(side) / "trace.json", model.files()["trace.pt.trace.json"])
    report("models", "-p", "base", "-p", "new")


def compare_jobs():
    """The ranks together take less than before, but the slowest takes longer."""
    for side, times in ("even", [2, 2]), ("uneven", [3, 0.5]):
        for rank, ms in enumerate(times):
            write(Path(side) / f"rank_{rank}/1_kernel_trace.csv",
                  trace_text(launches("work", ms * MS, 10)))
    report("jobs", "-p", "even", "-p", "uneven")


def report_one_step():
    model = models.Model()
    with model.range("ProfilerStep#1"):
        with model.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
            model.pause(20_000)
        for _ in range(5):
            model.mm(8192, 8192, 8192, us=1800)
        model.synchronize()
    report_files("one-step", model.files())


def report_findings():
    conflicts = [counted(name=f"k{i}", ns=10**6 - i, lds=0.5, SQ_LDS_BANK_CONFLICT=CU_CYCLES // 4)
                 for i in range(7)]
    report_files("conflicts", {"sysinfo.csv": sysinfo(), "pmc_perf.csv": wide(conflicts)})
    report("cut", "conflicts", "--max-stat-num", "1")
    kernels = [Kernel("k", 200 * i, 200 * i + 100, i + 1, groups=9999) for i in range(11)]
    waits = [Call("hipDeviceSynchronize", k.start + 5, k.end + 8, 900 + k.id) for k in kernels]
    report_files("stalls", rocprofv3_csv(Run(kernels, waits)))
    report_files("training", jobs.slow_training())
    thread_traces.write_trace("traced", {"_Z1kv": thread_traces.waiting_loop(line_of_work=3)})
    report("traced", "traced")
    report_sample()
    report_real("kineto/qwen-mi300")


compare_models()
compare_jobs()
report_one_step()
report_findings()
