"""The wheel of scripts/wheel works with any Python and glibc 2.28, whatever else is loaded."""

import functools
import json
import re
import shutil
import subprocess
import unittest
import zipfile

import traces
import venvs
from installed import CC
from jobs import slow_training
from support import CHECKOUT, Case, write
from venvs import OLDEST_PYTHON, VERSION, needs_oldest_python, run

NEWEST_PYTHON = CHECKOUT / "build-tools/wheel/bin/python"
DASK_PYTHON = CHECKOUT / "build-tools/python/bin/python"
TOOLCHAIN = CHECKOUT / "build-tools/portable"
BUNDLED = ["libsqlite3.so.0", "libz.so.1", "libisal.so.2", "libzstd.so.1", "libyaml-0.so.2",
           "libutf8proc.so.3"]

# Python must have imported all that it needs before libraries such as its zlib are made useless.
AMONG_OTHERS = """
import ctypes, json, sys, waveprof
for path in json.loads(sys.argv[1]):
    ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
for path in sys.argv[2:]:
    print(*sorted(row["count"] for row in waveprof.open(path).table("kernels")))
"""
AFTERWARDS = """
import waveprof
waveprof.__version__
import sqlite3, zlib
print(open("/proc/self/maps").read())
"""
# The worker is a thread of the scheduler's process, which saves starting two more Pythons.
BESIDE_A_CLUSTER = """
import distributed, subprocess, sys
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp",
                              host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
    subprocess.run([*sys.argv[1:], "--scheduler", cluster.scheduler_address], check=True)
    print(cluster.workers[0].state.executed_count, "ranks were read by the worker")
"""


@functools.lru_cache(maxsize=None)
def wheel():
    directory = venvs.lasting_directory()
    run(CHECKOUT / "scripts/wheel", directory, cwd="/", **venvs.QUICK_BUILD)
    (path,) = directory.iterdir()
    return path


def venv_of(python, *options):
    path = wheel()
    venv = venvs.new_venv(python, *options)
    venvs.pip(venv / "bin/python", "install", "--no-index", path)
    return venv


@needs_oldest_python
class Contents(Case):
    def test_its_name_and_its_tag_are_for_any_python(self):
        tag = "py3-none-manylinux_2_28_x86_64"
        self.assertEqual(wheel().name, f"waveprof-{VERSION}-{tag}.whl")
        described = zipfile.Path(wheel(), f"waveprof-{VERSION}.dist-info/WHEEL").read_text()
        self.assertEqual(re.findall("Tag: (.*)", described), [tag])

    def test_it_has_the_licences_of_what_it_bundles(self):
        about = zipfile.Path(wheel(), f"waveprof-{VERSION}.dist-info/")
        names = re.findall("^License-File: (.*)", (about / "METADATA").read_text(), re.M)
        self.assertEqual(names, ["LICENSE", "THIRD-PARTY-NOTICES.txt"])
        self.assert_mentions("".join((about / "licenses" / name).read_text() for name in names),
                             "MIT License", *BUNDLED, "libcrypt.so.2", "ncurses", "libiberty",
                             "Intel Corporation", "GNU LESSER GENERAL PUBLIC LICENSE")

    def test_it_runs_with_nothing_but_the_oldest_glibc(self):
        self.assertIn("runs in a root with only glibc 2.28", run(
            CHECKOUT / "packaging/check-portable", wheel(),
            TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot", cwd=self.root))

    def test_a_wheel_that_needs_more_is_refused(self):
        for source, options, cause in [
                ("int gettid(); int main() { return gettid(); }", ["-shared"], "needs glibc 2.30"),
                ("", ["-shared", "-Wl,--no-as-needed", "-lz"], "needs libz.so.1")]:
            run(*CC, write(self.root / "more.c", source), *options, "-o", "more", cwd=self.root)
            with zipfile.ZipFile(self.root / "more.whl", "w") as archive:
                archive.write(self.root / "more", "waveprof.data/scripts/waveprof")
            self.assertIn(cause, run(CHECKOUT / "packaging/check-portable", "more.whl",
                                     cwd=self.root, status=1))


@needs_oldest_python
class Layouts(Case):
    def install(self, *options, **variables):
        run(OLDEST_PYTHON, "-m", "pip", "--isolated", "install", "--no-index", "--no-compile",
            *options, wheel(), cwd=self.root, **variables)

    def version(self, prefix, **how):
        return run(f"{prefix}/bin/waveprof", "--version", cwd=self.root, **how)

    def test_in_a_home_with_another_version_for_another_python(self):
        other = self.root / ".local/lib/python3.10/site-packages"
        write(other / "waveprof/bin/waveprof", "#!/bin/sh\necho other\n").chmod(0o755)
        (other / "waveprof-0.0.1.dist-info").mkdir()
        self.install("--user", HOME=str(self.root))
        self.assertEqual(self.version(".local", PYTHONHOME="/absent"), f"waveprof {VERSION}\n")

    def test_in_a_target_and_then_where_only_python_finds_it(self):
        self.install("--target", "target")
        self.assertEqual(self.version("target", PYTHONHOME="/absent"), f"waveprof {VERSION}\n")
        (self.root / "target/bin").rename(self.root / "bin")
        self.assertEqual(self.version(".", PYTHONPATH="target"), f"waveprof {VERSION}\n")
        (self.root / "bin/python-waveprof").unlink()
        self.assertIn("install the wheel again", self.version(".", status=1))


@needs_oldest_python
@unittest.skipUnless(DASK_PYTHON.exists(), "needs Dask, which scripts/test fetches")
class OnDask(Case):
    def test_the_command_has_a_job_read_by_the_workers(self):
        venv = venv_of(DASK_PYTHON, "--system-site-packages")
        job = self.trace(slow_training())
        printed = run(venv / "bin/python", "-c", BESIDE_A_CLUSTER, venv / "bin/waveprof",
                      "collectives", job, "-o", "out.json", "-q", cwd=self.root,
                      DASK_TEMPORARY_DIRECTORY=str(self.root))
        self.assertIn("2 ranks were read by the worker\n", printed)
        self.assertEqual(json.loads((self.root / "out.json").read_text()),
                         self.json("collectives", job))


@needs_oldest_python
class Oldest(venvs.InVenv):
    base = OLDEST_PYTHON

    @classmethod
    def setUpClass(cls):
        cls.venv = venv_of(cls.base)

    def impostor(self, name):
        """A library with the soname and the functions of a bundled one, all of which crash."""
        listed = run("nm", "-D", "--defined-only", TOOLCHAIN / "lib" / name, cwd=self.root)
        source = "void crash(void) { __builtin_trap(); }\n" + "".join(
            f'void {function}(void) __attribute__((alias("crash")));\n'
            for function in set(re.findall(r" T (?!_init|_fini)(\w+)", listed)))
        run(*CC, "-shared", "-fPIC", f"-Wl,-soname,{name}", write(self.root / "other.c", source),
            "-o", name, cwd=self.root)
        return str(self.root / name)

    @unittest.skipUnless(shutil.which("zstd"), "needs zstd")
    def test_it_uses_none_of_the_libraries_that_the_process_has(self):
        (trace,) = traces.kineto(traces.RUN).values()
        (database,) = traces.rocpd(traces.RUN).values()
        paths = [write(self.root / "trace.json.gz", trace), write(self.root / "run.db", database),
                 write(self.root / "trace.json.zst", subprocess.run(
                     ["zstd"], input=trace.encode(), capture_output=True, check=True).stdout)]
        others = json.dumps([self.impostor(name) for name in BUNDLED])
        self.assertEqual(self.python(AMONG_OTHERS, others, *paths, PYTHONWARNINGS="ignore"),
                         "1 1 2\n" * len(paths))

    def test_python_still_gets_its_own_libraries_afterwards(self):
        mapped = self.python(AFTERWARDS)
        for name in "libsqlite3.so", "libz.so":
            self.assertIn(str(self.base.parents[1].resolve() / "lib" / name), mapped)

    def test_no_symbol_is_shared_with_the_process_but_those_of_glibc(self):
        listed = run("nm", "-D", self.package / "lib/libwaveprof.so",
                     *self.package.glob("lib/waveprof/libwaveprof_*"), cwd=self.root)
        names = re.findall(r" [^Aw\s] (\S+)$", listed, re.M)
        self.assertGreater(len(names), 500)
        shared = [name for name in names if not re.match(r"waveprof_|\w+@GLIBC_", name)]
        self.assertEqual(shared, [])


class Newest(Oldest):
    base = NEWEST_PYTHON
