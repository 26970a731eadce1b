"""Writes a report of every kind of input, for page.test.js to open."""

import shutil
import subprocess
from pathlib import Path

from reports import report, report_files, report_real, report_sample

import binaries
import models
import pc_samples
import thread_traces
import traces
from support import CHECKOUT, launch, sysinfo, wide, write

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'
REAL = ["kineto/hta-cpu-only", "kineto/hta-old-2rank", "nsight/cloverleaf",
        "rocprofv3/pelagos-multipass", "workload/vcopy-mi300x"]


def inputs():
    run = traces.RUN
    hostile = run._replace(kernels=[k._replace(name=HOSTILE) for k in run.kernels],
                           ranges=[r._replace(name=HOSTILE) for r in run.ranges])
    faster = run._replace(kernels=[k._replace(end=k.start + 20) for k in run.kernels[:2]])
    samples = pc_samples.hits(120, HOSTILE, "a.hip:2")
    model = models.Model()
    model.mm(4096, 4096, 4096, us=300)
    return {
        "model": model.files(),
        "trace": traces.rocprofv3_csv(run),
        "faster": traces.rocprofv3_csv(faster),
        "hostile": traces.rocprofv3_csv(hostile),
        "hostile-counters": {"sysinfo.csv": sysinfo(),
                             "pmc_perf.csv": wide([launch(HOSTILE, SQ_WAVES=16)])},
        "hostile-samples": {"sysinfo.csv": sysinfo(),
                            "pmc_perf.csv": wide([launch("k", 10**6, grid=256)]),
                            "ps_file_results.json":
                            pc_samples.document(pc_samples.process([("k", 2)], samples))},
        "uncounted": {"sysinfo.csv": sysinfo(),
                      "pmc_perf.csv": wide([launch(SQ_WAVES=0, TCC_HIT_sum=3, TCC_MISS_sum=1)])},
        "only-samples": {"7_pc_sampling_stochastic.csv": pc_samples.table(samples)},
        "many": traces.rocprofv3_csv(traces.Run(
            [traces.Kernel(f"k{i}", 99 * i, 99 * i + 90 - i, i + 1) for i in range(60)],
            [traces.Call(f"hipCall{i}", 99 * i, 99 * i + 90 - i, 100 + i) for i in range(30)])),
        "no-kernels": traces.rocprofv3_csv(run._replace(kernels=[])),
        "nvidia": traces.nsys_db(run),
        "ranks": {name: content for rank in range(40)
                  for name, content in traces.rocprofv3_csv(run, f"{100 + rank}_").items()},
        "statistics": {"results.stats.csv":
                       '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n'
                       '"copy",4,4000,1000,100.0\n'},
    }


def report_compiled():
    """Reports the manual's example kernel, its fix, and a change of its instructions alone."""
    version = next((v for v in (19, 22) if shutil.which(f"clang-{v}") and
                    shutil.which(f"ld.lld-{v}")), None)
    if not version:
        return
    source = (CHECKOUT / "examples/relax.hip").read_text()
    mended = source.replace("0.1 ", "0.1f ")
    other = mended.replace("x += ", "x *= ")
    for name, text in ("slow", source), ("fast", mended), ("other", other):
        write(Path("relax.hip"), text)
        subprocess.run([f"clang-{version}", "-x", "hip", "--offload-arch=gfx1100", "-nogpuinc",
                        "--offload-device-only", "-nogpulib", "-O2", "-g", "relax.hip", "-o",
                        f"{name}.co"], check=True)
    report("loop", "slow.co")
    report("loops", "slow.co", "fast.co")
    report("same-resources", "fast.co", "other.co")


def main():
    report_sample()
    for name, files in inputs().items():
        report_files(name, files)
    thread_traces.write_trace("traced", {"_Z1kv": thread_traces.waiting_loop(line_of_work=2)})
    report("traced", "traced")
    report("diff", "-p", "trace", "-p", "./faster/")
    report("diff-counters", "-p", "sample", "-k", "0", "-p", "sample", "-k", "1")
    report("hostile-diff", "-p", "trace", "-p", "hostile")
    for name, spills in ("base.so", 0), ("new.so", 3):
        kernels = (binaries.kernel(f"k{i}x", spills=spills, scratch=4 * spills) for i in range(30))
        write(Path(name), binaries.program(binaries.bundle_for("gfx942", *kernels)))
    report("binary", "new.so")
    report("binaries", "base.so", "new.so")
    report_compiled()
    report_real(*REAL)


if __name__ == "__main__":
    main()
