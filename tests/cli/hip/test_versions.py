"""How the tracer treats releases of ROCm that cannot be run here, by the shapes of their tables."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import null_gpu
import records
from preloading import tracing
from support import WAVEPROF

RUNTIME = [sys.executable, "-S", Path(__file__).with_name("made_up_tables.py")]
QUEUE_CREATE = 7
# The major versions of the root and of AMD's table, and the latter's step and slots.
ROCM_5_2, ROCM_5_7, ROCM_6_1 = "1 1 0 48", "1 1 0 55", "3 2 1 68"
ROCM_6_2, ROCM_6_4, ROCM_7_0, ROCM_7_2 = "3 2 3 70", "3 2 5 72", "3 2 7 74", "3 2 8 76"
ROCM_10, NEWER = "3 2 0x10 87", "3 2 0x15 99"


def hip():
    source = "void *callback; void hipRegisterTracerCallback(void *given) { callback = given; }"
    for name in "hipStreamDestroy", "hipGraphExecDestroy", "hipDeviceReset":
        source += f"int {name}(void) {{ return 0; }}"

    def build(folder):
        (folder / "hip.c").write_text(source)
        null_gpu.build("cc", "-shared", "-fPIC", folder / "hip.c", "-o", folder / "libamdhip64.so")

    return null_gpu.cached("callback-only", [source], build) / "libamdhip64.so"


class Versions(null_gpu.Case):
    def play(self, version, **variables):
        with tempfile.TemporaryDirectory() as directory:
            told = json.loads(subprocess.check_output(
                [*RUNTIME, *version.split(), hip()], timeout=60,
                env={**os.environ, **tracing(directory), **variables}))
            [trace] = records.read_directory(directory)
        return trace, told

    def load(self, version, forced=""):
        trace, changed = self.play(version, WAVEPROF_HIP_METHOD=forced)
        method = trace.runtime["method"]
        self.assertEqual(QUEUE_CREATE in changed["core"], method == "intercept")
        self.assertEqual(changed == dict(core=[], amd=[]), method == "none")
        self.assertEqual(trace.losses, {"unsupported": 1} if method == "none" else {})
        return trace, changed

    def assert_methods(self, expected, forced=""):
        self.assertEqual({version: self.load(version, forced)[0].runtime["method"]
                          for version in expected}, expected)

    def test_only_releases_before_the_overflow_are_intercepted(self):
        self.assert_methods({
            **dict.fromkeys([ROCM_5_2, ROCM_5_7, ROCM_6_1, ROCM_6_2, ROCM_6_4, ROCM_7_0],
                            "intercept"),
            ROCM_7_2: "callback", "3 2 0xf 86": "callback",
            ROCM_10: "records", "3 2 0x14 95": "records"})

    def test_an_unknown_layout_is_left_alone(self):
        self.assert_methods(dict.fromkeys(
            ["1 1 0 44", NEWER, "3 3 0 99", "4 2 7 74", "3 2 8 74"], "none"))

    def test_a_method_is_forced_only_where_it_can_work(self):
        self.assert_methods({ROCM_7_2: "intercept", ROCM_10: "none", NEWER: "none"}, "intercept")
        self.assert_methods({ROCM_6_1: "none", ROCM_6_2: "callback"}, "callback")
        self.assert_methods({NEWER: "records", "3 3 0 99": "none"}, "records")
        self.assertEqual(self.load(ROCM_6_2, "fastest")[0].runtime["refusal"],
                         "WAVEPROF_HIP_METHOD is not intercept, callback or records")

    def test_copies_are_wrapped_where_5_6_moved_their_slots(self):
        for version, slots in (ROCM_5_2, {15, 38}), (ROCM_5_7, {15, 16, 40}):
            self.assertEqual(set(self.load(version)[1]["amd"]) & {15, 16, 38, 40}, slots)

    def test_the_promise_of_a_record_is_not_read_as_one(self):
        [kernel] = self.load(ROCM_10)[0].kernels
        self.assertEqual(kernel.name, "scale")
        self.assertAlmostEqual(kernel.end_ns - kernel.start_ns, 7000, delta=1000)

    def test_no_stream_is_freed_before_hips_handler_has_reported_its_work(self):
        """Else that handler reads freed memory, and ROCm 7.2.4 crashes."""
        for version in ROCM_7_0, ROCM_7_2:
            self.assertEqual(self.play(version, HSA_HANDLER_IS_LATE="1")[1],
                             ["handler", "free"] * 4)

    def test_profile_names_the_cause_of_a_refusal_and_rocprofv3(self):
        for version, cause in ((NEWER, "its table of functions is newer than any"),
                               (ROCM_7_2, "there the tracer needs HIP")):
            with self.subTest(version), tempfile.TemporaryDirectory() as directory:
                done = self.run_on_gpu(WAVEPROF, "profile", "--collector", "hip", "--", *RUNTIME,
                                       *version.split(), cwd=directory, status=None,
                                       env={"HSA_LOADS_CODE": 1})
                self.assertNotEqual(done.returncode, 0)
                self.assertRegex(" ".join(done.stderr.split()), f"because {cause}.*rocprofv3")
