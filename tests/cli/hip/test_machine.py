"""`devices` and `doctor`, held to what AMD's real runtime and rocminfo make of the null GPU."""

import json
import re
import shutil
import sys
import unittest

import machine
import null_gpu
from support import WAVEPROF, Case, write

setUpModule = machine.forget_the_real_one

PRINT_ADDRESSES = """
import ctypes
hip, count, text = ctypes.CDLL("libamdhip64.so.5"), ctypes.c_int(), ctypes.create_string_buffer(40)
hip.hipGetDeviceCount(ctypes.byref(count))
for device in range(count.value):
    hip.hipDeviceGetPCIBusId(text, 40, device)
    print(text.value.decode())
"""


def listed_by_rocminfo(**how):
    gpus = []
    for agent in re.split(r"\nAgent \d+", null_gpu.run("rocminfo", **how).stdout)[1:]:
        def field(name):
            return re.search(rf"^ +{re.escape(name)}: *([^\s(]+)", agent, re.M)[1]
        if field("Device Type") == "GPU":
            location = int(field("BDFID"))
            gpus.append(dict(
                node=int(field("Node")), arch=field("Name"), unique_id=field("Uuid"),
                chip_id=hex(int(field("Chip ID"))), cus=int(field("Compute Unit")),
                shader_engines=int(field("Shader Engines")), memory_bytes=int(field("Size")) << 10,
                sclk_mhz=int(field("Max Clock Freq. (MHz)")),
                pci_address=f"0000:{location >> 8:02x}:{location >> 3 & 31:02x}.{location & 7}"))
    return gpus


def told(*words, status=0, **how):
    done = null_gpu.run(WAVEPROF, *words, "--format", "json", status=status, **how)
    return json.loads(done.stdout)


def visible(**how):
    gpus = [gpu for gpu in told("devices", **how)["gpus"] if gpu["visible_index"] is not None]
    return sorted(gpus, key=lambda gpu: gpu["visible_index"])


@unittest.skipUnless(shutil.which("rocminfo"), "needs rocminfo")
class Rocminfo(unittest.TestCase):
    def assert_agree(self, count, **how):
        theirs, ours = listed_by_rocminfo(**how), visible(**how)
        self.assertEqual([{key: gpu[key] for key in theirs[0]} for gpu in ours], theirs)
        report = told("doctor", **how)
        found = {check["name"]: check["found"] for check in report["checks"]}
        self.assertEqual((len(theirs), report["summary"]["health"]), (count, "ok"))
        self.assertRegex(found["gpus"], rf"^{count} × .*\({theirs[0]['arch']}\)")
        self.assertIn(str(how.get("runtime", null_gpu.DEBIAN).library("libhsa-runtime64.so")),
                      found["hip"])

    def test_one_and_two_gpus(self):
        self.assert_agree(1)
        self.assert_agree(2, options=["--gpus", "2"])

    def test_gpus_that_are_hidden_and_reordered(self):
        self.assert_agree(2, options=["--gpus", "3"], env=dict(ROCR_VISIBLE_DEVICES="2,0"))

    def test_gpus_that_only_the_newer_runtime_knows(self):
        for arch in "gfx942", "gfx1100":
            self.assert_agree(1, options=["--arch", arch], runtime=null_gpu.CONDA)
            self.assertEqual(listed_by_rocminfo(options=["--arch", arch]), [])
            checks = told("doctor", options=["--arch", arch], status=1)["checks"]
            self.assertEqual([check["name"] for check in checks if check["health"] != "ok"],
                             ["support"])

    def test_hips_own_numbers(self):
        for listed, count in ("2,2,0", 2), ("1,02", 1):
            how = dict(options=["--gpus", "3"], runtime=null_gpu.CONDA,
                       env=dict(HIP_VISIBLE_DEVICES=listed))
            theirs = null_gpu.run(sys.executable, "-Sc", PRINT_ADDRESSES, **how).stdout.split()
            self.assertEqual(([gpu["pci_address"] for gpu in visible(**how)], len(theirs)),
                             (theirs, count))


class Doctor(Case):
    """On a made-up machine with no ROCm in /opt."""

    def setUp(self):
        super().setUp()
        null_gpu.CONDA.require()
        self.variables = dict(machine.write(self.root / "m", None, None), LD_LIBRARY_PATH="",
                              PATH=str(self.root), HOME=str(self.root))

    def install(self, folder):
        (self.root / folder).mkdir(parents=True)
        return shutil.copy(null_gpu.CONDA.library("libhsa-runtime64.so"),
                           self.root / folder / "libhsa-runtime64.so").resolve()

    def checks(self, *words, status=0):
        report = json.loads(self.waveprof("doctor", "--format", "json", *words, status=status,
                                          **self.variables))
        self.assertEqual(report["summary"]["collector"], "hip")
        return {check["name"]: (check["health"], check["found"]) for check in report["checks"]}

    def test_a_distributions_rocm(self):
        self.assertEqual(self.checks()["hip"][0], "doubtful")
        library = self.install("m/usr/lib64")
        for words in [], ["--collector", "hip"]:
            checks = self.checks(*words)
            self.assertEqual(checks["hip"], ("ok", f"{library}, which is of ROCm 6.2 to 7.1, is "
                                                   "traced by intercepting its queues"))
            self.assertIn("rocprofv3 would add hardware counters", checks["collector"][1])
        (library.parent / "libamdhip64.so.6.3.42134-9a63ab0").touch()
        self.assertIn(", with HIP 6.3, is traced", self.checks()["hip"][1])
        self.assert_mentions(self.waveprof("doctor", **self.variables), "install rocprofiler-sdk",
                             "nothing stands in the way of tracing HIP programs")
        self.assertEqual(self.checks("--pid", 1, status=1)["attach"],
                         ("broken", "the collector is hip"))

    def test_only_a_wheel_of_pytorch(self):
        library = self.install("env/lib/python3.12/site-packages/torch/lib")
        python = write(self.root / "env/bin/python3", "#!/bin/sh\n")
        python.chmod(0o755)
        checks = self.checks(python)
        self.assertEqual({health for health, _ in checks.values()}, {"ok"})
        self.assertIn(str(library), checks["hip"][1])
