"""Wherever the analysis says that a command or an option would record something, it does.

Each test finds such a sentence in the output, runs the command that it names on the stand-in, and
looks for what was promised. `Completeness` fails on a sentence in the source that no test claims.
"""

import os
import re
import shlex
import shutil
import subprocess
import unittest

import binaries
import record_writer
import traces
from collecting import APP, ONE_PASS, STANDIN, Collecting, wait_for
from counted import counted
from support import CHECKOUT, WAVEPROF, environment, has_curses, unwrapped, write

STEPS = [{"copy": 12345}, {"range": "step", "steps": [{"repeat": 3, "steps": [
    {"launch": "hot", "ns": 900_000, "grid": 2**22}, {"launch": "cold", "grid": 2**22}]}]},
    {"sync": True}]
NEW = "workloads/new"
CLAIMED = []

# Text that names a way to collect: a command of ours or of AMD's, or one of their options.
NAMES_A_WAY = re.compile(r"waveprof profile|`rocprof|rocprof\w* -|--[a-z-]+-trace\b|"
                         r"--(pc-sampling|set|resume|launches|cover|timestamp|pmc|collector)\b")
# Where the commands are defined and explained, as opposed to being advised.
NO_ANALYSIS = re.compile(r"src/(collect|store|cli/(help|option_table|command_table|parser|"
                         r"commands/(profile|doctor)))|data/commands.txt")
NO_PROMISES = {
    "--pc-sampling-method takes": "it refuses a value",
    "--pc-sampling-interval takes": "it refuses a value",
    "Nsight Systems records them with --cuda-graph-trace": "NVIDIA's tools have no stand-in",
    "the workload directory that `rocprof-compute profile` wrote": "it names a directory",
    "rocprofv3 --pmc SQ_WAVES -- ./app": "an example of a fix, which is in what precedes it",
    "rocprofv3 --runtime-trace -- ./app": "an example of a fix, which is in the program's options",
}


def keeps(*sentences):
    """Claims the source's sentences that have one of these parts."""
    CLAIMED.extend(sentences)
    return lambda test: test


def texts_of(path):
    """The strings of a C file, with adjacent ones joined; or the paragraphs of a data file."""
    text = path.read_text()
    if path.suffix == ".txt":
        text = re.sub(r"\n +", " ", re.sub(r"(?m)^#.*", "", text))
        return text.splitlines()
    string = r'"(?:\\.|[^"\\\n])*"'
    runs = re.findall(rf"/\*.*?\*/|'(?:\\.|[^'\\])'|((?:{string}[\s\\]*)+)", text, re.S)
    return ["".join(part[1:-1] for part in re.findall(string, run)) for run in runs]


class Completeness(unittest.TestCase):
    def test_each_sentence_has_a_test_and_each_test_a_sentence(self):
        paths = [*CHECKOUT.glob("src/**/*.[ch]"), *CHECKOUT.glob("data/**/*.txt")]
        found = [text for path in paths if not NO_ANALYSIS.match(str(path.relative_to(CHECKOUT)))
                 for text in texts_of(path)
                 # An option with no words around it is a part of a sentence that is found itself.
                 if NAMES_A_WAY.search(text) and not re.fullmatch(r"(--\S+ ?(\w+ )?)+", text)]
        known = [*CLAIMED, *NO_PROMISES]

        def is_known(text):
            return any(text == part[1:] if part[0] == "=" else part in text for part in known)
        self.assertEqual([text for text in found if not is_known(text)], [])
        self.assertEqual([part for part in known
                          if not any(part.lstrip("=") in text for text in found)], [])


class Promises(Collecting):
    def setUp(self):
        super().setUp()
        self.program(STEPS)

    def said(self, *arguments):
        """All that a command prints, whatever its status."""
        done = subprocess.run([WAVEPROF, *map(str, arguments)], cwd=self.root, text=True,
                              env=environment(), stdin=subprocess.DEVNULL, capture_output=True)
        return unwrapped(done.stdout + done.stderr)

    def follow(self, text, after, **variables):
        """Runs the first `waveprof profile` command behind those words, into NEW."""
        self.assertIn(after, text)
        command = re.search(r"waveprof profile ([^`]*?-- [^`]+?)(`|$)", text[text.index(after):])[1]
        words = shlex.split(command.replace("NAME...", "SQ_WAVES")
                            .replace("-- APP", f"-- {APP} scenario.json"))
        self.waveprof("profile", "-p", NEW, "--overwrite", *words, **self.variables, **variables)

    def kept(self, arguments, after, **variables):
        """Follows the advice of a command on workloads/p, and gives what it then says of NEW."""
        self.follow(self.said(*arguments, "workloads/p"), after, **variables)
        shown = unwrapped(self.waveprof(*arguments, NEW) + self.stderr)
        self.assertNotIn(after, shown)
        return shown

    def record(self, options, into="workloads/p", collector="rocprofv3", **variables):
        """Runs one of AMD's collectors by hand."""
        shutil.rmtree(self.root / into, ignore_errors=True)
        (self.root / into).mkdir(parents=True)
        place = ["-f", "csv", "-d", into, "--"] if collector == "rocprofv3" else [
            "-o", f"{into}/r.csv"]
        subprocess.run([STANDIN / collector, *options, *place, APP, "scenario.json"], check=True,
                       cwd=self.root, env=environment(**variables), stdin=subprocess.DEVNULL,
                       capture_output=True)

    def option_behind(self, words, *arguments):
        found = re.search(re.escape(words) + r" (--[\w-]+(?: on)?)", self.said(*arguments))
        return found[1].split()

    def count(self, rows):
        return self.json("query", NEW, f"SELECT count(*) n FROM {rows}")["rows"][0]["n"]

    @keeps("`waveprof profile %s%s-- APP` would record them")
    def test_all_that_is_unchecked(self):
        self.record(["--kernel-trace", "--memory-copy-trace"])
        self.assert_mentions(self.said("workloads/p"), "no host calls", "no sizes", "(no counters)")
        self.kept([], "Unchecked")
        self.assertEqual((self.count("copies WHERE bytes = 12345"), self.count("calls")), (1, 8))
        self.record(["--pmc", "SQ_WAVES"])
        self.assert_mentions(self.said("workloads/p"), "(no trace)", "too few", "ROCm 6.4 on")
        self.kept([], "Unchecked", STANDIN_ROCM="6.4")
        self.profile("--set", "trace", "--overwrite", "-p", "old", STANDIN_ROCM="6.3")
        self.assert_mentions(self.said("old"), "no registers")
        self.follow(self.said("old"), "Unchecked", STANDIN_ROCM="6.3")
        self.assertNotIn("no registers", self.said(NEW))

    @keeps("rocprofv3 records them with --kernel-trace", "It takes rocprofv3's --rccl-trace and",
           " in a trace; `waveprof profile --set trace -- APP` records one")
    def test_collectives(self):
        def found():
            return [(row["kind"], row["transfer_ns"])
                    for row in self.json("collectives", NEW)["collectives"]]
        self.program([*STEPS, {"rccl": "ncclAllReduce", "ns": 5000}])
        self.record(["--rccl-trace"])
        self.record(["--rccl-trace",
                     *self.option_behind("records them with", "collectives", "workloads/p")], NEW)
        self.assertEqual([time for _, time in found()], [5000])
        self.record(["--kernel-trace"])
        options = re.search(r"rocprofv3's (--\S+) and (--[\w-]+)",
                            self.said("collectives", "workloads/p")).groups()
        self.record(["--kernel-trace", *options], NEW)
        self.assertEqual(found(), [("all_reduce", 5000)])
        self.record(["--pmc", "SQ_WAVES"])
        self.kept(["collectives"], "has no collectives")
        self.assertEqual(found(), [("all_reduce", 5000)])

    def test_a_trace_alone_is_advised_where_it_is_enough(self):
        self.profile()
        (self.root / "workloads/p/waveprof.json").unlink()
        shutil.rmtree(self.root / "workloads/p/trace")
        self.assert_mentions(self.said("workloads/p"), "(no trace). `waveprof profile --set trace")
        self.follow(self.said("workloads/p"), "Unchecked")
        self.assertNotRegex(self.said(NEW), "no trace|no host calls|no sizes")

    @keeps("and %s has %s. `waveprof profile %s-- APP` collects them",
           "roofline were not collected. `waveprof profile %s-- APP` collects them all",
           "`waveprof profile %s--pmc NAME... -- APP` records some",
           "so it has no metrics. `waveprof profile %s--cover 100 -- APP` records them")
    def test_counters_of_a_kernel_that_the_usual_choice_leaves_out(self):
        self.profile(*ONE_PASS)
        self.kept(["-k", "cold"], "Unchecked")
        self.assertIn("SQ_WAVES", self.kept(["metrics", "--counters", "-k", "cold"], "no counters"))
        self.kept(["report", "-o", "-"], "so it has no metrics")
        self.assertIn("FLOP", self.kept(["roofline", "-k", "cold"], "a roofline needs"))
        self.profile()
        self.kept(["roofline"], "Some counters of the roofline", STANDIN_ROCM="6.4")

    def test_what_the_collector_hip_cannot_record(self):
        """The advice must work for a user who has chosen that collector for good."""
        records = record_writer.HipRecords().launch("hot", 0, 5000, 905_000)
        write(self.root / "workloads/p/1.wpr", records.exit().data)
        self.variables.update(ROCPROF="hip", PATH=f"{STANDIN}:{os.environ['PATH']}")
        for arguments, after in (([], "Unchecked"), (["metrics", "--counters"], "no counters"),
                                 (["report", "-o", "-"], "so it has no metrics"),
                                 (["roofline"], "a roofline needs"),
                                 (["hotspots"], "has no PC samples")):
            self.kept(arguments, after)

    @keeps("These dispatches have no counters. `waveprof profile %s-- APP` records them")
    @unittest.skipUnless(has_curses() and shutil.which("tmux"), "needs ncursesw and tmux")
    def test_counters_in_the_terminal(self):
        def tmux(*words):
            return subprocess.run(["tmux", "-f", "/dev/null", "-S", "socket", *words], text=True,
                                  cwd=self.root, capture_output=True, env=environment()).stdout

        def screen_with(text):
            wait_for(lambda: text in tmux("capture-pane", "-p", "-J"))
            return tmux("capture-pane", "-p", "-J")
        self.profile(*ONE_PASS)
        self.addCleanup(tmux, "kill-server")
        tmux("new-session", "-d", "-x", "200", WAVEPROF, "view", "-k", "cold", "workloads/p")
        screen_with("? help")
        tmux("send-keys", "Tab", "Enter", "End")
        self.follow(unwrapped(screen_with("no counters. `")), "have no counters")
        self.assertIn("SQ_WAVES", self.waveprof("metrics", "--counters", "-k", "cold", NEW))

    @keeps("`waveprof profile --set full %s-- APP` records all")
    def test_what_a_row_of_metrics_lacks(self):
        self.variables["STANDIN_GPU"] = "gfx90a"
        self.profile(*ONE_PASS)
        self.kept(["metrics", "-b", "2", "3", "16", "17", "-k", "cold", "-p"], "What a row lacks")

    @keeps("no run without counters. `waveprof profile -- APP` records both",
           "needs AMD's counters. `waveprof profile -- APP` collects them on an AMD GPU")
    def test_a_timeline_and_a_roofline_for_profiles_of_other_tools(self):
        self.record(["--pmc", "SQ_WAVES"])
        self.kept(["report", "-o", "-"], "There is no timeline")
        self.follow(self.said("roofline", self.trace(traces.nsys_db(traces.RUN))), "NVIDIA")
        self.assertIn("FLOP", self.waveprof("roofline", NEW))

    @keeps("`waveprof profile --set trace -- APP` records a readable profile",
           "`waveprof profile -- APP` runs a program", "=waveprof profile -- APP")
    def test_a_profile_in_the_place_of_another_file(self):
        self.follow(self.said(write(self.root / "a.pftrace", b"\x0a\x02\x50\x01" * 9)), "Perfetto")
        self.assertEqual(self.count("dispatches"), 6)
        path = write(self.root / "a.hsaco", binaries.code_object("gfx942", binaries.kernel()))
        for words, after in ([path], "This is a binary"), (["inspect", path], "Next:"):
            self.follow(self.said(*words), after)
            self.assertEqual(self.counted(path=NEW), dict(hot=3))

    @keeps("record them with `waveprof profile %s--pc-sampling-method %s -- %s`",
           "A shorter --pc-sampling-interval or a longer run gives more")
    def test_pc_samples(self):
        write(self.root / "rocm/.info/version", "6.4.1")
        for variables in dict(STANDIN_ROCM="6.4", ROCM_PATH=str(self.root / "rocm")), {}:
            self.profile("--set", "trace", **variables)
            shown = self.kept(["hotspots"], "has no PC samples", **variables)
        before = self.json("hotspots", NEW)["kernels"][0]["samples"]
        self.profile("--set", "trace", "--pc-sampling-method", "stochastic",
                     re.search(r"A shorter (--\S+)", shown)[1], 2**19)
        self.assertEqual(self.json("hotspots", "workloads/p")["kernels"][0]["samples"], 2 * before)

    def install_decoder(self):
        return str(write(self.root / "lib/librocprof-trace-decoder.so", "").parent)

    def traced_kernels(self):
        return [row["kernel"] for row in self.json("hotspots", NEW)["kernels"]]

    @keeps("=waveprof profile --thread-trace", "= -k %u --resume",
           "`waveprof profile --thread-trace -- APP` shows where", "--thread-trace in its place",
           "`waveprof profile --thread-trace` or rocprofv3 --att records one")
    def test_a_thread_trace(self):
        self.variables["LD_LIBRARY_PATH"] = self.install_decoder()
        waiting = self.workload(counted(lds=0.2, SQ_WAIT_ANY=8 * 10**7, SQ_WAVE_CYCLES=10**8))
        self.follow(self.json(waiting)["kernels"][0]["verdict_advice"], "Counters do not tell")
        self.assertEqual(self.traced_kernels(), ["hot"])
        offer = self.profile().partition("Next: ")[2]
        self.assertIn("--thread-trace in its place", self.said("hotspots", "workloads/p"))
        self.assertIn("profile --thread-trace -k 0 --resume", offer)
        self.assertIn("code.memory-wait", self.waveprof(*shlex.split(offer)[1:], **self.variables))

    @keeps("or give --att-library-path, and record again", "--kernel-trace records the times",
           "so give rocprofv3 --att-target-cu %u")
    def test_options_of_rocprofv3_for_a_thread_trace(self):
        decoder = self.install_decoder()
        self.record(["--att"], LD_LIBRARY_PATH=decoder, STANDIN_FAULT="undecoded")
        options = ["--att", *self.option_behind("or give", "workloads/p"), decoder]
        self.record(options, NEW)
        self.assertEqual(sorted(self.traced_kernels()), ["cold", "hot"])
        self.record(options + self.option_behind("and rocprofv3", "kernels", NEW), NEW)
        self.assertEqual(self.count("dispatches WHERE duration_ns = 900000"), 3)
        self.program([{"launch": "small", "grid": 256}])
        self.record(options)
        advice = re.search(r"so give rocprofv3 (\S+) (\d+)", self.said("workloads/p")).groups()
        self.record([*options, *advice], NEW)
        self.assertEqual(self.traced_kernels(), ["small"])

    @keeps("text = `waveprof profile -- APP` does", "counters of `waveprof profile`")
    def test_the_usual_counters_tell_the_rate_of_memory(self):
        partial = self.workload(counted(memory=0.9, TCC_EA_WRREQ_sum=""))
        self.follow(self.json(partial)["kernels"][0]["verdict_advice"], "Count its writes")
        self.assertIn("The busiest resource is device memory", self.said(NEW))

    @keeps("not made; the same `waveprof profile` with --resume adds",
           "is gone; the same `waveprof profile` with --resume makes it again")
    def test_runs_that_are_missing(self):
        self.program([*STEPS, {"exit": 1, "run": 2}])
        options = ["--pmc", "GRBM_COUNT", "GRBM_GUI_ACTIVE", "GRBM_SPI_BUSY", "SQ_WAVES"]
        self.profile(*options, status=1)
        for words in "not made", "is gone":
            self.profile(*options, *self.option_behind(
                f"{words}; the same `waveprof profile` with", "workloads/p"))
            self.assertEqual(self.counted("GRBM_SPI_BUSY"), dict(hot=3))
            self.assertNotIn("--resume", self.said("workloads/p"))
            shutil.rmtree(self.root / "workloads/p/pass_2")

    @keeps("which rocprofv3 records with --marker-trace", "as --kernel-trace would",
           "Recording with --kernel-trace names the kernels", "rocprof needs --timestamp on")
    def test_options_of_amds_collectors(self):
        self.record(["--kernel-trace"])
        self.record(["--kernel-trace", *self.option_behind(
            "records with", "workloads/p", "--range", "step")], NEW)
        self.assertEqual(self.count("ranges WHERE name = 'step'"), 1)
        next(self.root.glob("workloads/p/*/*kernel_trace.csv")).unlink()
        self.record(self.option_behind("asked for, as", "workloads/p"), NEW)
        self.assertEqual(self.count("dispatches"), 6)

        sampling = ("--pc-sampling-beta-enabled --pc-sampling-method host_trap "
                    "--pc-sampling-unit time --pc-sampling-interval 100").split()
        self.record(sampling)
        self.record(sampling + self.option_behind("Recording with", "hotspots", "workloads/p"), NEW)
        self.assertEqual([row["kernel"] for row in self.json("hotspots", NEW)["kernels"]],
                         ["hot", "cold"])

        counters = ["-i", write(self.root / "in.txt", "pmc: SQ_WAVES\n")]
        self.record(counters, collector="rocprof", STANDIN_GPU="gfx90a")
        self.record(counters + self.option_behind("rocprof needs", "workloads/p"), NEW, "rocprof",
                    STANDIN_GPU="gfx90a")
        self.assertEqual(self.count("dispatches WHERE duration_ns = 900000"), 3)
