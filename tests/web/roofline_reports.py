"""Writes the reports that roofline.test.js opens."""

import reports

import models  # isort: skip
import traces
from rates import AXPY, COPY, GEMM, kernel
from support import sysinfo, wide

ROOFS = ("device,HBMBw,L2Bw,L1Bw,LDSBw,FP32Flops,FP64Flops,MFMAF16Flops\n"
         "0,1280,5120,5200,20480,20480,20400,163840\n")


def counted(*launches):
    return {"sysinfo.csv": sysinfo(), "roofline.csv": ROOFS, "pmc_perf.csv": wide(launches)}


# By falling time these are #0 gemm, #1 axpy and #2 copy, which has no arithmetic.
reports.report_files("three", counted(AXPY, GEMM, COPY))
# These lie almost on one spot.
reports.report_files("crowd", counted(*(
    kernel(f"k{i}", 1_000_000 - 100 * i, **{"FMA_F64" if i % 2 else "FMA_F32": 10**7})
    for i in range(30))))
# These are more than get a point at each level, and lie densely around the hottest.
GRID = [(round(100 * 0.9**x), round(10**6 * 0.9**y))
        for x in range(-11, 12) for y in range(-11, 12)]
reports.report_files("hundreds", counted(*(
    kernel(f"k{i}", 1_000_000 - i, hbm=mb, l2=mb, l1=mb, FMA_F32=count)
    for i, (mb, count) in enumerate([(100, 10**6), *GRID[:509]]))))
# These are on more streams than the timeline has tracks for.
reports.report_files("streams", traces.rocprofv3_csv(traces.Run(
    [traces.Kernel(f"k{i}", 1000 * i, 1000 * i + 900 - i, i + 1, stream=i + 1)
     for i in range(260)])))
model = models.Model()
model.mm(4096, 4096, 4096, us=300)
reports.report_files("model", model.files())
reports.report_real("workload/mixbench-mi200-v1", "workload/hipkittens-gemm-noswizzle",
                    "workload/vcopy-gfx1151")
