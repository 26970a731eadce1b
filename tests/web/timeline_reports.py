"""Writes the reports that timeline.test.js opens."""

from reports import report, report_files, report_real

import jobs
import models
import traces


def lagging():
    """The GPU runs far behind the host, which has gone on to other operators."""
    model = models.Model()
    model.run("aten::mm", us=900, kernel="gemm")
    with model.python("nn.Module: Norm_0"), model.python("net.py(7): forward"):
        with model.op("aten::rms_norm"):
            model.run("aten::pow", us=3, kernel="pow_kernel")
            model.run("aten::rsqrt", us=0.25, kernel="rsqrt_kernel")
    with model.op("aten::attention"):
        model.pause(800)
        with model.op("aten::empty"):
            model.pause(1)
        model.pause(200)
        model.kernel("attend", 900)
    model.run("aten::rsqrt", us=0.25, kernel="rsqrt_kernel")
    return model.files()


def loading():
    """Each step waits for its data, and between its kernels for other work of the host."""
    model = models.Model()
    for step in range(5):
        with model.range(f"ProfilerStep#{step}"):
            with model.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
                model.pause(3000)
            for _ in range(2):
                model.run("aten::mm", us=10, kernel="gemm")
                with model.python("train.py(9): tally"):
                    model.pause(1000)
            model.run("aten::mm", us=10, kernel="gemm")
    return model.files()


def late_start():
    """One kernel, a second of nothing, and then 200 with gaps of 8 us."""
    starts = [0] + [1_000_000 + 10 * i for i in range(200)]
    return traces.rocprofv3_csv(traces.Run(
        [traces.Kernel("tiny" if i else "fill", start, start + 2, i + 1)
         for i, start in enumerate(starts)]))


def first_rank_late():
    """Rank 0 waits for nobody. Each rank has too many streams to leave another in sight."""
    job = jobs.Job(3, numbered=True)
    for stream in range(1, 12):
        for rank in job.ranks:
            rank.kernel("fill", 1, stream=stream)
    for _ in range(4):
        job.compute([2500, 1000, 1000])
        job.collective(jobs.MIB, 40)
    return job.files()


def crowded():
    """More launches than blocks. Three are of a kernel that is shorter than its neighbours."""
    kernels = {True: ("rare", 100), False: ("usual", 200)}
    lines = (f"KERNEL_DISPATCH,{i + 1},{name},{300 * i + 1000},{300 * i + 1000 + ns}\n"
             for i in range(250_001) for name, ns in [kernels[i % 100_000 == 7]])
    return {"1_kernel_trace.csv":
            "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n" + "".join(lines)}


report_files("crowded", crowded())
report_files("job", first_rank_late())
report_files("chains", models.chains(9))
report_files("lagging", lagging())
report_files("loading", loading())
report_files("late", late_start())
report_files("ranks", {name: content for rank in range(12) for name, content in
                       traces.rocprofv3_csv(traces.RUN, f"{100 + rank}_").items()})
report("filtered", "lagging", "-k", "rsqrt", "-k", "pow")
report_real("kineto/qwen-mi300", "kineto/hta-mi250", "rocprofv3/llamacpp-decode")
