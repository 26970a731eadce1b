"""The roofline of GPUs that count no FLOPs. A made-up kernel lasts 1 ms."""

import re

from corpus import CORPUS, needs_corpus
from counted import kernel
from support import Case, only, unwrapped, wide
from test_radeon import GPUS, counts

MI100 = dict(arch="gfx908", cu_per_gpu=120, max_sclk=1502)
TRAFFIC = dict(FETCH_SIZE=75_000, WRITE_SIZE=25_000)  # 102.4 GB/s


class Instructions(Case):
    def plot(self, path, *options):
        report = self.json("roofline", path, *options)
        self.roofs = {row["name"]: (round(row["value"], 2), row["origin"])
                      for row in report["roofs"]}
        return report["kernels"][0]

    def radeon(self, gpu, launch, roofs=None):
        files = {"pmc_perf.csv": wide([launch]), **({"roofline.csv": roofs} if roofs else {})}
        return self.directory(files, arch="gfx1100", gpu_arch=gpu, **GPUS[gpu])

    def planned(self, gpu, launch, *options):
        plan = self.waveprof("profile", "--plan", "--arch", gpu, "--format", "csv", *options)
        return only([launch], *re.findall(r"\b[A-Z\d]+_\w+", plan))[0]

    def test_what_profile_collects_gives_a_point_at_each_level(self):
        for gpu, facts in GPUS.items():
            for options in (), ("--roof-only",):
                with self.subTest(gpu=gpu, options=options):
                    launch = self.planned(gpu, counts(gpu, valu=0.5, lds=0.1), *options)
                    row = self.plot(self.radeon(gpu, launch))
                    lanes = 0.5 * 64 * facts["cu_per_gpu"] * 2e6
                    self.assert_close(row["gops"], lanes / 1e6)
                    self.assert_close(row["roof_percent"], 50 * 2000 / facts["max_sclk"])
                    self.assert_close(row["hbm_intensity"], lanes / 128_000)
                    self.assert_close(row["l2_intensity"], lanes / (128 * 400_000))
                    self.assert_close(row["lds_intensity"], 5)
                    self.assertEqual(row["l1_gbs"], None if gpu == "gfx1100" else 25.6)
                    self.assertEqual(
                        [row[key] for key in ("roof", "type", "gflops", "giops", "basis")],
                        ["VALU", "instructions", None, None,
                         "lanes of vector instructions, not FLOPs"])

    def test_slow_instructions_count_by_their_cycles_where_those_are_counted(self):
        for gpu, kind, busy in ("gfx1151", "cycles", 90), ("gfx1100", "instructions", 9):
            row = self.plot(self.radeon(gpu, counts(gpu, valu=0.9, cycles_each=10)))
            self.assertEqual(row["type"], kind)
            self.assert_close(row["roof_percent"], busy * 2000 / GPUS[gpu]["max_sclk"])

    def test_no_format_passes_lanes_off_as_flops(self):
        path = self.radeon("gfx1201", counts("gfx1201"))
        for form in "text", "md", "svg":
            text = unwrapped(self.waveprof("roofline", path, "--format", form, "-R", "FP32"))
            self.assertIn("lane-op", text)
            self.assertIn("counts no FLOPs", text)
            self.assertNotIn("FLOP/", text)

    def test_people_read_the_names_of_the_parts_that_a_radeon_has(self):
        path = self.radeon("gfx1201", counts("gfx1201"))
        for form in "text", "md", "svg":
            text = self.waveprof("roofline", path, "--format", form, "-m", "DRAM", "GL0")
            self.assertEqual(set(re.findall("HBM|vL1D|DRAM|GL0", text)), {"DRAM", "GL0"})
        self.plot(path)
        self.assertLessEqual({"HBM", "vL1D"}, set(self.roofs))

    def test_measured_roofs(self):
        launch = counts("gfx1151")
        self.plot(self.radeon("gfx1151", launch, "device,L0Bw,L1Bw,FP32Flops\n0,9000,4000,14000\n"))
        self.assertEqual(self.roofs["vL1D"], (9000, "measured"))
        self.assertEqual(self.roofs["VALU"], (7000, "measured"))
        self.assertEqual(self.roofs["L2"][1], "assumed")
        # Only dual issue reaches this, and it may count as one instruction.
        self.plot(self.radeon("gfx1151", launch, "device,FP32Flops\n0,26000\n"))
        self.assertEqual(self.roofs["VALU"], (64 * 40 * 2.9, "data sheet"))

    def test_a_point_above_its_roof_is_marked(self):
        path = self.radeon("gfx1151", counts("gfx1151", valu=0.9), "device,FP32Flops\n0,8000\n")
        self.assertIn("above its roof", self.plot(path)["note"])
        self.assertIn("0!", self.waveprof("roofline", path))

    def test_the_issue_rates_are_the_published_ones(self):
        launch = kernel(SQ_INSTS_VALU=8_000_000, **TRAFFIC)
        mi60 = dict(arch="gfx906", cu_per_gpu=64, max_sclk=1800)
        for gpu, gips in (MI100, 180.24), (mi60, 115.2):
            row = self.plot(self.workload(launch, **gpu))
            self.assertEqual(self.roofs["VALU"], (round(64 * gips, 2), "data sheet"))
            self.assert_close(row["hbm_intensity"], 5)
        self.assertNotIn("not collected", self.stderr)

    def test_the_derived_counts_of_rocprof_will_do(self):
        path = self.workload(kernel(grid=1_024_000, VALUInsts=500, **TRAFFIC), **MI100)
        self.assert_close(self.plot(path)["hbm_intensity"], 5)

    def test_the_matrix_cores_of_gfx908_get_a_range(self):
        def note(matrix):
            launch = kernel(SQ_INSTS_VALU=18_024_000, SQ_INSTS_MFMA=matrix, **TRAFFIC)
            return self.plot(self.workload(launch, **MI100))["note"]
        self.assertIn("matrix cores 10 to 80 % busy", note(9_012_000))
        self.assertNotIn("matrix", note(0))

    def test_gpus_that_count_flops_have_no_such_roof(self):
        self.plot(self.workload(kernel(SQ_INSTS_VALU=1000, **TRAFFIC)))
        self.assertNotIn("VALU", self.roofs)

    @needs_corpus
    def test_real_copies(self):
        """Each lane reads and writes a double, with 10 vector instructions or 8."""
        row = self.plot(CORPUS / "workload/vcopy-mi100")
        self.assertAlmostEqual(row["l2_intensity"], 10 / 16, 3)
        row = self.plot(CORPUS / "workload/vcopy-gfx1151")
        self.assertAlmostEqual(row["l2_intensity"], 8 / 16, 1)
        self.assertIsNone(row["l1_intensity"])
        self.assertIn("left out as doubtful", row["note"])
        self.assertIsNone(self.plot(CORPUS / "rocprofv3/rdna4-default-power")["gops"])
        self.assertRegex(self.stderr, r"such as \w+/r_counter_collection.csv and \w+/r_counter")
