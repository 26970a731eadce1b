"""Writes the reports that source.test.js opens."""

import json
import shutil
import subprocess
from pathlib import Path

from reports import report, report_files  # It must come first, as it sets the path.

import pc_samples
import traces
from support import CHECKOUT, WAVEPROF, launch, sysinfo, wide, write
from thread_traces import loop, op, write_trace

SOURCE = """\
// the top, far from any instruction
%s__global__ void k(float *a)
{
\tfor (int i = 0; i < 100; i++) {
        float x = a[i];
        sum += x; // </script><img src=x>
    }
}
""" % ("\n" * 8)
FMA = "v_fma_f32 v1, v4, v5, v1"


def at(line):
    return f"/src/k.hip:{line}"


def report_traces():
    body = [op("global_load_dwordx4 v[4:7], v0, s[0:1]", at(13)),
            op("s_waitcnt vmcnt(0)", at(14), stall=400), *[op(FMA, at(14))] * 20]
    code = [*[op("v_mov_b32 v1, 0", at(10))] * 80, loop(100, *body, place=at(12)),
            op("s_endpgm", at(16))]
    write_trace("traced", {"_Z1kPf": code}, waves=1, sources={"/src/k.hip": SOURCE})
    report("traced", "traced")
    long = [op(FMA)] * 5000 + [loop(50, op("global_load_dword v4, v0, s[0:1]"), *[op(FMA)] * 30,
                                    op("s_waitcnt vmcnt(0)", stall=9000)), op("s_endpgm")]
    write_trace("long", {"_Z4longv": long, "_Z5shortv": [op(FMA), op("s_endpgm")]}, waves=1,
                ui=False)
    report("long", "long")
    for dispatch, stall in (1, 400), (7, 300):
        code = [*[op(FMA, f"/src/k.hip:{line}") for line in range(dispatch)][1:],
                *[op(FMA, "/src/a.h:9")] * 3, loop(50, *body[:1], op(body[1].text, at(14), stall))]
        write_trace("twice", {"k": code + [op("s_endpgm")]}, waves=1, dispatch=dispatch, ui=False)
    report("twice", "twice")


def report_compiled():
    version = next((v for v in (19, 22) if shutil.which(f"clang-{v}") and
                    shutil.which(f"ld.lld-{v}")), None)
    if not version:
        return
    write(Path("relax.hip"), (CHECKOUT / "examples/relax.hip").read_text())
    subprocess.run([f"clang-{version}", "-x", "hip", "--offload-arch=gfx90a", "-nogpuinc",
                    "--offload-arch=gfx1100", "--offload-device-only", "-nogpulib", "-O2", "-g",
                    "relax.hip", "-o", "relax.co"], check=True)
    report("binary", "relax.co")
    code, = json.loads(subprocess.check_output(
        [WAVEPROF, "inspect", "-q", "relax.co", "--arch", "gfx90a", "--format", "json"]))["kernels"]
    write(Path("run/sysinfo.csv"), sysinfo())
    write(Path("run/pmc_perf.csv"),
          wide([launch(code["name"], 10**6, Arch_VGPR=-(-code["vgprs"] // 8) * 8)]))
    report("run", "run", "--binary", "relax.co")


report_traces()
report_compiled()
report_files("samples", {"7_pc_sampling_stochastic.csv": pc_samples.table(
    pc_samples.hits(30, "global_load_dword v4, v0, s[0:1]", "a.hip:2") +
    pc_samples.hits(170, "s_waitcnt vmcnt(0)", "a.hip:3", stall="WAITCNT"))})
report_files("plain", traces.rocprofv3_csv(traces.RUN))
