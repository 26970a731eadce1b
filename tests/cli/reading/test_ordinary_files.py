"""zstd in all its forms, and what is said of files that are not read."""

import bz2
import gzip
import json
import lzma
import struct

import binaries
import traces
from support import Case, write
from traces import KERNELS, RUN


def zstd_frame(data, window_log):
    """With one block that is not compressed, and no size, as from a pipe."""
    return (b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3])
            + struct.pack("<I", len(data) << 3 | 1)[:3] + data)


def skippable(size):
    return struct.pack("<III", 0x184D2A50, 4, size)


class Zstd(Case):
    def test_long_windows_and_several_frames(self):
        for writer in traces.kineto, traces.rocpd, traces.rocprofv3_json:
            ((name, content),) = writer(RUN).items()
            data = content if isinstance(content, bytes) else content.encode()
            halves = [zstd_frame(data[:99], 27), zstd_frame(data[99:], 31)]
            for packed in (zstd_frame(data, 28), zstd_frame(data, 31), b"".join(halves),
                           b"".join(skippable(len(h)) + h for h in halves) + skippable(0)):
                self.assertCountEqual(self.kernels(self.trace({name + ".zst": packed})), KERNELS)
                self.assertEqual(self.stderr, "")

    def test_a_larger_window_names_the_limit(self):
        write(self.root / "t.zst", zstd_frame(b"text", 32))
        self.assertIn("limit of 2048 MiB", self.refusal("t.zst"))

    def test_a_bundle_with_a_long_window(self):
        data = binaries.bundle_for("gfx90a", binaries.kernel("f"))
        frame = zstd_frame(data, 31)
        write(self.root / "b", b"CCOB" + struct.pack("<HHII8x", 2, 1, 24 + len(frame), len(data))
              + frame)
        self.assertEqual([k["name"] for k in self.json("inspect", "b")["kernels"]], ["f"])


def message(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


class Names(Case):
    def refused(self, content, name="file"):
        write(self.root / name, content)
        return self.refusal(name)

    def test_what_is_recognised(self):
        for content, name in [
                (message(1, b"\x08\1" + message(2, b"/device:TPU:0")) * 2, "is an XPlane"),
                (message(1, message(2, b"/host:CPU") + message(3, b"\x08\1")), "is an XPlane"),
                (message(1, b"\x40\5\x50\1") * 3, "is a Perfetto trace"),
                ('[{"frame": {"name": "ROOT"}, "metrics": {}, "children": []}]', "Hatchet"),
                (bz2.compress(b"a,b", 1), "bzip2"), (lzma.compress(b"a,b"), "xz")]:
            self.assertIn(name, self.refused(content))

    def test_what_only_resembles_a_known_format_gets_no_name(self):
        for content in [
                message(1, b"\x08\1\x10\2") * 9,  # a profile of pprof
                message(1, message(1, b"node\0") + message(2, b"Const")) * 9,  # a graph
                b"\n\5\0\0\0\0\0" * 9, b"x" * 257 + b"ustard" + b"x" * 9, b"BZh9 is a name",
                '{"sample": "water", "ph": 7}',
                traces.sqlite({"compute_nodes": ("id", [])}), traces.sqlite({"HIPPOS": ("id", [])}),
                traces.sqlite({"KERNELS": ("id", [(1,)])})]:
            with self.subTest(content=content[:30]):
                self.assertIn("file is not a profile that waveprof knows", self.refused(content))

    def test_a_trace_of_kernels_alone_is_not_said_to_be_of_pytorch(self):
        events = [dict(ph="X", cat="kernel", name="k", pid=0, tid="Stream: 7", ts=1, dur=2)]
        self.assertIn("(Chrome trace)", self.waveprof(
            self.trace({"t.json": json.dumps({"traceEvents": events})})))

    def test_an_ending_is_no_proof(self):
        self.assertIn("is not a profile that waveprof knows", self.refused("text", "a.pftrace"))
        self.assertIn("is empty", self.refused("", "a.nsys-rep"))

    def test_a_packed_file_without_text_is_called_empty(self):
        self.assertIn("t.json.gz is empty", self.refused(gzip.compress(b""), "t.json.gz"))

    def test_a_start_beyond_the_search_names_the_limit(self):
        table = "Kernel_Name,Start_Timestamp,End_Timestamp\nk,1,2\n"
        self.assertIn("limit of 1000 lines", self.refused("log\n" * 1200 + table))
        self.assertIn("1 MiB", self.refused("x" * 2**21 + "\n" + table))
        self.assertIn("limit of 1 MiB", self.refused(
            json.dumps({"about": "x" * 2**21, "traceEvents": traces.kineto_events(RUN)}), "t.json"))
        self.assertIn("limit of 1000 lines",
                      self.refusal(self.directory({"pmc_perf.csv": "log\n" * 1200 + table})))
