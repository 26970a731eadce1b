"""Traces as people really have them, and the limits beyond which they are refused."""

import csv
import io
import json
import os
import pty
import random
import re
import resource
import sqlite3
import subprocess
import time
import zlib

import traces
from support import WAVEPROF, Case, environment, snapshot, write
from traces import KERNELS, RANGE_TIMES, RUN, SPLIT, Call, Kernel, Range, Run


def rewritten(change=lambda rows: rows, **dialect):
    def rewrite(text):
        out = io.StringIO()
        csv.writer(out, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
        return out.getvalue()
    return rewrite


def twice_the_header(text):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:2], lines[0], *lines[2:]])


def many_kernels(count):
    rng = random.Random(count)
    names = [f'k<{i}, "{"x" * rng.randrange(1, 200)}">(int, float)' for i in range(40)]
    return Run([Kernel(rng.choice(names), 10 * i + 1, 10 * i + rng.randrange(2, 10), i,
                       groups=rng.randrange(1, 4)) for i in range(count)],
               [Call("hipLaunchKernel", 10 * i, 10 * i + 1, i) for i in range(count)])


def totals(kernels):
    found = {}
    for k in kernels:
        count, total = found.get(k.name, (0, 0))
        found[k.name] = count + 1, total + 1000 * (k.end - k.start)
    return sorted((name, *figures) for name, figures in found.items())


class Saved(Case):
    WAYS = {
        "byte-order mark": lambda text: "\ufeff" + text,
        "UTF-16": lambda text: text.encode("utf-16"),
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "semicolons": rewritten(lambda rows: [[re.sub(r"^(\d+)\.", r"\1,", cell) for cell in row]
                                              for row in rows], delimiter=";"),
        "tabs": rewritten(delimiter="\t"),
        "quoted numbers": rewritten(quoting=csv.QUOTE_ALL),
        "letter case": rewritten(lambda rows: [[name.upper() for name in rows[0]], *rows[1:]]),
        "reordered": rewritten(lambda rows: [row[::-1] for row in rows]),
        "extra columns": rewritten(lambda rows: [["Remark", *rows[0], "My Time"],
                                                 *(["a, b", *row, "7"] for row in rows[1:])]),
        "blank rows": lambda text: text.replace("\n", "\n\n,,\n"),
        "title": lambda text: "My profile\n[INFO] opened, (really)\n\n" + text,
        "repeated header": twice_the_header,
    }

    def test_traces(self):
        for name, way in self.WAYS.items():
            with self.subTest(name):
                path = self.trace({file: way(text)
                                   for file, text in traces.rocprofv3_csv(RUN).items()})
                self.assertEqual(self.split(path), SPLIT)
                self.assertEqual(self.times("ranges", path), RANGE_TIMES)
                self.assertEqual(self.json(path)["profile"]["gpu_model"], "MI300X")
                self.assertEqual(self.stderr, "")
                path = self.trace({"r.csv": way(traces.rocprofv1_csv(RUN)["results.csv"])})
                self.assertEqual(self.split(path)["kernels_ns"], SPLIT["kernels_ns"])

    def test_counters(self):
        run = traces.counted(RUN, FETCH_SIZE=0.125, SQ_WAVES=4)
        for name, way in self.WAYS.items():
            for files in traces.rocprofv3_csv(run, has_trace=False), traces.rocprofv1_csv(run):
                with self.subTest(name, file=next(iter(files))):
                    path = self.trace({file: way(text) for file, text in files.items()})
                    self.assertEqual(self.metrics(path, "--counters").value("0.3", "FETCH_SIZE"),
                                     0.3125)

    def test_json(self):
        (text,) = traces.kineto(RUN).values()
        for way in (self.WAYS["byte-order mark"], self.WAYS["UTF-16"], self.WAYS["title"],
                    lambda text: json.dumps(json.loads(text), indent=2).replace("\n", "\r\n"),
                    lambda text: json.dumps(json.loads(text), sort_keys=True, separators=",:"),
                    lambda text: text.replace("}]}", "},]}").replace("4096", '4096, "rate": nan')):
            self.assertEqual(self.split(self.trace({"t.json": way(text)})), SPLIT)

    def test_quotes_in_names_that_nobody_escaped(self):
        name = 'say<"hi" there>(int, int)'
        run = Run([Kernel(name, 1, 2, 1)], [Call("hipLaunchKernel", 0, 1, 1)],
                  ranges=[Range(name, 0, 5)])
        unescaped = {file: text.replace('\\"', '"') for file, text in traces.kineto(run).items()}
        for files in traces.rocprofv3_csv(run), unescaped:
            path = self.trace(files)
            self.assertEqual(self.kernels(path), [(name, 1, 1000)])
            self.assertEqual(self.times("ranges", path), {name: 1000})

    def test_quotes_that_look_like_the_end_of_a_field_or_like_an_escape(self):
        for name in 'op<"x", "y">(char)', 'f<operator""_x>(char)', 'g<"", "a" b>(char)':
            run = Run([Kernel(name, n, n + 1, n) for n in range(1, 9)])
            self.assertEqual(self.kernels(self.trace(traces.rocprofv3_csv(run))), [(name, 8, 8000)])

    def test_what_is_no_row_is_named_for_what_it_is(self):
        files = traces.rocprofv3_csv(RUN)
        kernels, calls = files["4242_kernel_trace.csv"], files["4242_hip_api_trace.csv"]
        for text, cause in ((kernels + calls, "another table"), (calls + kernels, "another table"),
                            (kernels[:-1] + kernels, "no line break"),
                            (kernels + "flushing\n" + kernels, "from a log")):
            self.assertIn(cause, self.refusal(self.trace({"all.csv": text})))

    def test_rounded_timestamps_that_were_written_out_in_full(self):
        run = Run([Kernel("f", 4e6 * n, 4e6 * n + 1e6, n) for n in range(1, 20)])
        files = {file: re.sub(r"\b13\d{15}\b", lambda match: match[0][:7] + "0" * 10, text)
                 for file, text in traces.rocprofv3_csv(run).items()}
        self.assertIsNone(self.json(self.trace(files))["kernels"][0]["total_ns"])
        self.assert_mentions(self.stderr, "19 of 19", "spreadsheet")

    def test_rounded_timestamps_are_unusable_and_not_zero(self):
        files = {file: re.sub(r"\b13\d{15}\b", "1.3E+16", text)
                 for file, text in traces.rocprofv3_csv(RUN).items()}
        report = self.json(self.trace(files))
        self.assertEqual({kernel["total_ns"] for kernel in report["kernels"]}, {None})
        self.assertEqual((report["timeline"], report["calls"]), ([], []))
        self.assert_mentions(self.stderr, "rounded", "spreadsheet")

    def test_control_characters_never_reach_the_terminal(self):
        nasty = "a\x1b[2J\x07\x9bb"
        run = Run([Kernel(nasty, 5, 9, 1)], [Call(nasty, 1, 2, 1)], ranges=[Range(nasty, 0, 3)])
        path = self.trace(traces.kineto(run, host_name=nasty, deviceProperties=[dict(name=nasty)]))
        for options in [], ["--by", "range"], ["--format", "md"], ["--format", "csv", "--by",
                                                                   "range"]:
            text = self.waveprof(path, *options)
            self.assertIn("x1b", text)
            self.assertNotRegex(text + self.stderr, "[\x1b\x07\x9b]")


class CutShort(Case):
    def test_at_any_byte_only_whole_records_are_read(self):
        run = many_kernels(6)._replace(calls=[])
        rng = random.Random(3)
        counters = traces.rocprofv3_csv(traces.counted(run, SQ_WAVES=1), has_trace=False)
        for files, ending in ((traces.rocprofv3_csv(run), ",1\n"), (counters, "000\n"),
                              (traces.kineto(run), "]}}"),
                              (traces.rocprofv3_json(run), '"z": 1}}}'),
                              (traces.rocprofv2_text(run), "000)\n")):
            text = next(iter(files.values()))
            ends = [match.end() for match in re.finditer(re.escape(ending), text)][:6]
            for size in rng.sample(range(ends[0] + 1, ends[-1] - 1), 25):
                if size in ends or size + 1 in ends:
                    continue
                write(self.root / "cut", text[:size])
                whole = sum(end <= size for end in ends)
                self.assertEqual(sorted(self.kernels("cut")), totals(run.kernels[:whole]),
                                 text[:size])
                if "V2" not in text or "Dispatch_ID(" in text[ends[whole - 1]:size]:
                    self.assert_mentions(self.stderr, "cut short")

    def test_a_database_gives_the_rows_before_the_cut(self):
        run = many_kernels(2000)._replace(calls=[])
        tables = traces.rocpd_tables(run)
        last = "rocpd_kernel_dispatch_a1"
        content = traces.sqlite({name: (columns, [] if name == last else rows)
                                 for name, (columns, rows) in tables.items()}, {last: tables[last]})
        write(self.root / "cut.db", content[:-20_500])
        found = self.kernels("cut.db")
        count = sum(count for _, count, _ in found)
        self.assertTrue(1000 < count < 2000, count)
        self.assertEqual(sorted(found), totals(run.kernels[:count]))
        self.assert_mentions(self.stderr, "cut short")

    def test_a_database_that_is_still_being_written(self):
        database = sqlite3.connect(self.root / "live.db")
        self.addCleanup(database.close)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA cache_size = 1")
        traces.fill(database, traces.rocpd_tables(RUN))
        for _ in range(12):  # never committed, but too large to stay out of the log
            database.execute("INSERT INTO rocpd_kernel_dispatch_a1 "
                             "SELECT * FROM rocpd_kernel_dispatch_a1")
        before = snapshot(self.root)
        self.assertEqual(sorted(self.kernels("live.db")), sorted(KERNELS))
        self.assertEqual(snapshot(self.root), before)

    def test_a_closed_database_with_a_log_mode_gets_no_files_beside_it(self):
        database = sqlite3.connect(self.root / "done?mode=rw.db")
        database.execute("PRAGMA journal_mode = WAL")
        traces.fill(database, traces.rocpd_tables(RUN))
        database.close()
        before = snapshot(self.root)
        for arguments in ["analyze"], ["metrics", "--specs"]:
            self.assertNotIn("hunter2",
                             self.waveprof(*arguments, "done?mode=rw.db", "--format", "json"))
        self.assertEqual(snapshot(self.root), before)


class Large(Case):
    """Large enough to be read in parts, and by the paths for rows that repeat."""

    def check_all_ways(self, path, run):
        self.assertEqual(sorted(self.kernels(path)), totals(run.kernels))
        outputs = {self.waveprof(path, "--format", "json", "--threads", threads, WAVEPROF_SIMD=simd)
                   for threads, simd in ((1, "portable"), (2, "avx2"), (5, ""))}
        self.assertEqual(len(outputs), 1)
        return json.loads(outputs.pop())

    def test_kernel_trace(self):
        run = many_kernels(80_000)
        report = self.check_all_ways(self.trace(traces.rocprofv3_csv(run)), run)
        self.assertEqual(report["calls"][0]["kernels"], 80_000)

    def test_operators_and_ranges(self):
        """From 16,384 calls on, one thread nests them while another links them to kernels."""
        run = many_kernels(17_000)._replace(
            ranges=[Range(f"ProfilerStep#{i}", 10_000 * i, 10_000 * i + 9999) for i in range(17)],
            operators=[Range(f"aten::op{i % 4}", 10 * i, 10 * i + 2) for i in range(17_000)])
        path = self.trace(traces.kineto(run))
        self.check_all_ways(path, run)
        self.assertEqual(
            {row["name"]: row["count"]
             for row in self.json("operators", path, "--threads", 2)["operators"]},
            {f"aten::op{i}": 4250 for i in range(4)})

    def test_counter_file(self):
        run = traces.counted(many_kernels(20_000), SQ_WAVES=1, GRBM_COUNT=10**6, FETCH_SIZE=0.25)
        text = next(iter(traces.rocprofv3_csv(run, has_trace=False).values()))
        path = self.trace({"c.csv": text.replace("\n", "\r\n")})
        self.check_all_ways(path, run)
        cells = self.metrics(path)
        self.assertEqual([cells.value("0.3", name)
                          for name in ("SQ_WAVES", "GRBM_COUNT", "FETCH_SIZE")],
                         [10_000.5, 10_000.5e6, 2500.125])

    def test_a_bad_number_among_repeats_is_found(self):
        text = next(iter(traces.rocprofv3_csv(many_kernels(3000)).values()))
        lines = text.splitlines(keepends=True)
        lines[2500] = lines[2500].replace(",1300000", ",13x0000", 1)
        write(self.root / "t.csv", "".join(lines))
        self.assert_mentions(self.refusal("t.csv"), "t.csv:2501:", "Start_Timestamp")

    def test_json_whose_names_and_arguments_look_like_records(self):
        run = many_kernels(20_000)
        run = run._replace(kernels=[k._replace(name=k.name + "}, {}, {") for k in run.kernels])
        events = traces.kineto_events(run)
        for event in events[::2]:
            event["args"]["inner"] = [dict(ph="X", cat="kernel", name="no", ts=1, dur=1)] * 2
        text = json.dumps({"traceEvents": events, "after": [dict(ph="X", cat="kernel")] * 200_000})
        report = self.check_all_ways(self.trace({"t.json": text}), run)
        self.assertEqual(report["calls"][0]["kernels"], 20_000)
        write(self.root / "cut.json", text[:text.index('], "after"') - 5])
        self.assertEqual(sorted(self.kernels("cut.json")), totals(run.kernels[:-1]))


class Limits(Case):
    def refused(self, content, *words):
        """Under a cap on memory, which a sanitizer's own reservations would not survive."""
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
        write(self.root / "big", content)
        done = subprocess.run([WAVEPROF, "big", "--threads", "2"], cwd=self.root, env=environment(),
                              capture_output=True, text=True,
                              preexec_fn=None if "sanitize" in WAVEPROF else cap)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assert_mentions(done.stderr, *words)

    def test_depth(self):
        self.refused('{"traceEvents": [{"args": ' + "[" * 10**6, "deeper than the limit of 128")
        self.refused('{"traceEvents": [], "x": ' + '{"a":' * 10**6, "deeper than the limit of 128")

    def test_size_of_a_value(self):
        self.refused('{"traceEvents": [{"name": "' + "x" * (40 << 20) + '"}]}', "limit of 32 MiB")
        self.refused(next(iter(traces.kineto(Run([Kernel("x" * (2 << 20), 1, 2, 1)])).values())),
                     "limit of 1 MiB")

    def test_unpacked_size(self):
        packer = zlib.compressobj(9, wbits=31)
        member = packer.compress(b"#" * (1 << 20) + b"\n") + packer.flush()
        header = zlib.compress(b"Kernel_Name,Start_Timestamp,End_Timestamp\n", wbits=31)
        self.refused(header + member * 20_000, "limit of 500 times its size")


class Progress(Case):
    def read_slowly(self, delay, *options):
        """From a pipe, so that the wait does not depend on the machine's speed."""
        screen, terminal = pty.openpty()
        child = subprocess.Popen([WAVEPROF, "kernels", "/dev/stdin", *options],
                                 stdin=subprocess.PIPE,
                                 stdout=subprocess.DEVNULL, stderr=terminal, env=environment())
        time.sleep(delay)
        child.communicate(next(iter(traces.rocprofv3_csv(RUN).values())).encode())
        self.assertEqual(child.returncode, 0)
        os.write(terminal, b"#")
        shown = b""
        while not shown.endswith(b"#"):
            shown += os.read(screen, 1 << 16)
        os.close(terminal)
        os.close(screen)
        return shown

    def test_a_long_read_shows_a_line_and_takes_it_back(self):
        self.assertRegex(self.read_slowly(3), rb"Reading.*\r\x1b\[K#$")

    def test_quiet_shows_none(self):
        self.assertEqual(self.read_slowly(1.5, "-q"), b"#")
