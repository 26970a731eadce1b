"""What must work wherever pip has installed waveprof. Nothing here sees the checkout's package."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import null_gpu
import traces
from live import SWARM, Live, needs_pocl
from support import CHECKOUT, WAVEPROF, Case, csv_rows, environment, write

OLDEST_PYTHON = CHECKOUT / "build-tools/python-oldest/bin/python"
needs_oldest_python = unittest.skipUnless(OLDEST_PYTHON.exists(),
                                          "needs Python 3.9, which scripts/test fetches")
VERSION = subprocess.run([WAVEPROF, "--version"], capture_output=True, text=True).stdout.split()[1]

# The other tests judge the optimised code, which takes several times as long to compile. One core
# is enough, since ctest has another test for each of the others.
QUICK_BUILD = dict(CMAKE_ARGS="-DCMAKE_C_FLAGS_RELEASE=-DNDEBUG", CMAKE_BUILD_PARALLEL_LEVEL="1")


def run(*words, cwd, status=0, **variables):
    """Gives all that it printed."""
    inherited = {name: value for name, value in environment().items()
                 if name not in ("PYTHONPATH", "WAVEPROF_LIBRARY")}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env={**inherited, **variables},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8")
    if done.returncode != status:
        raise AssertionError(f"{words} gave {done.returncode}: {done.stdout[-5000:]}")
    return done.stdout


def lasting_directory():
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    return Path(directory.name).resolve()


def new_venv(python, *options):
    """Its name has what a pattern or a script's first line would take for more than a name."""
    venv = lasting_directory() / "my [env]"
    run(python, "-m", "venv", "--without-pip", *options, venv, cwd="/")
    return venv


def pip(python, *words, **how):
    return run(OLDEST_PYTHON, "-m", "pip", "--isolated", "--no-cache-dir", "--python", python,
               *words, cwd="/", **how)


class InVenv(Case):
    """A subclass sets `venv`."""

    @property
    def package(self):
        return next(self.venv.glob("lib/python3.*/site-packages/waveprof"))

    def command(self, *words, **how):
        return run(self.venv / "bin/waveprof", *words, cwd=self.root, **how)

    def python(self, script, *words, **how):
        return run(self.venv / "bin/python", "-c", script, *words, cwd=self.root, **how)

    def test_it_has_one_version_and_needs_no_other_package(self):
        version, package, needed = json.loads(self.python(
            "import importlib.metadata as m, json, waveprof; print(json.dumps("
            "[m.version('waveprof'), waveprof.__version__, m.requires('waveprof')]))"))
        self.assertEqual([version, package], [VERSION, VERSION])
        self.assertEqual([line for line in needed if "extra ==" not in line], [])
        self.assertEqual(self.command("--version"), f"waveprof {VERSION}\n")

    def test_the_package_and_both_commands_agree_with_the_build(self):
        words = [self.sample(), "--format", "json", "-q"]
        built = self.waveprof(*words)
        self.assertEqual(self.command(*words), built)
        self.assertEqual(run(self.venv / "bin/python", "-m", "waveprof", *words, cwd=self.root),
                         built)
        rules = self.python("import waveprof\n"
                            "for found in waveprof.open('sample').findings(): print(found.rule)",
                            PYTHONWARNINGS="ignore")
        self.assertEqual(rules.split(), [row["rule"] for row in json.loads(built)["findings"]])

    def test_the_command_starts_no_python_also_through_a_link(self):
        (self.root / "link").symlink_to(self.venv / "bin/waveprof")
        self.assertIn("heat::stencil", run("./link", "export", self.sample(), "--plugin", "folded",
                                           "-o", "-", cwd=self.root, PYTHONHOME="/absent"))
        self.assertIn("there is no option --absent", self.command("--absent", status=2))

    def test_the_manual_and_the_completions_are_in_the_environment(self):
        for name in "man/man1/waveprof-diff.1", "bash-completion/completions/waveprof":
            self.assertTrue((self.venv / "share" / name).is_file(), name)

    def test_scheduler_goes_to_the_python_of_the_environment(self):
        write(self.root / "dask/distributed.py", "import sys; sys.exit(f'Dask in {sys.prefix}')")
        job = self.trace(traces.kineto(traces.RUN))
        self.assertEqual(self.command("kernels", job, "--scheduler", "unused", status=1,
                                      PYTHONPATH=str(self.root / "dask")), f"Dask in {self.venv}\n")

    def counts(self):
        return [(row["name"], int(row["count"]))
                for row in csv_rows(self.command("kernels", "p", "--format", "csv", "-q"))]

    @needs_pocl
    def test_it_traces_an_opencl_program(self):
        Live.setUpClass()
        self.command("profile", "-p", "p", "--no-roof", "--", SWARM, "slow", 2, 5,
                     **Live.variables_for(self.root))
        self.assertEqual(self.counts(), [("advance", 11)])

    def test_it_traces_a_hip_program(self):
        program = null_gpu.program(CHECKOUT / "examples/swarm.hip", options=("-O2", "-g"))
        done = null_gpu.run(self.venv / "bin/waveprof", "profile", "-p", "p", "--", program, "slow",
                            2, 5, cwd=self.root)
        self.assertEqual(len(done.log.kernels), 14)
        self.assertEqual(sum(count for _, count in self.counts()), 14)
