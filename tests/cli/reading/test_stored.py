"""What a release has stored opens in every later one. The files in stored/ must never change."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from support import Case

STORED = Path(__file__).resolve().parents[1] / "stored"


class Stored(Case):
    def test_a_profile_directory_of_version_1(self):
        """Made through the stand-in for rocprofv3; the program aborted in the last pass."""
        path = STORED / "profile-1"
        self.assertEqual(self.kernels(path),
                         [("void scale<float>(float*)", 4, 36_000), ("add", 4, 4_000)])
        self.assert_mentions(self.waveprof(path), "./app --steps=4", "MI300X", "SQ_WAVES 1,024",
                             "GRBM_SPI_BUSY", "136,080", "hipLaunchKernel 16 us")
        self.assert_mentions(self.stderr, "pass_2 ended with status 134", "2 of 8 launches")

    def test_a_profile_directory_of_version_2(self):
        """Made through the stand-ins for torchrun and rocprofv3, with a token among its words."""
        path = STORED / "profile-2"
        rows = self.json("query", path, "SELECT rank, duration_ns FROM dispatches ORDER BY 1")
        self.assertEqual([tuple(row.values()) for row in rows["rows"]], [(2, 3000), (3, 4000)])
        self.assertEqual(self.json(path)["profile"]["command"],
                         "./torchrun --nnodes=2 --node-rank=1 --nproc-per-node=2 ./app "
                         "scenario.json --token '***'")

    def test_a_profile_directory_with_a_thread_trace(self):
        """Made through the stand-in. Its new kind of run left the version at 2."""
        path = STORED / "profile-2-thread-trace"
        self.assertEqual(self.kernels(path), [("scale(float*)", 2, 18_000)])
        (traced,) = self.json("hotspots", path)["kernels"]
        self.assertEqual((traced["kernel"], traced["dispatch_ids"], traced["stall_cycles"]),
                         ("scale(float*)", [2], 8 * 800))

    def test_kernel_resources_of_each_version(self):
        for version in 1, 2:
            path = shutil.copytree(STORED / "profile-1", self.root / str(version))
            shutil.copy(STORED / f"kernel-resources-{version}.json", path / "kernel_resources.json")
            self.assertEqual([row["launch_bound"] for row in self.json("kernels", path)["kernels"]],
                             [512, None])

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

    def test_hip_records_of_version_2(self):
        """Of two launches and three replays of modules.cl, on the null GPU with ROCm 6.3.3."""
        report = self.json(STORED / "records-2")
        self.assertEqual(self.stderr, "")
        self.assertEqual([[row[key] for key in ("name", "count", "total_ns", "grid_max", "vgprs",
                                                "lds_bytes_max")] for row in report["kernels"]],
                         [["work", 5, 500_000, 512_000, 20, 1280]])
        self.assertEqual([(row["kind"], row["bytes"]) for row in report["copies"]],
                         [("host_to_device", 4096), ("device_to_host", 1024)])
        self.assertEqual([(row["name"], row["kernels"]) for row in report["ranges"]],
                         [("direct", 2)])
        self.assertEqual([report["activity"][key] for key in
                          ("graph_kernels", "captured_launches", "allocated_bytes")],
                         [3, 1, 4 << 20])

    def assert_is_the_exported_run(self, path):
        self.assertEqual(self.kernels(path), [("scale(float*)", 2, 150_000), ("add", 1, 30_000)])
        self.assertEqual(self.times("ranges", path), {"step": 180_000})
        self.assert_mentions(self.waveprof(path), "MI300X", "hipLaunchKernel")
        rows = self.json("query", path, "SELECT start_ns, grid_y FROM dispatches")["rows"]
        self.assertEqual(rows[0], {"start_ns": 13_000_000_000_051_000, "grid_y": 2})

    def test_an_sqlite_export_of_version_1(self):
        with contextlib.closing(sqlite3.connect(self.root / "export.db")) as database:
            database.executescript((STORED / "export-1.sql").read_text())
        self.assert_is_the_exported_run("export.db")
        self.assertEqual(self.metrics("export.db", "-b", "17.1").value("17.1", "Hit Rate"), 75)

    def test_a_chrome_export_of_version_1(self):
        self.assert_is_the_exported_run(STORED / "export-1.json")
