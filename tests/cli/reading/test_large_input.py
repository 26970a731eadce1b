"""Files of over 8 MiB are read in parts. Neither the threads nor the code path may show."""

import random

from support import SALU, Case, csv_rows, csv_text, launch, long

PART = 8 << 20
WAYS = [(1, "portable"), (2, "avx2"), (7, "avx512"), (7, "portable"), (1, "avx512")]
COUNTERS = ["SQ_INSTS_SALU", "SQ_WAVES", "GRBM_GUI_ACTIVE", "TCC_HIT_sum", "TCC_MISS_sum",
            *(f"TCC_{kind}[{ch}]" for kind in ("HIT", "MISS") for ch in range(32)),
            *(f"UNUSED_{n}" for n in range(100))]
NAMES = ["plain", '"f<a, b>(int, int)"', '"say(""x"", y)"', '"' + "long, " * 40 + 'name"']


def seeded_lines():
    """A wide table of about 10 MiB. Row n has the id n and counts n scalar instructions."""
    generator = random.Random(7)

    def count():
        number = generator.randrange(1, 10 ** generator.randint(1, 15))
        return generator.choice([f"{number}"] * 20 + [f"{number}.000000", f"{number:e}", ""])

    tails = [",".join(count() for _ in COUNTERS[1:]) for _ in range(101)]
    lines = ["Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,"
             + ",".join(COUNTERS)]
    for n in range(6500):
        start = 10**16 + n * 10**6
        lines.append(f"{n},{generator.choice(NAMES)},{256 << n % 3},{start},{start + n + 1},{n},"
                     + generator.choice(tails))
    return lines


class LargeInput(Case):
    @classmethod
    def setUpClass(cls):
        cls.lines = seeded_lines()

    def table(self, lines):
        text = "\n".join(lines) + "\n"
        self.assertGreater(len(text), PART)
        return self.directory({"pmc_perf.csv": text})

    def same_every_way(self, *command):
        outputs = [self.waveprof(*command, "--format", "csv", "--threads", threads,
                                 WAVEPROF_SIMD=simd) for threads, simd in WAYS]
        self.assertEqual([way for way, output in zip(WAYS, outputs) if output != outputs[0]], [])
        return csv_rows(outputs[0])

    def salu(self, rows):
        return [float(row["value"]) for row in rows if (row["table"], row["metric"]) == SALU]

    def test_metrics_are_the_same_bytes_every_way(self):
        path = self.table(self.lines)
        for average in "pooled", "mean":
            rows = self.same_every_way("metrics", path, "--average", average)
            self.assertEqual(self.salu(rows), [6499 / 2, 0, 6499])

    def test_kernels_are_the_same_bytes_every_way(self):
        rows = self.same_every_way("kernels", self.table(self.lines), "--by", "shape")
        self.assertEqual(len(rows), len(NAMES) * 3)
        self.assertEqual(sum(int(row["total_ns"]) for row in rows), sum(range(6501)))

    def test_threads_share_the_dispatches_of_a_long_table(self):
        """Dispatch n lasts n + 1 ns and counts n. Every third is of the kernel b."""
        count = 3 * 17_001
        path = self.directory({"pmc_perf.csv": "".join([
            "Dispatch_ID,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n",
            *(f"{n},{'aab'[n % 3]},SQ_INSTS_SALU,{n},{10**6 * n + 7},{10**6 * n + 8 + n}\n"
              for n in range(count))])})
        self.assertEqual(self.salu(self.rows("metrics", path, "--threads", 2)),
                         [(count - 1) / 2, 0, count - 1])
        self.assertEqual([(float(row["median_ns"]), int(row["min_ns"]), int(row["max_ns"]))
                          for row in self.rows("kernels", path, "--threads", 2)],
                         [(count / 2, 1, count - 1), ((count + 3) / 2, 3, count)])

    def test_long_form_is_the_same_bytes_every_way(self):
        name = "k" * 1500
        passes = [[launch(name, SQ_INSTS_SALU=n, SQ_WAVES=1, SQ_INSTS=2) for n in range(1001)],
                  [launch(name, TCC_HIT_sum=n, TCC_MISS_sum=1, TCC_REQ_sum=2) for n in range(1001)]]
        path = self.table(csv_text(long(passes[0]) + long(passes[1], 2, 10**9)).splitlines())
        self.assertEqual(self.salu(self.same_every_way("metrics", path)), [500, 0, 1000])
        self.assertEqual(self.kernels(path), [(name, 1001, 1001 * 1000)])

    def test_row_that_ends_at_the_edge_of_a_part_is_read_once(self):
        row = "f,".ljust(1023, "x")
        for shift in -1, 0, 1:
            first = "f,".ljust(1023 + shift, "x")
            path = self.table(["Kernel_Name,Remark", first] + [row] * 8200)
            self.assertEqual(self.kernels(path), [("f", 8201, "")])

    def test_line_breaks_inside_quotes_do_not_start_a_part(self):
        row = 'f,"' + "g,x\n" * 250 + '"'
        self.assertEqual(self.kernels(self.table(["Kernel_Name,Remark"] + [row] * 8500)),
                         [("f", 8500, "")])

    def test_untidy_wide_table_is_the_same_every_way(self):
        untidy = [*self.lines[:3000], "", self.lines[0], "# resumed", *self.lines[3000:]]
        path = self.directory({"pmc_perf.csv": "\r\n".join(untidy)[:-500]})
        self.assertEqual(self.salu(self.same_every_way("metrics", path)), [6498 / 2, 0, 6498])
        self.assertIn("cut short", self.stderr)

    def spoilt(self, *numbers):
        return self.table([line + ",1" if number in numbers else line
                           for number, line in enumerate(self.lines, 1)])

    def test_error_far_into_the_file_has_its_line(self):
        path = self.spoilt(6400)
        for threads, simd in WAYS[:3]:
            self.assertIn("pmc_perf.csv:6400:",
                          self.refusal("metrics", path, "--threads", threads, WAVEPROF_SIMD=simd))

    def test_first_of_two_errors_is_the_one_reported(self):
        self.assertIn("pmc_perf.csv:4000:",
                      self.refusal("metrics", self.spoilt(4000, 6400), "--threads", 7))

    def test_unknown_code_path_is_wrong_usage(self):
        self.assertIn("portable", self.refusal("list", "gpus", status=2, WAVEPROF_SIMD="mmx"))
