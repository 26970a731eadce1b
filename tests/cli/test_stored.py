"""What a release has stored opens in every later one. The files in stored/ must never change."""

from pathlib import Path

from support import Case

STORED = Path(__file__).resolve().parent / "stored"


class Stored(Case):
    def test_a_profile_directory_of_version_1(self):
        """Made through the stand-in for rocprofv3; the program aborted in the last pass."""
        path = STORED / "profile-1"
        self.assertEqual(self.kernels(path),
                         [("void scale<float>(float*)", 4, 36_000), ("add", 4, 4_000)])
        self.assert_mentions(self.waveprof(path), "./app --steps=4", "MI300X", "SQ_WAVES 1,024",
                             "GRBM_SPI_BUSY", "136,080", "hipLaunchKernel 16 us")
        self.assert_mentions(self.stderr, "pass_2 ended with status 134", "2 of 8 launches")

    def test_tracer_records_of_version_1(self):
        """Of `swarm slow 2 3` on PoCL: a launch to warm up, and then two frames of three steps."""
        report = self.json(STORED / "records-1.wpr")
        self.assertEqual(self.stderr, "")
        self.assertEqual([(row["name"], row["count"]) for row in report["kernels"]],
                         [("advance", 7)])
        self.assertEqual([(row["kind"], row["bytes"]) for row in report["copies"]],
                         [("device_to_host", 2 * 256 * 4)])
        calls = {row["name"]: row["count"] for row in report["calls"]}
        self.assertEqual(calls["clCreateBuffer"], 3)
