"""`waveprof profile` with our own tracer, from the program to the findings."""

import fcntl
import os
import shutil
import socket
import subprocess
import unittest

from collecting import STANDIN
from live import SWARM, Live
from support import WAVEPROF, environment, snapshot, write
from test_profile_ranks import MPIRUN

CC = os.environ.get("CC", "cc").split()
PYTHON = "/usr/bin/python3"
HAS_PYOPENCL = os.path.exists(PYTHON) and subprocess.run(
    [PYTHON, "-c", "import pyopencl"], capture_output=True).returncode == 0
SCRIPT = """
import ctypes, os, sys, time
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[-1:])
queue = cl.CommandQueue(context)
twice = cl.Program(context, "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")
twice = twice.build().twice
values = numpy.ones(1000, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
cl.enqueue_copy(queue, buffer, values)
for _ in range(7):
    twice(queue, (1000,), (50,), buffer)
cl.enqueue_copy(queue, values, buffer)
print("sum", values.sum(), sys.argv[2:], flush=True)
exec(sys.argv[1])
"""


class Strangers(Live):
    @unittest.skipUnless(shutil.which("clpeak"), "needs clpeak")
    def test_clpeak(self):
        self.assertIn("Kernel launch latency", self.profile("clpeak", "--kernel-latency"))
        self.assertEqual(sum(self.counts().values()), 20_002)

    @unittest.skipUnless(shutil.which("clblast_test_xaxpy"), "needs CLBlast's tests")
    def test_clblast(self):
        self.assertRegex(self.profile("clblast_test_xaxpy"), r"(?s)0 test\(s\) failed.*Findings")
        self.assertEqual(sum(self.counts().values()), 144)


@unittest.skipUnless(HAS_PYOPENCL, "needs pyopencl")
class Python(Live):
    def script(self, last_line, *words, **how):
        return self.profile(PYTHON, write(self.root / "s.py", SCRIPT), last_line, *words, **how)

    def test_the_workers_of_torchrun_keep_their_numbers(self):
        self.profile(STANDIN / "torchrun", "--nnodes=2", "--node-rank=1", "--nproc-per-node=2",
                     "--no-python", PYTHON, write(self.root / "s.py", SCRIPT),
                     "if os.environ['RANK'] == '3': twice(queue, (50,), None, buffer).wait()")
        rows = self.json("query", "p", "SELECT rank, count(*) n FROM dispatches GROUP BY 1")["rows"]
        self.assertEqual(rows, [dict(rank=2, n=7), dict(rank=3, n=8)])

    def test_its_work_its_words_and_its_manifest(self):
        self.assertIn("sum 128000 ['a b', '', '-k']", self.script("", "a b", "", "-k"))
        self.assertEqual(self.stderr, "waveprof: The program will run once, traced.\n")
        (kernel,) = self.json("kernels", "p")["kernels"]
        self.assertEqual([kernel[key] for key in ("name", "count", "grid", "workgroup")],
                         ["twice", 7, 1000, 50])
        self.assertEqual({copy["kind"]: copy["bytes"] for copy in self.json("p")["copies"]},
                         dict(host_to_device=4000, device_to_host=4000))
        manifest = self.manifest()
        self.assertEqual((manifest["collector"], [run["state"] for run in manifest["runs"]]),
                         ("opencl", ["done"]))

    def test_an_aborted_program_keeps_its_trace(self):
        for line, status in (("os.abort()", 134), ("ctypes.string_at(8)", 139),
                             ("os.kill(os.getpid(), 9)", 137), ("os._exit(3)", 3),
                             ("os._exit(0)", 0)):
            with self.subTest(line):
                self.assertIn("twice", self.script(line, status=status))
                self.assertEqual(self.counts(), {"twice": 7})
                self.assertIn("cut short", self.stderr)

    def test_a_timeout_keeps_it_too(self):
        self.script("")
        self.script("time.sleep(100)", options=["--timeout", "4"], status=143)
        self.assertEqual((self.counts(), self.manifest()["runs"][0]["state"]),
                         ({"twice": 7}, "timed-out"))

    def test_the_second_of_two_devices(self):
        self.script("", options=["--no-roof", "--device", "1"], POCL_DEVICES="pthread pthread")
        self.assertEqual(self.json("p")["timeline"][0]["gpu"], 1)
        self.script("", options=["--device", "0"], status=1, POCL_DEVICES="pthread pthread")


class Course(Live):
    def build(self, source, *options):
        subprocess.run([*CC, "-xc", "-", "-o", "main", *options], input=source.encode(),
                       cwd=self.root, check=True)
        return "./main"

    def test_a_wrong_name_costs_one_run_and_keeps_the_trace(self):
        shown = self.profile(SWARM, "mended", "5", options=["-k", "advanse"], status=1)
        self.assertEqual(shown.count("5 frames"), 1)
        self.assertIn('no kernel named "advanse"; the only one is "advance"', self.stderr)
        self.assertEqual(self.counts(), {"advance": 6})

    def test_doctor_checks_the_collector_that_profile_would_take(self):
        self.assertIn("opencl", self.waveprof("doctor", SWARM))

    def test_it_has_no_counters_and_says_who_has(self):
        for options in ["--set", "full"], ["-b", "17"], ["--pmc", "SQ_WAVES"], ["--roof-only"]:
            self.assertEqual(self.profile(SWARM, options=options, status=1), "")
            self.assert_mentions(self.stderr, "opencl has no hardware counters", "rocprofv3 has")
        self.assertFalse((self.root / "p").exists())

    def test_a_hip_program_is_refused_before_it_runs(self):
        program = self.build('__attribute__((section(".hip_fatbin"), used)) const char fat[8];\n'
                             "int main(void) { return 9; }")
        self.profile(program, options=["--collector", "opencl"], status=1)
        self.assert_mentions(self.stderr, "a HIP program", "use --collector hip")
        self.assertFalse((self.root / "p").exists())

    def test_each_kind_of_silence_has_its_reason(self):
        self.profile("true", options=["--collector", "opencl"], status=1)
        self.assert_mentions(self.stderr, "made no OpenCL call", "For HIP, use --collector hip")
        self.profile(self.build("int clGetPlatformIDs(int, void *, int *);\n"
                                "int main(void) { int n; return clGetPlatformIDs(0, 0, &n); }",
                                "-lOpenCL"), status=1)
        self.assertIn("used OpenCL, but launched no kernel", self.stderr)
        self.profile(self.build("int main(void) { return 0; }", "-static"), status=1)
        self.assertIn("never loaded", self.stderr)

    def test_children_are_included(self):
        self.profile("sh", "-c", '"$0" mended 2 && "$0" mended 4', SWARM)
        self.assertEqual(self.counts(), {"advance": 3 + 5})

    def test_odd_paths_of_the_program_the_profile_and_waveprof_itself(self):
        place = self.root / "a b"
        place.mkdir()
        for file in WAVEPROF, SWARM.parent / "libwaveprof-opencl.so":
            shutil.copy(file, place)
        shutil.copy(SWARM, place / "x=1")
        done = subprocess.run([place / "waveprof", "profile", "--no-roof", "-p", "it's %p$", "--",
                               place / "x=1", "mended", "2"], cwd=self.root, text=True,
                              env=environment(**self.variables), capture_output=True)
        self.assertEqual(done.stderr, "waveprof: The program will run once, traced.\n")
        self.assertEqual(self.counts("it's %p$"), {"advance": 3})

    def test_the_doctor_checks_for_it(self):
        self.assertIn("pocl", self.waveprof("doctor", "--collector", "opencl"))
        self.assertIn("no OpenCL driver", self.waveprof("doctor", "--collector", "opencl",
                                                        OCL_ICD_VENDORS=str(self.root)))

    def test_roofs_are_measured_once_and_never_beside_a_program(self):
        (self.root / "cache/waveprof").mkdir(parents=True)
        with open(self.root / f"cache/waveprof/devices-{socket.gethostname()}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            self.assertIn("Findings", self.profile(SWARM, "mended", "2", options=[]))
            self.assertIn("roofs were not measured", self.stderr)
        self.profile(SWARM, "mended", "2", options=[])
        self.assertIn("Measuring the roofs", self.stderr)
        measured = (self.root / "p/roofline.csv").read_text()
        self.profile(SWARM, "mended", "2", options=[])
        self.assertNotIn("Measuring", self.stderr)
        self.assertEqual([(self.root / name / "roofline.csv").read_text() for name in ("p.2", "p")],
                         [measured] * 2)
        cached = snapshot(self.root / "cache")
        self.profile(SWARM, "mended", "2", options=["--overwrite", "--no-roof"])
        self.assertEqual(sorted(os.listdir(self.root / "p")), ["trace", "waveprof.json"])
        self.assertEqual(snapshot(self.root / "cache"), cached)

    @unittest.skipUnless(shutil.which("mpirun"), "needs Open MPI")
    def test_ranks(self):
        command = [SWARM, "mended", "4"]
        done = subprocess.run([*MPIRUN, WAVEPROF, "profile", "--no-roof", "-p", "p", "--",
                               *command], cwd=self.root, env=environment(**self.variables),
                              text=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
        self.assertEqual((done.returncode, done.stdout.count("Findings")), (0, 1), done.stderr)
        self.profile(*command, options=["--no-roof", "--launcher", " ".join(MPIRUN)])
        for path in "p.1", "p":
            self.assertEqual((self.counts(path), self.counts(f"{path}/rank_3")),
                             ({"advance": 20}, {"advance": 5}))
