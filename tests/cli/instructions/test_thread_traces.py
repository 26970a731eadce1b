"""Thread traces: reading them in every layout, `hotspots`, and the other commands on them."""

import csv
import gzip
import json
import shutil
import subprocess

import traces
from corpus import CORPUS, needs_corpus
from pc_samples import hits, kernel_trace, table
from support import WAVEPROF, Case, csv_rows, write
from thread_traces import loop, op, write_json, write_trace

LOAD, WAIT = "global_load_dword v1, v[2:3], off", "s_waitcnt vmcnt(0)"
END = op("s_endpgm", "/a/k.hip:8")
# A wave takes 4 + 50 + 10 * (6 + 4 + 400 + 8 + 24 + 4) + 4 cycles for its 63 instructions.
CODE = [op("s_load_dwordx2 s[0:1], s[4:5], 0x0", "/a/k.hip:2"),
        op("s_waitcnt lgkmcnt(0)", "/a/k.hip:2", stall=50),
        loop(10, op(LOAD, "/a/k.hip:4", stall=2), op("v_mov_b32 v5, v6", "/a/k.hip:4"),
             op(WAIT, "/a/k.hip:5", stall=400), op("v_add_f32 v0, v0, v1", "/a/k.hip:5", idle=4),
             op("s_barrier", "/opt/rocm/include/hip/a.h:9 -> /a/k.hip:6", stall=20),
             place="/a/k.hip:3"), END]
HITS, CYCLES = 63, 4518
SHORT = [op("v_mov_b32 v0, 0"), op("s_endpgm")]
SOURCE = "void k() {\n float s;\n for (;;) {\n  x = a[i];\n  s += x;\n  __syncthreads();\n }\n}\n"
STATES = [f"state_{name}_cycles" for name in ("idle", "executing", "waiting", "stalled")]


class Traced(Case):
    def traced(self, at="out", functions=None, **how):
        return write_trace(self.root / at, {"_Z1kv": CODE} if functions is None else functions,
                           **how)

    def hits(self, *arguments):
        kernels = self.json("hotspots", *arguments)["kernels"]
        return [(row["kernel"], row["hits"]) for row in kernels]

    def notes(self, *arguments):
        return {note["topic"]: note["text"] for note in self.json("hotspots", *arguments)["notes"]
                if note["topic"] != "no-source"}

    def awaited(self, path, text=WAIT):
        (wait,) = [w for w in self.json("hotspots", path)["waits"] if w["instruction"] == text]
        return wait["awaited"]


class Figures(Traced):
    def test_instructions_lines_and_loops_add_up_alike_from_either_form(self):
        for form in "table", "ui":
            with self.subTest(form):
                self.traced(form, table=form == "table", ui=form == "ui")
                report = self.json("hotspots", form)
                (kernel,), (hot_loop,) = report["kernels"], report["loops"]
                top, line = report["instructions"][0], report["lines"][0]
                self.assertEqual([kernel[key] for key in ("kernel", "waves", "dispatch_ids")],
                                 ["k()", 4, [1]])
                self.assertEqual(kernel["latency_cycles"] + kernel["idle_cycles"], 4 * CYCLES)
                self.assertEqual([kernel[key] for key in STATES[:1] + STATES[3:]], [160, 80])
                self.assertEqual([top[key] for key in ("instruction", "offset", "line", "hits",
                                                       "stall_cycles", "loop", "class")],
                                 [WAIT, 0x1610, 5, 40, 16000, 0, "wait"])
                self.assertEqual((line["line"], line["latency_cycles"], line["idle_cycles"]),
                                 (5, 16160, 160))
                self.assertEqual((hot_loop["line"], hot_loop["trips"], hot_loop["turns"]),
                                 (3, 10, 40))
                self.assert_close(hot_loop["percent"], 100 * 4460 / CYCLES)

    def test_an_inlined_instruction_counts_for_its_caller(self):
        self.traced()
        (row,) = [r for r in self.rows("hotspots", "out") if r["instruction"] == "s_barrier"]
        self.assertEqual([row[key] for key in ("file", "line", "inner_file", "inner_line")],
                         ["/a/k.hip", "6", "/opt/rocm/include/hip/a.h", "9"])

    def test_an_inner_loop_knows_the_outer(self):
        self.traced(functions={"k": [op("s_nop 0"), loop(3, op("v_mov_b32 v0, 0"),
                                                         loop(5, op("v_mov_b32 v1, 0"))), END]})
        self.assertEqual([(row["loop"], row["parent"], row["trips"], row["hits"])
                          for row in self.json("hotspots", "out")["loops"]],
                         [(0, None, 3, 4 * 36), (1, 0, 5, 4 * 30)])

    def test_the_waves_tell_when_a_load_was_issued(self):
        self.traced(waves=8)
        self.assertEqual(self.awaited("out"), [dict(
            instruction=LOAD, file="/a/k.hip", line=4, offset=0x1608, count=80,
            lead_instructions=1, lead_cycles=4, done_cycles=404)])
        self.assertEqual(self.json("hotspots", "out")["kernels"][0]["waves_per_simd"], 2)

    def test_without_waves_the_code_tells(self):
        self.traced(ui=False)
        (load,) = self.awaited("out")
        keys = "line", "count", "lead_instructions", "lead_cycles", "done_cycles"
        self.assertEqual([load[key] for key in keys], [4, None, 1, 4, None])

    def test_a_prefetch_is_awaited_in_the_next_turn(self):
        for gfxip, load, wait in ((9, LOAD, "s_waitcnt vmcnt(1)"),
                                  (12, "global_load_b32 v1, v[2:3], off", "s_wait_loadcnt 0x1")):
            self.traced(str(gfxip), {"k": [op("s_nop 0"), loop(6, op(load), op(wait, stall=100)),
                                           END]}, gfxip=gfxip)
            (awaited,) = self.awaited(gfxip, wait)
            keys = "count", "lead_instructions", "lead_cycles"
            self.assertEqual([awaited[key] for key in keys], [4 * 5, 3, 100 + 4 + 4])

    def test_a_flat_load_is_awaited_once(self):
        both = "s_waitcnt vmcnt(0) lgkmcnt(0)"
        functions = {"k": [op("flat_load_dword v1, v[2:3]"), op(both, stall=9), END]}
        self.traced("ui", functions)
        self.traced("table", functions, ui=False)
        self.assertEqual([row["count"] for row in self.awaited("ui", both)], [4])
        self.assertEqual(len(self.awaited("table", both)), 1)

    def test_a_barrier_of_radeon_is_waiting_though_it_has_no_stall(self):
        self.traced(functions={"k": [op("s_barrier", latency=96), END]}, ui=False)
        self.assert_mentions(self.waveprof("hotspots", "out"), "waiting 96 %", "barriers 96 %")

    def test_the_files_of_states_stand_in_for_those_of_waves(self):
        _, directory = self.traced()
        for path in directory.glob("se*"):
            path.unlink()
        for state in range(1, 5):
            write_json(directory / f"wstates{state}.json", dict(time=[5, 15, 45],
                                                                state=[state, 1, 0]))
        (kernel,) = self.json("hotspots", "out")["kernels"]
        self.assertEqual([kernel[key] for key in STATES], [40, 50, 60, 70])

    def test_a_called_function_counts_for_its_kernel(self):
        self.traced(functions={"f": [op("v_mov_b32 v0, 0"), op("s_setpc_b64 s[30:31]")],
                               "k": [op("s_swappc_b64 s[30:31], s[4:5]"), END]}, ui=False)
        self.assertEqual(self.hits("out"), [("k", 16)])
        self.assertEqual(sorted(row["function"] for row in self.rows("hotspots", "out")),
                         ["", "", "f", "f"])

    def test_the_threads_change_nothing(self):
        self.traced(waves=12)
        self.assertEqual(self.json("hotspots", "out", "--threads", 1),
                         self.json("hotspots", "out", "--threads", 5))


class Layouts(Traced):
    def test_any_part_may_be_named_and_counts_once(self):
        stats, directory = self.traced()
        shutil.copy(stats, self.root / "out/copy.csv")
        for path in "out", stats, directory, directory / "code.json", directory / "filenames.json":
            with self.subTest(path):
                (kernel,) = self.json("hotspots", path)["kernels"]
                self.assertEqual((kernel["hits"], kernel["states_from_waves"]), (4 * HITS, True))

    def test_renamed_compressed_and_indented(self):
        stats, directory = self.traced()
        for path in [stats, *directory.iterdir()]:
            text = path.read_text()
            text = json.dumps(json.loads(text), indent=1) if path != stats else text
            path.with_name(path.name + ".gz").write_bytes(gzip.compress(text.encode()))
            path.unlink()
        directory.rename(self.root / "out/before")
        self.assertEqual(self.hits("out"), [("k()", 4 * HITS)])
        self.assertEqual(self.awaited("out")[0]["done_cycles"], 404)

    def test_a_table_that_a_spreadsheet_sorted_and_added_up(self):
        stats, _ = self.traced(ui=False)
        header, *rows = csv.reader(stats.read_text().splitlines())
        rows.sort(key=lambda row: -int(row[5]))
        rows[0][2] = rows[0][2].replace(" ", "\xa0")
        rows.append(["Total", "", "", "252", "1", "1", "1", ""])
        with (self.root / "sheet.csv").open("w", encoding="utf-8-sig", newline="") as out:
            csv.writer(out, delimiter=";").writerows([header, *rows])
        self.assertEqual(self.rows("hotspots", "sheet.csv"), self.rows("hotspots", "out"))

    def test_a_pipe(self):
        stats, _ = self.traced(ui=False)
        done = subprocess.run([WAVEPROF, "hotspots", "/dev/stdin", "--format", "csv"], check=True,
                              input=stats.read_bytes(), capture_output=True)
        self.assertEqual(sum(int(row["hits"]) for row in csv_rows(done.stdout.decode())), 4 * HITS)

    def test_dispatches_and_agents_add_up_and_can_be_chosen(self):
        self.traced(functions={"short": SHORT, "_Z1kv": CODE})
        self.traced(dispatch=2, agent=7002, code_object=9, waves=2,
                    functions={"short": SHORT, "_Z1kv": CODE})
        self.assertEqual(self.hits("out"), [("k()", 6 * HITS), ("short", 12)])
        self.assertEqual(self.hits("out", "-d", 2, "-k", "short"), [("short", 4)])
        self.assertEqual(self.awaited("out")[0]["count"], 60)

    def test_kernels_of_one_name_with_other_code_stay_apart(self):
        self.traced(functions={"k": CODE})
        self.traced(functions={"k": SHORT}, dispatch=2)
        self.assertEqual(self.hits("out"), [("k", 4 * HITS), ("k", 8)])

    def beside_run(self):
        self.traced(dispatch=3)
        self.trace({"host/7_kernel_trace.csv": kernel_trace([("z", 2), ("z", 2), ("k()", 2),
                                                             ("k()", 2), ("z", 2)]),
                    "host/7_gfx942_code_object_id_2.out": b"\x7fELF",
                    "host/7_7001_shader_engine_0_3.att": b"\1\2"}, at="out")

    def test_beside_its_run(self):
        self.beside_run()
        self.assertEqual(self.kernels("out"), [("z", 3, 3e6), ("k()", 2, 2e6)])
        self.assertEqual(self.stderr, "")
        self.assert_mentions(self.waveprof("out"), "gfx942", "Thread trace of #1 k",
                             "waits for loads 89 %", "Next: waveprof hotspots out")
        self.assertEqual(self.notes("out", "-d", 3), {})
        self.assertIn("other dispatches", self.notes("out", "-d", 4)["hotspots"])
        self.assertIn("none of the selected", self.refusal("hotspots", "out", "-k", 0))
        self.waveprof("export", "out", "-o", "x.json")
        self.assertIn("leaves out the thread trace", self.stderr)

    def test_the_kernel_that_takes_most_of_the_run_comes_first(self):
        self.traced(functions={"_Z1zv": SHORT, "_Z1kv": CODE})
        self.trace({"7_kernel_trace.csv": kernel_trace([("z()", 2), ("z()", 2), ("k()", 2)])},
                   at="out")
        self.assertEqual([name for name, _ in self.hits("out")], ["z()", "k()"])
        self.assertIn("Thread trace of #0 z", self.waveprof("out"))

    def test_beside_a_database_that_has_no_kernels(self):
        """That is what --att leaves without --kernel-trace."""
        self.traced()
        self.trace({f"host/{name}": content
                    for name, content in traces.rocpd(traces.Run([])).items()}, at="out")
        self.assertEqual(self.json("hotspots", "out")["profile"]["gpu_arch"], "gfx942")
        self.assert_mentions(self.waveprof("out"), "1 dispatch of 1 kernel")
        self.assertEqual(self.notes("out"), {})
        self.assertIn("`waveprof hotspots out`", self.refusal("kernels", "out"))

    def test_a_trace_that_is_not_needed_is_not_opened(self):
        self.beside_run()
        for path in (self.root / "out").glob("ui_output*/*"):
            path.write_text("damaged")
        self.assertEqual(self.json("kernels", "out")["notes"], [])
        self.assertEqual(self.hits("out"), [("k()", 4 * HITS)])

    def test_a_kernel_that_the_run_lacks_does_not_join_its_times(self):
        self.traced()
        self.trace({"7_kernel_trace.csv": kernel_trace([("z", 2)])}, at="out")
        report = self.json("out")
        self.assertEqual([kernel["name"] for kernel in report["kernels"]], ["z"])
        self.assertIn("thread-trace-left-out", [note["topic"] for note in report["notes"]])
        self.assertEqual(self.hits("out"), [("k()", 4 * HITS)])

    def test_the_saved_code_names_the_target_also_for_a_named_table(self):
        stats, _ = self.traced()
        write(self.root / "out/host/7_gfx950_code_object_id_2.out", b"\x7fELF")
        for path in "out", stats:
            self.assertEqual(self.json("hotspots", path)["profile"]["gpu_arch"], "gfx950")

    @needs_corpus
    def test_in_a_workload_of_the_vendors_tool(self):
        workload = self.root / "w"
        shutil.copytree(CORPUS / "workload/aalanli-copy", workload, copy_function=shutil.copyfile)
        for path in [workload, *workload.rglob("*")]:
            path.chmod(0o755)
        hottest = self.kernels("w")[0][0]
        (sysinfo, *_) = sorted(workload.rglob("sysinfo.csv"))
        write_trace(sysinfo.parent / "att", {hottest: CODE})
        self.assertEqual(self.hits("w"), [(hottest, 4 * HITS)])
        self.assertIn("Thread trace of #0", self.waveprof("w"))

    def test_in_a_collected_directory_beside_samples(self):
        launches = kernel_trace([("k()", 2)])
        files = {"trace/7_kernel_trace.csv": launches, "pc_samples/8_kernel_trace.csv": launches,
                 "pc_samples/8_pc_sampling_stochastic.csv": table(hits(30, WAIT))}
        runs = [dict(name=name, kind=name.replace("_", "-"), state="done",
                     files=[path for path in files if path.startswith(name)])
                for name in ("trace", "pc_samples")]
        manifest = dict(format="waveprof profile", version=2, command=["./app"], runs=runs)
        self.trace({**files, "waveprof.json": json.dumps(manifest)}, at="p")
        self.traced("p/thread_trace")
        self.assertEqual([(row["samples"], row["hits"])
                          for row in self.json("hotspots", "p")["kernels"]],
                         [(30, None), (None, 4 * HITS)])
        self.assertIn("Thread trace of #0 k", self.waveprof("p"))


class Faults(Traced):
    def test_raw_files_alone(self):
        path = "out/7_7001_shader_engine_0_1.att"
        write(self.root / path, b"\1\2")
        for arguments in ["out"], [path], ["kernels", "out"], ["hotspots", "out"]:
            self.assert_mentions(self.refusal(*arguments), "raw thread trace", "--att-library-path")

    def test_an_empty_trace_names_a_busy_cu(self):
        stats, directory = self.traced(functions={})
        self.assert_mentions(self.refusal("out"), "no wave ran", "Launch more workgroups")
        write_json(directory / "occupancy.json", {
            "0": [[5, 2, 0, 0, 1, 1], [6, 3, 0, 0, 1, 1], [7, 3, 1, 0, 1, 1], [9, 2, 0, 0, 0, 1]],
            "dispatches": {"1": "k"}})
        self.assertIn("--att-target-cu 3", self.refusal("hotspots", stats))

    def test_an_empty_trace_among_others_is_counted(self):
        self.traced()
        self.traced(functions={}, dispatch=2)
        self.traced(functions={}, dispatch=3, ui=False)
        self.assertIn("2 of 3 thread traces", self.notes("out")["thread-trace-left-out"])

    def test_waves_that_do_not_end(self):
        self.traced(cut_after=9, ui=False)
        self.assert_mentions(self.notes("out")["thread-trace-cut-short"], "1 of 4 waves",
                             "--att-buffer-size")

    def test_a_table_that_is_cut_short(self):
        stats, _ = self.traced(ui=False)
        stats.write_text(stats.read_text()[:-25])
        self.assertIn("is cut short", self.notes("out")["thread-trace-cut-short"])

    def test_the_table_stands_in_for_a_cut_code_json(self):
        _, directory = self.traced()
        (directory / "code.json").write_text((directory / "code.json").read_text()[:200])
        self.assertEqual(self.hits("out"), [("k()", 4 * HITS)])
        self.assertEqual(list(self.notes("out")), ["unreadable-file"])

    def test_instructions_that_were_not_stitched(self):
        _, directory = self.traced()
        path = directory / "se0_sm0_sl0_wv0.json"
        wave = json.loads(path.read_text())
        for instruction in wave["wave"]["instructions"][3:5]:
            instruction[4] = 0
        write_json(path, {**wave, "num_insts": HITS + 5})
        self.assertIn(f"7 of {4 * HITS + 5}", self.notes("out")["thread-trace-gaps"])
        (load,) = self.awaited("out")
        self.assertEqual((load["count"], load["lead_instructions"]), (39, 1))

    def test_files_of_waves_that_are_missing_or_cut(self):
        _, directory = self.traced()
        (directory / "se0_sm0_sl0_wv0.json").unlink()
        (directory / "se0_sm1_sl0_wv0.json").write_text('{"wave":{"instructions":[[1,2')
        notes = self.notes("out")
        self.assertIn("only 3 of its 4 waves", notes["thread-trace-waves"])
        self.assert_mentions(notes["unreadable-file"], "se0_sm1_sl0_wv0.json", "cut short")

    def test_a_count_that_is_none(self):
        stats, _ = self.traced(ui=False)
        stats.write_text(stats.read_text().replace(",16000,16000,", ",16000,-1,"))
        self.assertIn(".csv:7: Stall is no count", self.refusal("hotspots", stats))

    def test_samples_for_the_viewer_are_no_trace(self):
        _, directory = self.traced(table=False)
        write_json(directory / "filenames.json", dict(thread_trace=False, pc_sampling=True))
        self.assertIn("PC samples", self.refusal("out"))


class Shown(Traced):
    def test_the_first_screen(self):
        self.traced(sources={"/a/k.hip": SOURCE})
        text = self.waveprof("out")
        self.assert_mentions(text, "1 dispatch of 1 kernel", "each runs 63 instructions in 4,518",
                             "waits for loads 89 %", "s += x;", "Next: waveprof hotspots out")
        self.assertLessEqual(len(text.splitlines()), 40)

    def test_a_wait_in_text_and_md(self):
        self.traced()
        for form in "text", "md":
            self.assertIn("global_load_dword at k.hip:4, issued 1 instruction (4 cycles) earlier",
                          self.waveprof("hotspots", "out", "--format", form, COLUMNS="200"))

    def source(self, *arguments):
        return self.json("hotspots", *arguments)["lines"][0]["source"]

    def test_source_text_comes_from_the_snapshot_and_else_from_the_disk(self):
        write(self.root / "src/k.hip", SOURCE.replace("s += x", "edited"))
        self.traced("with", sources={"/a/k.hip": SOURCE})
        self.traced("without")
        self.assertEqual(self.source("with", "--source", "src"), "s += x;")
        self.assertEqual(self.source("without", "--source", "src"), "edited;")

    def test_a_snapshot_stays_in_its_directory(self):
        write(self.root / "private", SOURCE)
        _, directory = self.traced(sources={"/a/k.hip": SOURCE})
        (directory / "source_0_k.hip").unlink()
        (directory / "source_0_k.hip").symlink_to(self.root / "private")
        self.assertIsNone(self.source("out"))
        (directory / "source_1").mkdir()
        write_json(directory / "snapshots.json",
                   {"/": {"a": {"k.hip": "source_1/../../../private"}}})
        self.assertIsNone(self.source("out"))

    def test_commands_that_need_times_point_to_hotspots(self):
        self.traced()
        for command in (["kernels"], ["metrics"], ["roofline"],
                        ["export", "-o", "x.json"]):
            self.assertIn("`waveprof hotspots out`", self.refusal(*command, "out"))

    def test_the_report_has_the_instructions(self):
        self.traced()
        self.assert_mentions(self.waveprof("report", "out", "-o", "-"), "v_add_f32 v0, v0, v1",
                             "global_load_dword at k.hip:4")

    @needs_corpus
    def test_real_loops(self):
        """The hits of a loop's first instruction, over those of the kernel's, give its trips."""
        for name, waves, trips in ("attention-mi300", 144, 64), ("sgemm-mi300", 16, 31):
            report = self.json("hotspots", CORPUS / "thread-trace" / name)
            self.assertEqual((report["kernels"][0]["waves"], report["loops"][0]["trips"]),
                             (waves, trips))
