"""A binary's resources in place of the profiler's: by --binary, and as `profile` stores them."""

import json

from binaries import bundle, bundle_for, code_object, elf, kernel, program
from collecting import APP, Collecting
from support import Case, launch, write

RESOURCES = "vgprs", "agprs", "sgprs", "lds_bytes", "scratch_bytes", "vgpr_spills"
BARE_TRACE = "Index,KernelName,grd,wgr,BeginNs,EndNs\n0,f,1048576,256,1000,900000\n"


def busy(name="f", **columns):
    return launch(name, 1_000_000, 104 * 8 * 256 * 10, **columns)


class Given(Case):
    def binary(self, *kernels, targets="gfx90a"):
        self.made += 1
        return "--binary", write(self.root / f"b{self.made}", bundle_for(targets, *kernels)).name

    def row(self, *arguments):
        report = self.json("kernels", *arguments)
        self.topics = [note["topic"] for note in report["notes"] if "binary" in note["topic"]]
        return report["kernels"][0]

    def test_rounded_resources_become_exact(self):
        path = self.workload(
            busy("void k<a<int>>(float*)", Arch_VGPR=44, Accum_VGPR=4, SGPR=32,
                 LDS_Per_Workgroup=1024), launch("other"), launch("__amd_rocclr_copyBuffer"))
        exact = self.binary(kernel("_Z1kI1aIiEEvPf", registers=41, sgprs=19, lds=1000))
        row = self.row(path, *exact)
        self.assertEqual([row[key] for key in RESOURCES], [41, 0, 19, 1000, 0, 0])
        self.assertIn("1 of 2 kernels", self.stderr)
        self.assertEqual(self.metrics(path, "-k", 0, *exact).value("7.1", "VGPRs"), 41)
        self.assertIn(" ".join(exact), self.waveprof(path, *exact))

    def test_dynamic_lds_stays(self):
        for recorded, expected in (512, 100), (300, 300), (4096, 4096):
            row = self.row(self.workload(busy(LDS_Per_Workgroup=recorded)),
                           *self.binary(kernel(lds=100)))
            self.assertEqual(row["lds_bytes"], expected)

    def test_a_misreport_and_its_caveat_go_for_that_kernel_only(self):
        path = self.workload(busy(Arch_VGPR=84), launch("g", Arch_VGPR=84), arch="gfx950")
        exact = self.binary(kernel(registers=168, agprs=40, bound=256), targets="gfx942 gfx950")
        self.assertEqual(
            [(row["vgprs"], row["agprs"], row["waves_per_simd"], "vgprs" in row.get("notes", {}))
             for row in self.json("kernels", path, *exact)["kernels"]],
            [(128, 40, 3, False), (84, 0, 3, True)])

    def test_a_count_that_wrapped_at_128_fits_its_binary(self):
        path = self.trace({"r.csv": "Index,KernelName,grd,wgr,arch_vgpr\n0,f,1024,256,72\n"})
        row = self.row(path, *self.binary(kernel(registers=198, bound=256)))
        self.assertEqual((row["vgprs"], self.topics), (198, ["binary"]))

    def test_the_rules_use_real_spills_and_bounds(self):
        path = self.workload(busy(Arch_VGPR=128, Scratch_Per_Workitem=40))
        for resources, expected in ((dict(spills=9), "launch.no-bounds"),
                                    (dict(spills=9, bound=256), "launch.scratch"), ({}, None)):
            exact = self.binary(kernel(registers=128, scratch=40, **resources))
            found = {row["rule"]: row["evidence"] for row in self.json(path, *exact)["findings"]}
            self.assertEqual("launch.no-bounds" in found, expected == "launch.no-bounds")
            self.assertTrue("spills 9 VGPRs" in found[expected] if expected else not found, found)

    def test_a_trace_without_registers_gets_occupancy(self):
        path = self.trace({"r.csv": BARE_TRACE})
        wide = kernel(registers=100)
        self.assertIsNone(self.row(path)["waves_per_simd"])
        self.assertEqual(self.row(path, *self.binary(wide, targets="gfx906"))["waves_per_simd"], 2)
        both = self.binary(wide, targets="gfx906 gfx90a")
        self.assertIsNone(self.row(path, *both)["waves_per_simd"])
        self.assertIn("--gpu", self.stderr)
        self.assertEqual(self.row(path, *both, "--gpu", "MI210")["waves_per_simd"], 4)

    def test_what_does_not_fit_is_said_and_not_used(self):
        path = self.workload(busy(Arch_VGPR=64))
        fitting = dict(registers=60)
        for options, topic in (
                (self.binary(kernel(registers=40)), "contradicts"),
                (self.binary(kernel(**fitting, scratch=16)), "contradicts"),
                (self.binary(kernel(**fitting, lds=16)), "contradicts"),
                (self.binary(kernel(**fitting, bound=64)), "contradicts"),
                (self.binary(kernel("g")), "unmatched"),
                (self.binary(kernel(**fitting), targets="gfx942"), "unmatched"),
                (("--binary", write(self.root / "host", elf([]))), "unmatched"),
                (self.binary(kernel(**fitting)) + self.binary(kernel(registers=61)), "ambiguous")):
            self.assertEqual((self.row(path, *options)["vgprs"], self.topics),
                             (64, ["binary-" + topic]))
        self.assertIn("No such file", self.refusal("kernels", path, "--binary", "none"))

    def test_of_several_candidates_the_one_that_fits(self):
        path = self.workload(busy("k", Arch_VGPR=64))
        cut = self.binary(kernel("_ZN2ns1kIiEEvv"), kernel("_ZN2ns1kIfEEvv", registers=60))
        modes = write(self.root / "modes", bundle({
            target: code_object(target, kernel("k", registers=registers))
            for target, registers in (("gfx90a:xnack+", 62), ("gfx90a:xnack-", 60))}))
        for options in cut, ("--binary", modes):
            self.assertEqual((self.row(path, *options)["vgprs"], self.topics), (60, ["binary"]))

    def test_each_profile_may_have_its_own(self):
        sides = [word for registers in (5, 7) for word in (
            "-p", self.workload(busy()), *self.binary(kernel(registers=registers)))]
        values = [row["value"] for row in self.rows("metrics", *sides, "-b", "7.1")
                  if row["metric"] == "VGPRs"]
        self.assertLessEqual({"5", "7"}, set(values))


class Stored(Collecting):
    def setUp(self):
        super().setUp()
        self.with_gpus()
        self.program([{"launch": "scale", "ns": 100_000, "vgpr": 48}])
        self.stored = self.root / "workloads/p/kernel_resources.json"

    def build(self, registers):
        path = write(self.root / "app", program(bundle_for(
            "gfx90a gfx942", kernel("scale", registers=registers), kernel("unused"))))
        path.chmod(0o755)

    def collect(self, *options):
        self.profile("--set", "trace", *options, command=(APP, "scenario.json", "./app"))

    def vgprs(self, *options):
        return self.json("kernels", "workloads/p", *options)["kernels"][0]["vgprs"]

    def test_the_resources_outlast_a_rebuild(self):
        self.build(41)
        self.collect()
        self.assertEqual([(row["symbol"], row["arch"])
                          for row in json.loads(self.stored.read_text())["kernels"]],
                         [("scale", "gfx942")])
        self.build(43)
        self.assertEqual((self.vgprs(), self.vgprs("--binary", "app")), (41, 41))
        self.assertIn("another build", self.stderr)
        self.collect("--overwrite")
        self.assertEqual(self.vgprs(), 43)

    def test_nothing_is_stored_without_code_or_against_the_trace(self):
        self.profile("--set", "trace")
        self.assertFalse(self.stored.exists())
        self.build(100)
        self.collect()
        self.assertIn("do not agree", self.stderr)
        self.assertFalse(self.stored.exists())

    def test_a_damaged_or_newer_file_is_a_note(self):
        self.build(41)
        self.collect()
        text = self.stored.read_text()
        for changed in (text[:-20], text.replace('"version": 2', '"version": 3'),
                        text.replace('"wave_size": 64', '"wave_size": 0')):
            self.stored.write_text(changed)
            self.assertEqual(self.vgprs(), 48)
            self.assertIn("was left out", self.stderr)
