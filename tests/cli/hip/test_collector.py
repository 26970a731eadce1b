"""`waveprof profile` with the collector hip, on real HIP programs and AMD's real runtime."""

import os
import shutil
import signal
import subprocess
import sys
import unittest
from collections import Counter

import null_gpu
import record_writer
from collecting import STANDIN, wait_for
from live import SWARM, Live
from support import WAVEPROF, environment, unwrapped, write

CC = os.environ.get("CC", "cc").split()
MPIRUN = ["mpirun", "--oversubscribe", "-n", "2"] + ["--allow-run-as-root"] * (os.geteuid() == 0)
ONCE = "waveprof: The program will run once, traced.\n"
# Nothing in its files tells of HIP, which it opens late and for itself, as PyTorch does.
LATE = """
import ctypes, os, sys, time
library = ctypes.CDLL(os.environ["STEPS"], os.RTLD_LOCAL)
for word in sys.argv[1:]:
    if word == "await-window":
        time.sleep(max(0, int(os.environ["WAVEPROF_TRACE_WINDOW"].split(":")[0]) / 1e9
                       - time.time() + 0.01))
    else:
        library.step(word.encode())
"""


class Collector(Live):
    runtime = null_gpu.DEBIAN

    def setUp(self):
        super().setUp()
        del self.variables["WAVEPROF_SYSROOT"]
        self.app = null_gpu.program("collected.hip", self.runtime)

    def late(self):
        self.variables["STEPS"] = null_gpu.program("collected.hip", self.runtime, link=["-shared"])
        self.variables["STEPS"] = str(self.variables["STEPS"])
        return sys.executable, "-S", write(self.root / "late.py", LATE)

    def on_gpu(self, *command, status=0, machine=(), **variables):
        done = null_gpu.run(*command, status=status, runtime=self.runtime, options=machine,
                            cwd=self.root, env={**self.variables, **variables})
        self.log, self.told = done.log, done.stderr
        return done.stdout

    def profile(self, *command, options=(), waveprof=(WAVEPROF,), **how):
        return self.on_gpu(*waveprof, "profile", "-p", "p", "--no-roof", *options, "--", *command,
                           **how)

    def assert_has(self, collector="hip", **counts):
        """The profile has these kernels, and the null GPU ran just those."""
        self.assertEqual((self.counts(), Counter(kernel.name for kernel in self.log.kernels),
                          self.manifest()["collector"]), (counts, counts, collector))

    def build(self, name, source, *options):
        subprocess.run([*CC, "-xc", "-", "-o", name, *options], input=source.encode(),
                       cwd=self.root, check=True)
        return self.root / name


@null_gpu.on_each_runtime
class Choice(Collector):
    def test_a_hip_program(self):
        shown = self.profile(self.app, "scale=5", "shift=2")
        self.assertEqual(self.told, ONCE)
        self.assert_mentions(shown, "(HIP trace)", "MI210", "HIP %d.%d" % self.runtime.version)
        self.assert_has(scale=5, shift=2)

    def test_python_that_loads_the_runtime_late_and_can_be_resumed(self):
        shown = self.profile(*self.late(), "scale=3")
        self.assertEqual(self.told, ONCE)
        self.assertIn("(HIP trace)", shown)
        self.assert_has(scale=3)
        self.assertIn(dict(key="max_mclk", value="1600"), self.manifest()["gpu"])
        self.profile(*self.late(), "scale=3", options=["--resume"])
        self.assertIn("the program will not run", self.told)
        self.assertEqual((self.log.pids, self.manifest()["collector"]), ([], "hip"))

    def test_the_users_tools_are_kept_beside_a_waveprof_in_an_odd_place(self):
        place = self.root / 'a "b\\ c'
        place.mkdir()
        for file in WAVEPROF, *SWARM.parent.glob("libwaveprof-*.so"):
            shutil.copy(file, place)
        tool = self.build("tool.so", 'int puts(const char *);\n'
                          'int OnLoad(void) { return puts("the tool was loaded") >= 0; }',
                          "-shared", "-fPIC")
        shown = self.profile(self.app, "scale=1", "print=LD_PRELOAD",
                             "print=HSA_TOOLS_ROCPROFILER_V1_TOOLS", waveprof=[place / "waveprof"],
                             HSA_TOOLS_LIB=tool, LD_PRELOAD="libm.so.6")
        self.assert_mentions(shown, "the tool was loaded", "LD_PRELOAD=libm.so.6:", "V1_TOOLS=1")
        self.assert_has(scale=1)


class TwoRuntimes(Collector):
    def test_opencl_that_only_a_script_starts(self):
        shown = self.profile("sh", "-c", '"$SWARM" mended 2', SWARM=SWARM)
        self.assertEqual((self.told, self.counts(), self.manifest()["collector"]),
                         (ONCE, dict(advance=3), "opencl"))
        self.assertIn("(OpenCL trace)", shown)

    def test_a_program_that_uses_both(self):
        self.profile("sh", "-c", '"$0" mended 2 && "$1" scale=4', SWARM, self.app)
        self.assertEqual((self.counts(), self.manifest()["collector"]),
                         (dict(advance=3, scale=4), "hip+opencl"))

    def test_an_untraced_process_fails_the_run_only_if_it_launched_kernels(self):
        for step, status in ("upload=64", 0), ("shift=1", 1):
            self.profile("sh", "-c", f'"$0" scale=1 && WAVEPROF_HIP_METHOD=callback "$0" {step}',
                         self.app, status=status)
            self.assertIn("ran untraced, because", unwrapped(self.told))
            self.assertEqual(self.counts(), dict(scale=1))

    def test_a_file_that_cannot_be_read_fails_the_run(self):
        self.profile("sh", "-c", '"$0" scale=1 && echo x >"$WAVEPROF_TRACE_DIRECTORY/1.wpr"',
                     self.app, status=1)
        self.assertIn("a file of the collector's is incomplete", unwrapped(self.told))
        self.assertEqual(self.counts(), dict(scale=1))

    def test_what_rocms_opencl_submits_is_left_to_the_opencl_tracer(self):
        """HIP and OpenCL share the code that submits, so HIP under that name stands in for it."""
        (self.root / "libamdocl64.so").symlink_to(self.runtime.library())
        script = ["sh", "-c", 'LD_PRELOAD=$PWD/libamdocl64.so:$LD_PRELOAD "$APP" upload=4000000 '
                  'scale=4 && "$SWARM" mended 2']
        shown = self.profile(*script, APP=self.app, SWARM=SWARM)
        self.assertEqual((self.counts(), len(self.log.kernels), self.manifest()["collector"]),
                         (dict(advance=3), 4, "opencl"))
        self.assertIn("(OpenCL trace)", shown)
        self.assertEqual(self.rows("query", "p", "SELECT * FROM copies WHERE bytes = 4000000"), [])
        self.profile(*script, options=["--collector", "hip"], APP=self.app, SWARM=SWARM)
        self.assert_has(scale=4)


class Course(Collector):
    def test_a_program_under_the_address_sanitizer(self):
        program = null_gpu.program("collected.hip", link=["-fsanitize=address"])
        self.profile(program, "scale=2", ASAN_OPTIONS="detect_leaks=0:use_sigaltstack=0")
        self.assert_has(scale=2)
        # The null GPU allows preloading by itself, so this one runs without it.
        self.waveprof("profile", "-p", "q", "--collector", "hip", "--", program, "exit=7", status=7)

    def test_children_and_failing_statuses_resumed_and_replaced(self):
        command = ["sh", "-c", '[ -e ready ] || exit 5; "$0" scale=2; "$0" scale=3 shift=1 exit=7',
                   self.app]
        self.profile(*command, status=5)
        write(self.root / "ready", "")
        self.assertIn("scale", self.profile(*command, options=["--resume"], status=7))
        self.assert_has(scale=5, shift=1)
        self.profile(self.app, "exit=3", status=3)
        self.assertIn("The earlier profile is now p.1", self.told)
        self.assertEqual(self.counts("p.1"), dict(scale=5, shift=1))

    def test_a_wrong_name_costs_one_run_and_keeps_the_trace(self):
        self.profile(self.app, "scale=2", options=["-k", "scael"], status=1)
        self.assertIn('no kernel named "scael"; the only one is "scale"', self.told)
        self.assert_has(scale=2)

    def test_gpus_are_counted_as_waveprof_devices_lists_them(self):
        steps = ["scale=2", "device=1", "shift=3"]
        three = dict(machine=["--gpus", "3"], ROCR_VISIBLE_DEVICES="2,0")
        shown = self.profile(self.app, *steps, options=["--device", "2"], **three)
        self.assertIn("Work 2 of 5 dispatches, 1 kernel", unwrapped(shown))
        rows = self.rows("query", "p", "SELECT name, gpu FROM dispatches")
        self.assertEqual([(row["name"], int(row["gpu"])) for row in rows],
                         [("scale", 2)] * 2 + [("shift", 0)] * 3)
        self.profile(*self.late(), *steps, options=["--device", "1"], status=1, **three)
        self.assertIn("--device 1 selects nothing: the program used others, such as 2", self.told)
        self.profile(self.app, *steps, options=["--device", "3"], status=1, **three)
        self.assertEqual(("the GPUs are 0 to 2" in self.told, self.log.pids), (True, []))

    def start(self, *options):
        """Gives a waveprof whose program has finished its kernels, and waits for a signal."""
        process = subprocess.Popen(
            null_gpu.command_line(WAVEPROF, "profile", "-p", "p", "--no-roof", *options, "--",
                                  self.app, "scale=3", "touch=ready", "pause"),
            cwd=self.root, env=environment(**self.variables), stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        wait_for((self.root / "ready").exists)
        return process

    def test_ctrl_c_keeps_the_trace(self):
        process = self.start()
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(60), self.counts(), self.manifest()["runs"][0]["state"]),
                         (130, dict(scale=3), "interrupted"))

    def test_a_timeout_ends_the_program(self):
        self.profile(self.app, "pause", options=["--timeout", "0.2"], status=143)
        self.assert_mentions(self.told, "passed the timeout", "No kernel was recorded.")
        self.assertEqual(self.manifest()["runs"][0]["state"], "timed-out")

    def test_a_delay(self):
        self.profile(*self.late(), "await-window", "scale=3", options=["--delay", "0.2"])
        self.assert_has(scale=3)
        self.profile(self.app, "scale=3", options=["--delay", "1h", "--duration", "1"], status=1)
        self.assertIn("No kernel was launched during the recording", self.told)

    def ranks(self):
        return {row["rank"]: row["n"] for row in self.json(
            "query", "p", "SELECT rank, count(*) n FROM dispatches GROUP BY 1")["rows"]}

    def test_the_workers_of_torchrun(self):
        self.profile(STANDIN / "torchrun", "--nnodes=2", "--node-rank=1", "--nproc-per-node=2",
                     self.late()[-1], "device=LOCAL_RANK", "scale=RANK", machine=["--gpus", "2"])
        self.assert_has(scale=5)
        self.assertEqual(self.ranks(), {2: 2, 3: 3})

    @unittest.skipUnless(shutil.which("mpirun"), "needs Open MPI")
    def test_mpirun_inside_and_outside(self):
        command = [*self.late(), "scale=2", "shift=OMPI_COMM_WORLD_RANK"]
        for how in (dict(waveprof=[*MPIRUN, WAVEPROF]),
                    dict(options=["--launcher", " ".join(MPIRUN)])):
            self.assertEqual(self.profile(*command, **how).count("Findings"), 1)
            self.assertNotRegex(self.told, "warning|counters")
            self.assert_has(scale=4, shift=1)
            self.assertEqual(self.ranks(), {0: 2, 1: 3})


class Refusals(Collector):
    def refused(self, *command, status=1, **how):
        self.profile(*command, status=status, **how)
        self.assertEqual((self.log.pids, (self.root / "p").exists()), ([], False))
        return self.told

    def test_what_needs_rocprofv3(self):
        for options, status, words in (
                (["--pmc", "SQ_WAVES"], 1, "the collector hip has no hardware counters; rocprofv3"),
                (["--thread-trace"], 2, "rocprofv3 of ROCm 7.0 or later, and the collector is hip"),
                (["-b", "21"], 2, "PC sampling needs rocprofv3, and the collector is hip\n")):
            self.assertIn(words, self.refused(self.app, options=options, status=status))
        self.on_gpu(WAVEPROF, "profile", "-p", "p", "--pid", os.getpid(), status=1)
        self.assert_mentions(self.told, "cannot attach", "rocprofv3 of ROCm 7.1")

    def test_a_plan_tells_of_the_one_run(self):
        self.assertIn("1: a trace, and 0 counter", self.profile(self.app, options=["--plan"]))
        self.assertEqual((self.log.pids, (self.root / "p").exists()), ([], False))
        self.assertIn("--arch shows the passes", self.told)
        for options in ["--set", "full"], ["--arch", "gfx90a"]:
            self.assertIn("SQ_WAVES", self.profile(self.app, options=["--plan", *options]))

    def runtime_with(self, *symbols):
        self.build("libhsa-runtime64.so", "".join(f"int {name}(void) {{ return 0; }}\n" for name in
                                                  ["hsa_init", *symbols]), "-shared", "-fPIC")
        return self.build("plain", "int hsa_init(void);\nint main(void) { return hsa_init(); }",
                          "-L.", "-lhsa-runtime64", f"-Wl,-rpath,{self.root}")

    def test_a_runtime_that_cannot_be_traced(self):
        program = self.runtime_with()
        self.assert_mentions(self.refused(program), "trace a ROCm before 5.0", "use rocprofv3")
        self.assertIn("hip,broken,",
                      self.on_gpu(WAVEPROF, "doctor", "--format=csv", program, status=1))
        self.assert_mentions(self.refused(self.runtime_with("hsa_amd_ais_file_read")),
                             "ROCm 7.2 or later", "uses HSA without HIP", "use rocprofv3")

    def test_a_method_that_cannot_be(self):
        self.assertIn("cannot trace ROCm 5", self.refused(self.app, WAVEPROF_HIP_METHOD="callback"))
        self.assertIn("takes intercept, callback or records",
                      self.refused(self.app, status=2, WAVEPROF_HIP_METHOD="magic"))

    def test_no_gpu(self):
        self.assertIn("hides every GPU", self.refused(self.app, ROCR_VISIBLE_DEVICES="5"))


class Silences(Collector):
    def silence(self, *command, status=1, **how):
        self.profile(*command, status=status, **how)
        self.assertIn("o kernel was recorded. ", self.told)
        return self.told

    def test_the_tracer_was_never_loaded(self):
        static = self.build("static", "int main(void) { return 0; }", "-static")
        self.assertIn("never loaded", self.silence(static, options=["--collector", "hip"]))

    def test_hip_never_started(self):
        self.assertIn("HIP never started in the program. Either it made no HIP call",
                      self.silence(self.app, options=["--collector", "hip"]))
        self.assertIn("made no OpenCL call, and HIP never started", self.silence("true"))
        self.assertEqual(self.manifest()["collector"], "hip or opencl")

    def test_only_a_copy(self):
        self.assertIn("started HIP or HSA and copied memory, but launched no kernel",
                      self.silence(*self.late(), "upload=4000000"))
        self.assertEqual(self.manifest()["collector"], "hip")

    def test_a_program_that_fails_for_want_of_a_gpu(self):
        self.silence(*self.late(), "device=0", status=9, HIP_VISIBLE_DEVICES="4")
        self.assert_mentions(self.told, "hides every GPU", "unset HIP_VISIBLE_DEVICES")
        self.assertIn("is older than gfx1100",
                      self.silence(self.app, "device=0", status=9, machine=["--arch", "gfx1100"]))

    def test_a_runtime_that_is_refused_only_once_it_runs(self):
        self.assert_mentions(self.silence(*self.late(), "scale=2", WAVEPROF_HIP_METHOD="callback"),
                             "cannot trace safely", "use rocprofv3")
        self.assertEqual(len(self.log.kernels), 2)

    def test_a_script_that_replaces_the_list_of_tools(self):
        self.assertIn("its runtime did not load the tracer",
                      self.silence("env", "HSA_TOOLS_LIB=", self.app, "scale=1"))

    def test_regions_that_a_script_never_begins(self):
        self.assertIn("No kernel was launched between roctxProfilerResume",
                      self.silence(*self.late(), "scale=1", options=["--selected-regions"]))

    def test_ranks_that_all_do_nothing_are_told_of_once(self):
        told = []
        for rank, status in (0, 0), (1, 1):
            self.profile("true", status=status, OMPI_COMM_WORLD_RANK=rank, OMPI_COMM_WORLD_SIZE=2)
            told.append("HIP never started" in self.told)
        self.assertEqual(told, [False, True])

    def test_launches_without_a_dispatch(self):
        records = record_writer.HipRecords().call("hipLaunchKernel", 0, 9)
        write(self.root / "1.wpr", records.exit().data)
        self.assert_mentions(self.silence("sh", "-c", 'cp 1.wpr "$WAVEPROF_TRACE_DIRECTORY"'),
                             "HIP launched kernels, but the collector hip saw no dispatch")
