"""PC samples: reading them, `waveprof hotspots`, and the lines that findings cite."""

import gzip
import os
import subprocess
from collections import Counter

from collecting import HOT, Collecting
from corpus import CORPUS, needs_corpus
from pc_samples import CLOCK, document, hits, kernel_trace, process, table
from support import WAVEPROF, Case, csv_rows, csv_text, launch, wide, write
from test_kernel_rules import CU_CYCLES, counted

REAL = CORPUS / "rocprofv3/sdk-docs"

KERNELS = [("gemm", 2), ("scale", 2), ("gemm", 3), ("idle", 2)]
WAIT, FMA, READ = "s_waitcnt vmcnt(0)", "v_fma_f32 v0, v1, v2, v0", "ds_read_b32 v1, v2"
SAMPLES = (hits(90, WAIT, "/old/src/gemm.hip:3", stall="WAITCNT") +
           hits(30, WAIT, "/old/src/gemm.hip:3", 3, stall="WAITCNT") +
           hits(30, FMA, "/old/src/gemm.hip:3") +
           hits(10, FMA, "/old/src/gemm.hip:3", mask=0xffff, stall="ALU_DEPENDENCY") +
           hits(40, READ, "/old/src/gemm.hip:2", stall="ARBITER_NOT_WIN") +
           hits(50, "s_barrier", "/old/src/scale.hip:7", 2, stall="BARRIER_WAIT"))
SOURCE = "void gemm() {\n\tfloat a = tile[i];\r\n    sum += a * b[k];\n}\n"
TRACE, TABLE, JSON = "7_kernel_trace.csv", "7_pc_sampling_stochastic.csv", "7_results.json"
UNKNOWN = "(unknown kernel)"


class Sampled(Case):
    def tables(self, samples=SAMPLES, kernels=KERNELS, **how):
        return self.trace({TRACE: kernel_trace(kernels), TABLE: table(samples, **how)})

    def counts(self, *arguments):
        report = self.json("hotspots", *arguments)
        return {row["kernel"]: row["samples"] for row in report["kernels"]}

    def topics(self, *arguments):
        return {note["topic"] for note in self.json("hotspots", *arguments)["notes"]}


class Reading(Sampled):
    def test_the_figures(self):
        report = self.json("hotspots", self.tables())
        self.assertEqual([(row["kernel"], row["percent"]) for row in report["kernels"]],
                         [("gemm", 80), ("scale", 20)])
        self.assertEqual([(row["line"], row["samples"], row["percent"]) for row in report["lines"]],
                         [(3, 160, 80), (2, 40, 20), (7, 50, 100)])
        fma = next(row for row in report["instructions"] if row["instruction"] == FMA)
        # The reason that is recorded for a wave that issued does not count.
        self.assertEqual([fma[key] for key in ("samples", "active_lanes", "wave_size", "issued",
                                               "stalled_dependency", "stalled_other")],
                         [40, 52, 64, 30, 10, 0])

    def test_csv_and_json_give_one_table_and_count_once(self):
        def rows(path):
            return [dict(row, offset=None) for row in self.rows("hotspots", path)]

        for stochastic in True, False:
            files = {TRACE: kernel_trace(KERNELS), TABLE: table(SAMPLES, stochastic)}
            records = process(KERNELS, SAMPLES, stochastic)
            both = self.trace({**files, JSON: document(records)})
            expected = rows(self.trace(files))
            self.assertEqual(expected[0]["issued"], "0" if stochastic else "")
            for path in (both, f"{both}/{TABLE}", f"{both}/{TRACE}", f"{both}/{JSON}",
                         self.trace({JSON: document(records, sort_keys=True, indent=1)})):
                self.assertEqual(rows(path), expected, path)

    def test_only_json_tells_equal_instructions_apart(self):
        samples = hits(3, WAIT, "a.hip:1", offset=512) + hits(2, WAIT, "a.hip:1", offset=256)
        path = self.trace({JSON: document(process(KERNELS, samples))})
        self.assertEqual([row["samples"] for row in self.rows("hotspots", self.tables(samples))],
                         ["5"])
        for order, offsets in ("count", ["512", "256"]), ("offset", ["256", "512"]):
            rows = self.rows("analyze", "-p", path, "-b", "21", "--pc-sampling-sorting-type", order)
            self.assertEqual([row["offset"] for row in rows], offsets)

    def test_filters(self):
        for path in self.tables(), self.trace({JSON: document(process(KERNELS, SAMPLES))}):
            for options, counts in ((["-k", "0"], dict(gemm=200)), (["-d", "3"], dict(gemm=30)),
                                    (["--kernel-regex", "^sc"], dict(scale=50)),
                                    (["--gpu-id", "2"], dict(gemm=170, scale=50)),
                                    (["--time", "1ms-3ms"], dict(scale=50))):
                self.assertEqual(self.counts(path, *options), counts, options)
            self.assertIn("none of the 250", self.refusal("hotspots", path, "-k", "idle"))
            self.assertIn("selects nothing", self.refusal("hotspots", path, "-d", "9"))
        again = self.tables(hits(1, WAIT) + hits(2, WAIT, dispatch=2), [("f", 2)] * 2)
        self.assertEqual(self.counts(again, "-d", "2"), dict(f=2))

    def test_each_process_has_its_own_ids(self):
        others = [("scale", 2), ("gemm", 2)]
        path = self.trace({f"rank{rank}/{name}": content
                           for rank, (kernels, samples) in enumerate([(KERNELS, SAMPLES),
                                                                      (others, hits(5, WAIT))])
                           for name, content in [(TRACE, kernel_trace(kernels)),
                                                 (TABLE, table(samples))]})
        self.assertEqual(self.counts(path), dict(gemm=200, scale=55))
        self.assertEqual(self.counts(path, "--rank", "1"), dict(scale=5))
        path = self.trace({JSON: document(process(KERNELS, SAMPLES),
                                          process(others, hits(5, FMA)))})
        self.assertEqual(self.counts(path), dict(gemm=200, scale=55))

    def test_correlations_stand_in_for_dispatch_ids_unless_shared(self):
        rows = [dict(row, Dispatch_Id=0) for row in table(SAMPLES)]
        trace = kernel_trace(KERNELS)
        self.assertEqual(self.counts(self.trace({TRACE: trace, TABLE: rows})),
                         dict(gemm=200, scale=50))
        trace[3]["Correlation_Id"] = trace[1]["Correlation_Id"]
        self.assertEqual(self.counts(self.trace({TRACE: trace, TABLE: rows})),
                         {"gemm": 200, UNKNOWN: 50})

    def test_samples_without_a_trace(self):
        for name, content in (TABLE, table(SAMPLES)), (JSON, document(process([], SAMPLES))):
            path = f"{self.trace({name: content})}/{name}"
            self.assertEqual(self.counts(path), {UNKNOWN: 250})
            self.assertEqual(self.counts(path, "-d", "2-3"), {UNKNOWN: 80})
            self.assertIn("samples-unattributed", self.topics(path))
            self.assertIn(f"`waveprof hotspots {path}`", self.refusal("kernels", path))
            self.assertEqual(self.json(path)["findings"][0]["instruction"], WAIT)

    def test_lost_samples_are_counted(self):
        samples = SAMPLES + hits(4, WAIT, "a.hip:1", 9) + hits(3, "", "not decoded") + hits(2, FMA)
        for path in self.tables(samples), self.trace({JSON: document(process(KERNELS, samples))}):
            self.assertEqual(self.counts(path), {"gemm": 205, "scale": 50, UNKNOWN: 4})
            self.waveprof("hotspots", path)
            self.assert_mentions(self.stderr, "4 of 259 PC samples belong to no dispatch",
                                 "3 of 259 samples have no instruction",
                                 "2 of 259 samples have no source line")
            self.assertEqual(len(self.json(path)["kernels"]), 3)

    def test_a_trace_of_another_run_names_no_kernels_unless_both_are_named(self):
        path = self.trace({TRACE: kernel_trace(KERNELS, 2 * CLOCK), TABLE: table(SAMPLES)})
        self.assertEqual(self.counts(path), {UNKNOWN: 250})
        self.assertEqual(self.counts(f"{path}/{TRACE}", f"{path}/{TABLE}"),
                         dict(gemm=200, scale=50))

    def test_files_as_they_travel(self):
        text = csv_text(table(SAMPLES))
        whole = document(process(KERNELS, SAMPLES))
        for name, content, total in (
                (TABLE + ".gz", text, 250), (TABLE, text.replace("\n", "\r\n"), 250),
                (TABLE, csv_text(table(SAMPLES), ";"), 250), (TABLE, text[:-150], 249),
                (TABLE + ".gz", gzip.compress(text.encode())[:-4], 250),
                (JSON + ".gz", whole, 250), (JSON, whole[:-100], 249)):
            path = self.trace({TRACE: kernel_trace(KERNELS), name: content})
            report = self.json("hotspots", path)
            self.assertEqual(report["samples"]["recorded"], total, name)
            if total < 250:
                self.assertEqual([note["topic"] for note in report["notes"]].count("cut-short"), 1)
        self.assertEqual(self.counts(self.trace({TABLE: text, JSON: whole[:-5000]})),
                         dict(gemm=200, scale=50))
        piped = subprocess.run([WAVEPROF, "hotspots", "/dev/stdin", "--format", "csv"],
                               input=text, capture_output=True, text=True)
        self.assertEqual(csv_rows(piped.stdout)[0]["samples"], "120")

    def test_damaged_rows(self):
        rows = table(SAMPLES)
        rows[5] = dict(rows[5], Wave_Issued_Instruction="perhaps")
        path = self.trace({TRACE: kernel_trace(KERNELS), TABLE: rows})
        for given in path, f"{path}/{TABLE}":
            self.assertIn(f"{TABLE}:7: Wave_Issued_Instruction", self.refusal("hotspots", given))
        self.waveprof(path)
        self.assertIn("left out", self.stderr)
        self.waveprof("kernels", path)
        self.assertEqual(self.stderr, "")
        rounded = self.tables(hits(9, WAIT, mask="1.84467E+19") + hits(1, WAIT, mask="0xff"))
        self.assertEqual(self.rows("hotspots", rounded)[0]["active_lanes"], "8")
        self.assertIn("no-masks", self.topics(rounded))

    def test_large_files_give_the_same_on_any_number_of_threads(self):
        head, _, body = csv_text(table(SAMPLES)).partition("\n")
        for files, times in (({TRACE: kernel_trace(KERNELS), TABLE: f"{head}\n{body * 400}"}, 400),
                             ({JSON: document(process(KERNELS, SAMPLES * 80))}, 80)):
            path = self.trace(files)
            self.assertEqual(self.counts(path, "--threads", "3"),
                             dict(gemm=200 * times, scale=50 * times))
            self.assertEqual(self.rows("hotspots", path, "--threads", "3"),
                             self.rows("hotspots", path, "--threads", "1"))

    def test_a_workload_keeps_its_kernel_numbers(self):
        sampled = {"ps_file_results.json": document(process(KERNELS, SAMPLES)),
                   "ps_file_kernel_trace.csv": kernel_trace(KERNELS),
                   "ps_file_pc_sampling_stochastic.csv": table(SAMPLES)}
        path = self.directory({"pmc_perf.csv": wide([launch("scale", 9000), launch("gemm")]),
                               **sampled})
        self.assertEqual(self.counts(path), dict(gemm=200, scale=50))
        self.assertEqual(self.counts(path, "-k", "0"), dict(scale=50))
        self.assertEqual(self.counts(path, "-d", "3"), dict(gemm=30))
        self.assertEqual(self.kernels(path), [("scale", 1, 9000), ("gemm", 1, 1000)])
        alone = self.directory(sampled)
        self.assertEqual(self.counts(alone), dict(gemm=200, scale=50))
        self.assert_mentions(self.waveprof(alone), "gemm.hip:3")

    def test_samples_do_not_hide_that_a_device_has_no_roofs(self):
        path = self.directory({"pmc_perf.csv": wide([launch("gemm")]),
                               "roofline.csv": "device,HBMBw\n0,1000\n",
                               "ps_file_results.json": document(process(KERNELS, SAMPLES))})
        self.assertIn("has no roofs for device 5", self.refusal(path, "--device", "5"))

    def test_a_profile_without_samples_says_how_to_get_them(self):
        for arch, method in ("gfx942", "stochastic"), ("gfx90a", "host_trap"):
            self.assertIn(f"`waveprof profile --pc-sampling-method {method} -- ./app`",
                          self.refusal("hotspots", self.workload(launch(), arch=arch)))


class Showing(Sampled):
    def test_text(self):
        write(self.root / "tree/src/gemm.hip", SOURCE)
        path = self.tables()
        shown = self.waveprof("hotspots", path, "--source", "tree")
        self.assert_mentions(shown, "250 stochastic, in 2 kernels", "#0 gemm", "200 samples (80 %)",
                             "160 gemm.hip:3 sum += a * b[k];", "gemm.hip:2 float a = tile[i];",
                             "52/64", "ALU dependency 25 %", "memory wait 100 %",
                             "50 samples (20 %), too few to trust",
                             f"Next: waveprof hotspots {path} -k 0 --source tree")
        self.assertIn("No source text for /old/src/scale.hip", self.stderr)
        self.assertNotIn("newer", self.stderr)

    def test_many_kernels_fit_a_screen(self):
        path = self.tables([sample for d in range(1, 21) for line in range(1, 21)
                            for sample in hits(1, FMA, f"a.hip:{line}", d, stall="WAITCNT")],
                           [(f"k{d}", 2) for d in range(20)])
        for options in [], ["-k", "0"]:
            shown = self.waveprof("hotspots", path, *options, COLUMNS="80")
            self.assertLess(shown.count("\n"), 48)
        for options in ["--max-stat-num", "0"], ["--format", "md"]:
            self.assertEqual(self.waveprof("hotspots", path, *options).count("v_fma_f32"), 400)

    def test_limits_are_said(self):
        self.assertEqual(self.topics(self.tables(hits(5, WAIT, mask=1), stochastic=False)),
                         {"few-samples", "host-trap", "no-lines", "wave-size-assumed"})

    def test_the_wave_size_follows_the_gpu_and_the_masks(self):
        for mask, size in (2**32 - 1, "32"), (2**40, "64"):
            path = self.tables(hits(5, WAIT, mask=mask))
            (row,) = self.rows("hotspots", path, "--gpu", "gfx1201")
            self.assertEqual(row["wave_size"], size)

    def test_a_wave_size_that_nothing_tells_is_empty(self):
        path = self.tables(hits(5, WAIT, mask=2**32 - 1))
        (row,) = self.rows("hotspots", path)
        self.assertEqual((row["active_lanes"], row["wave_size"]), ("32", ""))
        self.assertIn("; 32 lanes", self.waveprof("hotspots", path))

    def test_forms_of_a_comment(self):
        for comment, place in (("C:/a b/x.hip:12:5", ("C:/a b/x.hip", "12")),
                               ("x.h:4 -> y.hip:9", ("x.h", "4")), ("x.hip:?", ("x.hip", "")),
                               ("x.hip:0", ("x.hip", ""))):
            (row,) = self.rows("hotspots", self.tables(hits(1, WAIT, comment)))
            self.assertEqual((row["file"], row["line"]), place)

    def test_only_source_files_are_read_and_their_text_stays_text(self):
        write(self.root / "odd.hip", "a\x1b[2Jb\n" + "x" * 10**5)
        write(self.root / "notes", "private\n")
        os.mkfifo(self.root / "pipe.hip")
        with open(write(self.root / "huge.hip", "private\n"), "ab") as huge:
            huge.truncate(2**25)
        path = self.tables([sample for place in ("odd.hip:1", "odd.hip:2", "odd.hip:3", "notes:1",
                                                 "pipe.hip:1", "huge.hip:1")
                            for sample in hits(1, "s_nop \x1b[1m", place)])
        for form in "text", "csv", "json", "md":
            shown = self.waveprof("hotspots", path, "--format", form)
            self.assertIn("2Jb", shown)
            self.assertNotRegex(shown, "\x1b|private|x{500}")
        self.assertIn("no directory", self.refusal("hotspots", path, "--source", "gone", status=2))

    def test_a_source_that_changed_since_is_noted(self):
        path = self.tables()
        write(self.root / "gemm.hip", SOURCE)
        os.utime(self.root / path / TABLE, (1e9, 1e9))
        self.assertIn("newer-source", self.topics(path, "--source", "."))

    def test_each_stall_reason_is_explained(self):
        reasons = ("NO_INSTRUCTION_AVAILABLE ALU_DEPENDENCY WAITCNT INTERNAL_INSTRUCTION NONE "
                   "BARRIER_WAIT ARBITER_NOT_WIN ARBITER_WIN_EX_STALL OTHER_WAIT SLEEP_WAIT")
        for reason in reasons.split():
            path = self.tables(hits(1, WAIT, stall=reason))
            (row,) = self.rows("hotspots", path)
            (key,) = (key for key in row if key.startswith("stalled") and row[key] == "1")
            words = self.waveprof("hotspots", path).partition("issued 0 %, ")[2].split(" 100 %")[0]
            for term in key, words, reason:
                self.assertIn(reason, self.waveprof("explain", term), term)


class Citing(Sampled):
    CODE = (hits(50, FMA, "f.hip:1") + hits(20, WAIT, "f.hip:2") + hits(9, READ, "f.hip:3") +
            hits(6, "ds_write_b32 v1, v2", "f.hip:4") + hits(6, READ, "f.hip:4") +
            hits(4, "buffer_store_dword v1, off, s[0:3], 0 offset:4", "f.hip:5") +
            hits(5, FMA, "f.hip:6", mask=1))

    def profile(self, kernel, code=CODE):
        return self.directory({"pmc_perf.csv": wide([kernel]),
                               "ps_file_results.json": document(process([("f", 2)], code))})

    def test_each_rule_cites_the_line_that_suits_it(self):
        for rule, kernel, line, samples in (
                ("mem.lds-conflict", counted(lds=0.5, SQ_LDS_BANK_CONFLICT=CU_CYCLES // 4), 4, 12),
                ("launch.scratch", counted(Scratch_Per_Workitem=64), 5, 4),
                ("exec.divergence", counted(0.5, SQ_THREAD_CYCLES_VALU=8 * CU_CYCLES), 6, 5),
                ("mem.atomics", counted(TCC_ATOMIC_sum=900_000), 2, 20),
                ("launch.grid-small", counted(grid=256), 1, 50)):
            path = self.profile(kernel)
            found = {row["rule"]: row for row in self.json(path)["findings"]}[rule]
            self.assertEqual((found["file"], found["line"], found["samples"]),
                             ("f.hip", line, samples), rule)
            self.assert_mentions(self.waveprof(path), f"at f.hip:{line} ({samples} % of 100 ")

    def test_without_lines_the_instruction_is_cited(self):
        path = self.profile(counted(Scratch_Per_Workitem=64),
                            hits(9, FMA) + hits(1, "scratch_load_dword v0, off, s33"))
        self.assert_mentions(self.waveprof(path), "-g gives lines): scratch_load_dword")

    def test_without_a_finding_the_hottest_line_is_named(self):
        path = self.profile(counted(valu=0.9))
        self.assert_mentions(self.waveprof(path), "at f.hip:1", f"Next: waveprof hotspots {path}")


class Collected(Collecting):
    def test_the_sampled_run_counts_once_and_apart_from_the_trace(self):
        shown = self.profile("--set", "trace", "--pc-sampling-method", "stochastic")
        self.assertTrue(shown.endswith("Next: waveprof hotspots workloads/p\n"), shown)
        self.assertEqual(self.kernels("workloads/p")[0][1], 3)
        for removed in "nothing", "*.json":
            for path in (self.root / "workloads/p/pc_samples").rglob(removed):
                path.unlink()
            rows = self.json("hotspots", "workloads/p")["kernels"]
            self.assertEqual([(row["kernel"], row["samples"], row["issued"]) for row in rows],
                             [(HOT, 12, 3), ("scale", 12, 3)])

    def test_a_report_has_the_sampled_run_and_a_timeline_says_that_it_has_not(self):
        self.profile("--set", "trace", "--pc-sampling-method", "stochastic")
        page = self.waveprof("report", "workloads/p", "-o", "-")
        self.assertEqual(page.count('"title":"Hottest instructions"'), 2)
        self.waveprof("export", "workloads/p", "-o", "p.json")
        self.assert_mentions(self.stderr, "leaves out the PC samples")
        sampled = self.rows("query", "workloads/p", "SELECT DISTINCT i.name = k.name AS agrees "
                            "FROM instructions i JOIN kernels k USING (kernel)")
        self.assertEqual(sampled, [{"agrees": "1"}])

    def test_the_ranks_of_a_job_are_joined(self):
        write(self.root / "two", 'for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 "$@"; done\n')
        self.profile("-b", "21", "--launcher", "sh two")
        for options, total in ([], 48), (["--rank", "1"], 24):
            report = self.json("hotspots", "workloads/p", *options)
            self.assertEqual(report["samples"]["selected"], total)


@needs_corpus
class Real(Case):
    def test_against_a_plain_count(self):
        paths = list(REAL.glob("pc_sampling_*.csv"))
        self.assertTrue(paths)
        for path in paths:
            counts, lanes, issued = Counter(), Counter(), Counter()
            for row in csv_rows(path.read_text()):
                key = row["Instruction"], row["Instruction_Comment"]
                counts[key] += 1
                lanes[key] += bin(int(row["Exec_Mask"])).count("1")
                issued[key] += int(row.get("Wave_Issued_Instruction", 0))
            self.assertEqual(
                {(row["instruction"], f"{row['file']}:{row['line']}" if row["file"] else ""):
                 (row["kernel"], row["samples"], row["active_lanes"], row["issued"] or 0)
                 for row in self.json("hotspots", path)["instructions"]},
                {key: (UNKNOWN, n, lanes[key] / n, issued[key]) for key, n in counts.items()})
