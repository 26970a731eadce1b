"""Writes the reports that kernel.test.js opens."""

from reports import report_files, report_sample  # It must come first, as it sets the path.

import traces
from support import launch, sysinfo, wide

ELEMENTWISE = ("void at::native::vectorized_elementwise_kernel<4, at::native::%s<float>, "
               "std::array<char*, 2ul> >(int, at::native::%s<float>, std::array<char*, 2ul>)")
NAMES = [*(ELEMENTWISE % (name, name) for name in ("FillFunctor", "AbsFunctor")),
         "Cijk_" + "Ailk_Bljk_" * 20, "void scale<float, 4>(float*)"]

report_sample()
report_files("registers", {"sysinfo.csv": sysinfo(), "pmc_perf.csv": wide(
    [launch("k", 10**6, Arch_VGPR=96, Accum_VGPR=40),
     launch("tied", 10**5, Arch_VGPR=256, Workgroup_Size=512, LDS_Per_Workgroup=65536),
     launch("wrapped", 10**4, Arch_VGPR=128, Accum_VGPR=352)])})
report_files("names", traces.rocprofv3_csv(traces.Run(
    [traces.Kernel(name, 99 * i, 99 * i + 90 - i, i + 1) for i, name in enumerate(NAMES)], [])))
