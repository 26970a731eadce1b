"""Occupancy against worked cases, and against the compiler's own remarks."""

import re
import shutil
import subprocess
import unittest

from support import Case, launch

CLANG = next(filter(shutil.which, ("clang-22", "clang-19")), None)


class Calculator(Case):
    def occupancy(self, gpu, **resources):
        options = [f"--{key.replace('_', '-')}={value}" for key, value in resources.items()]
        (row,) = self.json("occupancy", gpu, *options)["occupancy"]
        return row

    def test_worked_cases(self):
        for gpu, resources, expected in (
                ("gfx942", dict(vgprs=128, agprs=40), (12, 32, "VGPR")),
                ("MI300X", dict(workgroup=320), (30, 32, "slots")),
                ("gfx942", dict(lds=13_000), (16, 32, "LDS")),
                ("gfx950", dict(lds=32_768), (16, 32, "LDS")),
                ("gfx906", dict(workgroup=128), (32, 40, "barriers")),
                ("gfx906", dict(sgprs=102), (28, 40, "SGPR")),
                ("gfx908", dict(vgprs=64, agprs=64), (16, 40, "VGPR")),
                ("gfx90a", dict(vgprs=128, lds=16_384), (16, 32, "VGPR LDS")),
                ("gfx1100", dict(vgprs=97), (48, 64, "VGPR")),
                ("gfx1102", dict(vgprs=97), (32, 64, "VGPR"))):
            row = self.occupancy(gpu, **resources)
            self.assertEqual((row["waves_per_unit"], row["slots_per_unit"], row["limiter"]),
                             expected, (gpu, resources))

    def test_the_next_step_is_the_largest_demand_that_gains(self):
        self.assert_mentions(self.waveprof("occupancy", "MI300X", "--vgprs", 105),
                             "9 fewer registers (96) give 5 waves instead of 4")
        for gpu in "gfx906", "gfx950", "gfx1100":
            for option, key, size in ("vgprs", "next_registers", 200), ("lds", "next_lds_bytes",
                                                                        50_000):
                now = self.occupancy(gpu, **{option: size})
                at, above = (self.occupancy(gpu, **{option: now[key] + n}) for n in (0, 1))
                self.assertEqual(at["waves_per_simd"], now["next_waves_per_simd"])
                self.assertGreater(at["waves_per_simd"], now["waves_per_simd"])
                self.assertEqual(above["waves_per_simd"], now["waves_per_simd"])

    def test_what_cannot_be_launched_is_refused(self):
        for options, cause in ((["gfx942", "--workgroup", 1024, "--vgprs", 200], "it can have 128"),
                               (["gfx942", "--lds", 70_000], "65536"),
                               (["gfx942", "--wave-size", 32], "64 lanes"),
                               (["gfx1100", "--agprs", 4], "no AGPRs"),
                               (["MI300Z"], "MI300X"), ([], "which GPU")):
            self.assertIn(cause, self.refusal("occupancy", *options, status=2))

    @unittest.skipUnless(CLANG, "needs clang 19 or 22")
    def test_the_compiler_agrees_over_a_sweep_of_registers(self):
        counts = sorted({*range(24, 257, 12), 25, 65, 97, 121, 129, 169, 253})
        source = "".join(
            "__attribute__((reqd_work_group_size(64, 1, 1))) "
            f'kernel void k{n}(void) {{ __asm__ volatile("" ::: "v{n - 1}"); }}\n' for n in counts)
        targets = [(name, 64) for name in ("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942")]
        targets += [("gfx950", 64), ("gfx1153", 32)] if CLANG == "clang-22" else []
        targets += [(f"gfx{number}", size) for size in (32, 64)
                    for number in (1030, 1035, 1100, 1102, 1150, 1151, 1152, 1201)]
        for target, size in targets:
            remarks = subprocess.run(
                [CLANG, "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O1", "-S",
                 "-mwavefrontsize64" if size == 64 else "-mno-wavefrontsize64", "-o", "-",
                 "-Rpass-analysis=kernel-resource-usage", "-x", "cl", "-"],
                input=source, text=True, capture_output=True, check=True).stderr
            found = re.findall(r"Name: k\d+ .*? VGPRs: (\d+).*?waves/SIMD\]: (\d+)", remarks, re.S)
            self.assertEqual([int(vgprs) for vgprs, _ in found], counts)
            for vgprs, waves in found:
                row = self.occupancy(target, vgprs=vgprs, wave_size=size, workgroup=size)
                self.assertEqual(row["waves_per_simd"], int(waves), (target, size, vgprs))


class InKernels(Case):
    def row(self, arch, *options, system={}, **columns):
        path = self.workload(launch(**columns), arch=arch, **system)
        (row,) = self.json("kernels", path, *options)["kernels"]
        return row

    def test_limiter_and_next_step(self):
        row = self.row("gfx942", Arch_VGPR=128, Accum_VGPR=40)
        self.assertEqual([row[key] for key in ("occupancy_percent", "limiter", "next_registers",
                                               "next_waves_per_simd")], [37.5, "VGPR", 128, 4])

    def test_gfx908_repeats_its_vgprs_as_agprs(self):
        self.assertEqual(self.row("gfx908", Arch_VGPR=64, Accum_VGPR=64)["waves_per_simd"], 4)

    def test_vgprs_beyond_128_are_recorded_as_agprs(self):
        for arch, vgprs, agprs, expected in (("gfx942", 128, 352, (1, True)),
                                             ("gfx90a", 124, 132, (2, True)),
                                             ("gfx90a", 128, 120, (2, False)),
                                             ("gfx908", 128, 128, (2, False)),
                                             ("gfx942", 128, 392, (None, True))):
            row = self.row(arch, Arch_VGPR=vgprs, Accum_VGPR=agprs)
            self.assertEqual((row["waves_per_simd"], "vgprs" in row.get("notes", {})), expected)

    def test_gfx950_may_report_half(self):
        for version, vgprs, agprs, expected in (("7.0.1", 64, 0, (50, 50)),
                                                ("9.0", 60, 0, (50, 50)),
                                                ("9.0", 64, 0, (50, 100)),
                                                ("7.0", 56, 8, (100, 100))):
            row = self.row("gfx950", system=dict(rocm_version=version), Arch_VGPR=vgprs,
                           Accum_VGPR=agprs)
            self.assertEqual((row["occupancy_percent"], row["occupancy_percent_max"]), expected)
            self.assertEqual("half" in row.get("notes", {}).get("vgprs", ""), agprs == 0)

    def test_the_oldest_column_counts_in_fours(self):
        path = self.directory({"pmc_perf.csv": "Index,KernelName,grd,wgr,vgpr\n0,f,1024,256,64\n"})
        self.assertEqual(self.json("kernels", path)["kernels"][0]["waves_per_simd"], 4)

    def test_an_unnamed_gpu_is_assumed_until_it_is_named(self):
        text = "Index,KernelName,grd,wgr,arch_vgpr,sgpr\n0,f,1024,256,104,128\n"
        path = self.trace({"r.csv": text})
        self.assert_mentions(self.waveprof("kernels", path), "assumes gfx1100")
        self.assertEqual([self.json("kernels", path, *options)["kernels"][0]["waves_per_simd"]
                          for options in ([], ["--gpu", "RX 7600"], ["--gpu", "gfx90a"])],
                         [12, 8, 4])
