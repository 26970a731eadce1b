"""Rows that repeat an earlier one are compared and not parsed. The answers must be the same."""

import itertools
import random
import subprocess

from support import WAVEPROF, Case, csv_rows, environment, write

NAMES = ["k", "scale(float*, int)", *(f"void f<{'a, ' * n}{c}{', b' * n}>()"
                                      for n in (6, 20, 150) for c in "xy")]
SIZES = ["LDS_Block_Size", "Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z",
         "Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"]
TIMES = ["Start_Timestamp", "End_Timestamp"]
LAYOUTS = [
    ["Kind", "Agent_Id", "Stream_Id", "Dispatch_Id", "Kernel_Id", "Kernel_Name", "Correlation_Id",
     *TIMES, *SIZES],
    ["Kernel_Name", "Agent_Id", "Kind", *SIZES, "Stream_Id", "Dispatch_Id", *TIMES],
    ["Dispatch_Id", *TIMES, "Stream_Id", "Agent_Id", "Kind", *SIZES, "Kernel_Name"],
    ["Agent_Id", "Dispatch_Id", "Stream_Id", "Kernel_Name", *TIMES, *SIZES, "Kind"]]


def dispatches(first_ns):
    """Every field changes its width now and then, and some names differ only in their middle."""
    choose = random.Random(1).choice
    for number in range(1, 1501):
        kernel = choose(range(len(NAMES)))
        start = first_ns + 1000 * number
        yield dict(
            Kind='"KERNEL_DISPATCH"', Agent_Id=2, Stream_Id=choose([1] * 30 + [12]),
            Dispatch_Id=number, Kernel_Id=7 * (kernel // 2), Kernel_Name=f'"{NAMES[kernel]}"',
            Correlation_Id=number * 7, Start_Timestamp=start,
            End_Timestamp=start + choose(range(1, 999)), LDS_Block_Size=choose([0, 65536]),
            Workgroup_Size_X=64, Workgroup_Size_Y=1, Workgroup_Size_Z=1,
            Grid_Size_X=choose([64, 640000]), Grid_Size_Y=1, Grid_Size_Z=1)


class RepeatedRows(Case):
    def write_trace(self, columns, rows, end="\n"):
        lines = [columns, *([str(row[column]) for column in columns] for row in rows)]
        write(self.root / "t.csv", "".join(",".join(line) + end for line in lines))

    def test_every_dispatch_is_read_as_it_was_written(self):
        query = ("select id, name, stream, grid, lds_bytes, start_ns, duration_ns "
                 "from dispatches order by id")
        for columns in LAYOUTS:
            for first_ns, end in (10**16 - 700_001, "\n"), (99_301_234, "\r\n"):
                with self.subTest(columns=columns, first_ns=first_ns):
                    rows = list(dispatches(first_ns))
                    self.write_trace(columns, rows, end)
                    found = csv_rows(self.waveprof("query", "t.csv", query, "--format", "csv"))
                    self.assertEqual(
                        [list(row.values()) for row in found],
                        [[str(value).strip('"') for value in (
                            row["Dispatch_Id"], row["Kernel_Name"], row["Stream_Id"],
                            row["Grid_Size_X"], row["LDS_Block_Size"], row["Start_Timestamp"],
                            row["End_Timestamp"] - row["Start_Timestamp"])] for row in rows])

    def test_a_note_in_the_last_columns_may_have_several_lines(self):
        for added, note in (["Note"], '"slow\nagain"'), (["Note", "Who"], '"slow,\nagain"'):
            with self.subTest(added=added):
                rows = [dict(row, Note='"-"', Who="") for row in dispatches(10**12)]
                rows[1200]["Note"] = note
                self.write_trace(LAYOUTS[1] + added, rows)
                found = self.waveprof("query", "t.csv", "select count(*) as n from dispatches",
                                      "--format", "csv")
                self.assertEqual(csv_rows(found), [{"n": "1500"}])

    def test_a_stray_comma_in_any_field_is_found(self):
        # An empty field after the last is allowed.
        for column in sorted(set(LAYOUTS[0][:-1]) - {"Kernel_Name"}):
            with self.subTest(column=column):
                rows = list(dispatches(10**12))
                text = str(rows[1200][column]).strip('"')
                rows[1200][column] = text[:-1] + ","
                self.write_trace(LAYOUTS[0], rows)
                self.assertIn("t.csv:1202:", self.refusal("kernels", "t.csv"))

    def outcome(self, simd):
        done = subprocess.run([WAVEPROF, "kernels", "t.csv", "--format", "csv"], cwd=self.root,
                              env=environment(WAVEPROF_SIMD=simd), capture_output=True, check=False)
        return done.returncode, done.stdout, done.stderr

    def test_a_stray_quote_in_an_unused_column_is_found(self):
        rows = list(dispatches(10**12))
        for column, text in ("Kind", '"KERNEL_DISPATCH'), ("Correlation_Id", '"407'):
            with self.subTest(column=column):
                self.write_trace(LAYOUTS[0], [dict(row, **{column: text}) if row is rows[1200]
                                              else row for row in rows])
                self.assertIn("t.csv:1202:", self.refusal("kernels", "t.csv"))

    def test_odd_text_in_an_unused_column_gives_what_the_portable_code_gives(self):
        rows = [dict(row, Note="abcd", Kernel_Name='"k"', Kernel_Id=1, LDS_Block_Size=0)
                for row in itertools.islice(dispatches(10**12), 40)]
        plain = LAYOUTS[0]
        for at in 0, 4, 7, len(plain):
            for usual, odd in (("abcd", '"bcd'), ("abcd", ' "cd'), ('"ab"', '"a""'),
                               ('"ab"', '"a",')):
                with self.subTest(at=at, odd=odd):
                    self.write_trace([*plain[:at], "Note", *plain[at:]],
                                     [dict(row, Note=odd if row is rows[30] else usual)
                                      for row in rows])
                    self.assertEqual(self.outcome("avx512"), self.outcome("portable"))

    def test_a_name_that_was_mended_is_judged_anew_in_each_row(self):
        # The name seems to go on up to the next closing quote, if there is one.
        rows = [dict(row, Note="-", Kernel_Name='"f<""', Kernel_Id=1, LDS_Block_Size=0,
                     Grid_Size_X=64) for row in itertools.islice(dispatches(10**12), 40)]
        rows[30]["Note"] = '"-"'
        self.write_trace([*LAYOUTS[0][:7], "Note", *LAYOUTS[0][7:]], rows)
        self.assertIn("t.csv:32:", self.refusal("kernels", "t.csv"))
