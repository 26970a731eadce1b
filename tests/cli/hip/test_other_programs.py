"""AMD's libraries and hipRTC under a plain `waveprof profile`, held to the null GPU's log."""

import ctypes.util
import json
import subprocess
import sys
import unittest
from collections import Counter

import null_gpu
import support
from compiled_late import LAUNCHES, SOURCE
from libraries import GENERATORS, PRODUCTS
from support import WAVEPROF

KINDS = {"HtoD": "to_device", "DtoH": "to_host", "DtoD": "on_device", "fill": "fill"}


def demangled(names):
    return subprocess.run(["c++filt"], input="\n".join(names), text=True, capture_output=True,
                          check=True).stdout.splitlines()


class Programs(support.Case):
    maxDiff = None

    def profile(self, script, *arguments, **how):
        done = null_gpu.run(WAVEPROF, "profile", "-p", "p", "--", sys.executable, "-BES",
                            null_gpu.SOURCES / script, *arguments, cwd=self.root, **how)
        self.assertNotRegex(done.stderr, "note:|warning:")
        self.assert_kernels_as_logged(done.log.kernels)
        return done

    def query(self, sql):
        return [tuple(int(cell) if cell.isdigit() else cell for cell in row.values())
                for row in self.rows("query", "p", sql)]

    def assert_kernels_as_logged(self, logged):
        self.assertEqual(
            self.query("SELECT name, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, "
                       "workgroup_z, lds_bytes, scratch_bytes FROM dispatches ORDER BY start_ns"),
            [(name, *kernel.grid, *kernel.workgroup, kernel.lds, kernel.scratch)
             for name, kernel in zip(demangled(each.name for each in logged), logged)])
        self.assertEqual(self.query("SELECT count(*) FROM dispatches "
                                    "WHERE call IS NULL OR vgprs IS NULL"), [(0,)])

    def assert_copies_as_logged(self, log):
        """HSA's own kernels upload code, and the log cannot see what the CPU copies."""
        logged = Counter((KINDS[copy.direction], copy.bytes) for copy in log.copies
                         if copy.engine != "hsa")
        recorded = Counter(self.query("SELECT kind, bytes FROM copies"))
        self.assertGreater(len(logged), 1)
        self.assertEqual(logged - recorded, Counter())
        self.assertEqual([size for _, size in recorded - logged if size > 4096], [])

    def count(self, part):
        return sum(count for name, count, _ in self.kernels("p") if part in name)

    @unittest.skipUnless(ctypes.util.find_library("rocrand"), "needs rocRAND")
    def test_rocrand(self):
        self.assert_copies_as_logged(self.profile("libraries.py", "rocrand").log)
        self.assertEqual(self.count("generate_kernel"), 4 * len(GENERATORS))

    @unittest.skipUnless(ctypes.util.find_library("rocsparse"), "needs rocSPARSE")
    def test_rocsparse(self):
        self.assert_copies_as_logged(self.profile("libraries.py", "rocsparse").log)
        self.assertEqual([self.count("csrmvn_general"), self.count("csrmvn_adaptive"),
                          self.count("csrmmnn"), self.count("csr2csc")], [1, PRODUCTS, 1, 1])

    def check_hiprtc(self, target):
        """Kernels of 10 ms outweigh the gaps that a busy machine adds."""
        done = self.profile("compiled_late.py", null_gpu.CONDA.prefix / "lib", target,
                            runtime=null_gpu.CONDA, options=["--arch", target], times={"": "10ms"})
        told = json.loads(done.stdout.splitlines()[0])
        self.assertEqual(
            {row["name"]: [int(row[key]) for key in ("count", "vgprs", "scratch_bytes")]
             for row in self.rows("kernels", "p")},
            {name: [launches, *told[name]] for name, (launches, _) in LAUNCHES.items()})
        lines = SOURCE.decode().split("\n")
        self.assertEqual(
            {(finding["rule"], finding["kernel"], lines[finding["line"] - 1].strip())
             for finding in self.json("p")["findings"] if finding["line"]},
            {("exec.fp64", "relax", "x += 0.1 * (1 - x);"),
             ("launch.scratch", "histogram", "bins[keys[k * 4096 + i] & 127]++;")})

    def test_hiprtc_on_gfx90a(self):
        self.check_hiprtc("gfx90a")

    def test_hiprtc_on_gfx942(self):
        self.check_hiprtc("gfx942")

    def test_hiprtc_on_gfx1100(self):
        self.check_hiprtc("gfx1100")
