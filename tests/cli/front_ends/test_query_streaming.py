"""`query` writes csv and json row by row, and reads a table of events without storing it."""

import os
import subprocess

import pc_samples
from jobs import slow_training
from support import WAVEPROF, Case, csv_rows, environment, write
from thread_traces import loop, op, write_trace

HEADER = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp\n"
# The absolute value of the least integer is an error in SQLite.
FAILS_AT_THE_END = ("SELECT *, abs(CASE id WHEN 9999 THEN -9223372036854775808 END) "
                    "FROM dispatches")


class Streaming(Case):
    def long_trace(self, count):
        write(self.root / "long.csv", HEADER + "".join(
            f"{i},kernel_{i % 7},{10 * i + 1},{10 * i + 5}\n" for i in range(count)))
        return "long.csv"

    def peak_mb(self, *words):
        with subprocess.Popen([WAVEPROF, *words], cwd=self.root, env=environment(),
                              stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
        self.assertEqual(status, 0)
        return usage.ru_maxrss / 1000

    def test_all_rows_take_no_more_memory_than_one(self):
        """Held in a document, these rows would take 90 MB."""
        path = self.long_trace(50_000)
        one = self.peak_mb("query", path, "SELECT * FROM dispatches LIMIT 1", "--format", "csv")
        for form in "csv", "json":
            self.assertLess(self.peak_mb("query", path, "SELECT * FROM dispatches",
                                         "--format", form), one + 20)

    def test_an_error_after_many_rows_leaves_the_file_as_it_was(self):
        path = self.long_trace(10_000)
        write(self.root / "old.csv", "as it was")
        for name in "old.csv", "new.json":
            self.assertIn("integer overflow",
                          self.refusal("query", path, FAILS_AT_THE_END, "-o", name, status=2))
        self.assertEqual(sorted(os.listdir(self.root)), ["long.csv", "old.csv"])
        self.assertEqual((self.root / "old.csv").read_text(), "as it was")

    def test_json_that_an_error_cuts_short_is_left_open(self):
        text = self.waveprof("query", self.long_trace(10_000), FAILS_AT_THE_END,
                             "--format", "json", status=2)
        self.assertIn('"id": 100,', text)
        self.assertNotIn("]", text)

    def test_a_table_that_is_read_once_answers_as_a_stored_one(self):
        """A second SELECT makes `query` store the table."""
        job, counted = self.trace(slow_training()), self.sample()
        for path, sql, *options in (
                (job, "SELECT * FROM dispatches"),
                (job, "SELECT * FROM calls ORDER BY call DESC", "--rank", 1),
                (job, "SELECT rowid, ranges.name FROM ranges WHERE id > '3' ORDER BY id"),
                (job, "SELECT kind, count(*), sum(bytes) FROM copies GROUP BY kind"),
                (job, "SELECT DISTINCT step_id FROM dispatches ORDER BY 1"),
                (counted, "SELECT * FROM counters ORDER BY dispatch, counter", "-d", "2-3"),
                (counted, "SELECT dispatch, max(value) FROM counters GROUP BY dispatch"),
                (counted, "SELECT * FROM metrics WHERE value > 1", "-k", 1, "-b", 17)):
            with self.subTest(sql):
                rows = self.rows("query", path, sql, *options)
                self.assertTrue(rows)
                self.assertEqual(rows, self.rows("query", path, f"SELECT * FROM ({sql})", *options))


class Instructions(Case):
    def assert_as_in_hotspots(self, path, count):
        rows = csv_rows(self.waveprof("query", path, "SELECT * FROM instructions",
                                      "--format", "csv"))
        listed = self.rows("hotspots", path)
        self.assertEqual((len(rows), len(listed)), (count, count))
        for row, expected in zip(rows, listed):
            row["kernel"] = row["name"]
            shared = expected.keys() - {"inner_file", "inner_line"}
            self.assertEqual({key: row[key] for key in shared},
                             {key: expected[key] for key in shared})
        return rows

    def test_a_thread_trace(self):
        code = [loop(10, op("s_waitcnt vmcnt(0)", "/a/k.hip:5", stall=400)), op("s_endpgm")]
        write_trace(self.root / "out", {"_Z1kv": code}, waves=4)
        first, *_ = self.assert_as_in_hotspots("out", 3)
        self.assertEqual([first[key] for key in "evidence line hits stall_cycles samples".split()],
                         ["thread_trace", "5", "40", "16000", ""])

    def test_samples_with_a_kernel_trace_and_without(self):
        samples = {"7_pc_sampling_stochastic.csv": pc_samples.table(
            pc_samples.hits(3, "s_barrier", "/a/k.hip:6", stall="BARRIER_WAIT")
            + pc_samples.hits(1, "v_mov_b32 v0, 0"))}
        for files in samples, {**samples,
                               "7_kernel_trace.csv": pc_samples.kernel_trace([("k", 2)])}:
            first, _ = self.assert_as_in_hotspots(self.trace(files), 2)
            keys = "evidence", "percent", "stalled_barrier", "hits"
            self.assertEqual([first[key] for key in keys], ["samples", "75", "3", ""])
