"""Loaded plugins, built from the installed header alone."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import traces
from collecting import ONE_PASS, Collecting
from jobs import slow_training
from support import CHECKOUT, WAVEPROF, write

FAULTY = r"""
#include <stdlib.h>
#include <string.h>
#include <signal.h>
#include <waveprof/plugin.h>
static int is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }
static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    (void)profile, (void)state;
    host->write(host, 0, "half", 4);
    if (is("crash") || is("term")) raise(is("term") ? SIGTERM : SIGSEGV);
    if (is("exit")) exit(0);
    if (is("unchecked")) host->write(host, 9, "x", 1);
    return is("reason") ? host->fail(host, "no licence") : is("silent");
}
const struct waveprof_plugin *waveprof_plugin_entry(void)
{
    static struct waveprof_plugin plugin = {.name = "faulty", .begin = begin};
    plugin.version = WAVEPROF_PLUGIN_VERSION + (is("version") ? 1 : 0);
    return is("null") ? NULL : &plugin;
}
"""


# Prints what version 2 of the interface has added. With OLD set, it is a plugin for version 1.
ATTRIBUTES = r"""
#include <stdio.h>
#include <stdlib.h>
#include <waveprof/plugin.h>
static int range(void *state, const struct waveprof_span *span)
{
    (void)state;
    printf("%s\n", span->name);
    for (size_t i = 0; span->attributes && i < span->attributes->count; i++) {
        const struct waveprof_attribute *own = span->attributes->attributes[i];
        printf("%s %s %s\n", own->key, own->type, own->text);
    }
    return fflush(stdout);
}
static int frame(void *state, const struct waveprof_python_frame *own)
{
    (void)state;
    return own->file && printf("%s %s %d\n", own->function, own->file, (int)own->line) < 0;
}
static int memory(void *state, const struct waveprof_memory_event *own)
{
    (void)state;
    printf("%d GiB\n", (int)(own->allocated_bytes >> 30));
    return fflush(stdout);
}
const struct waveprof_plugin *waveprof_plugin_entry(void)
{
    static struct waveprof_plugin plugin = {
        .name = "attributes", .range = range, .python_frame = frame, .memory_event = memory};
    plugin.version = getenv("OLD") ? 1 : 2;
    plugin.needs = getenv("OLD") ? 0 : WAVEPROF_NEEDS_ATTRIBUTES;
    if (getenv("PYTHON")) {
        plugin.needs = WAVEPROF_NEEDS_PYTHON_FRAMES | WAVEPROF_NEEDS_MEMORY_EVENTS;
        plugin.range = NULL;
    }
    return &plugin;
}
"""


class Plugins(Collecting):
    @classmethod
    def setUpClass(cls):
        cls.built = cls.class_directory()
        subprocess.run(["cmake", "--install", Path(WAVEPROF).parent, "--prefix", cls.built,
                        "--component", "development"], check=True, stdout=subprocess.DEVNULL)
        for name, source in [("folded", (CHECKOUT / "examples/folded.c").read_text()),
                             ("faulty", FAULTY), ("attributes", ATTRIBUTES),
                             ("other", "int other;\n")]:
            subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-Wall",
                            "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", "-Iinclude",
                            "-o", f"{name}.so", write(cls.built / f"{name}.c", source)],
                           cwd=cls.built, check=True)

    def setUp(self):
        super().setUp()
        self.path = self.trace(traces.rocprofv3_csv(traces.RUN))
        self.nowhere = dict(WAVEPROF_PLUGIN_PATH="", XDG_DATA_HOME="", HOME=str(self.root / "home"))

    def place(self, directory):
        (self.root / directory).mkdir(parents=True, exist_ok=True)
        shutil.copy(self.built / "folded.so", self.root / directory)

    def test_the_example_folds_stacks(self):
        shown = self.waveprof("export", self.path, "--plugin", self.built / "folded.so")
        self.assertEqual(shown.splitlines(), [
            f"step 1;inner;{traces.GEMM} 100000", f"step 1;{traces.RELU} 30000",
            f"step 10;{traces.COLLECTIVE} 150000", f"step 10;{traces.GEMM} 50000",
            "step 1;to_device 50000"])
        self.assertEqual(self.waveprof("export", self.path, "--plugin", self.built / "folded.so",
                                       "-k", "relu", "--kernel-verbose", 1,
                                       "--plugin-option", "ranks=apart").splitlines()[0],
                         "rank 0;step 1;relu 30000")

    def test_attributes_go_to_a_plugin_that_asks_and_one_for_version_1_still_loads(self):
        events = traces.kineto_events(traces.RUN._replace(ranges=traces.RUN.ranges[:1]))
        events[0]["args"] = {"Input Dims": [[2, 3]], "In msg nelems": 6}
        words = ["export", self.trace({"a.json": json.dumps({"traceEvents": events})}),
                 "--plugin", self.built / "attributes.so"]
        self.assertEqual(self.waveprof(*words).splitlines(),
                         ["step 1", "input_dims json [[2,3]]", "collective_in_elements integer 6"])
        self.assertEqual(self.waveprof(*words, OLD="1"), "step 1\n")

    def test_frames_and_memory_go_only_to_a_plugin_that_asks(self):
        words = ["export", self.trace(slow_training()), "--rank", 0, "--step", 1,
                 "--plugin", self.built / "attributes.so"]
        self.assertEqual(self.waveprof(*words, PYTHON="1").splitlines(),
                         ["main train.py 7", "load data.py 30", "forward net.py 12", "10 GiB"])
        self.assertNotIn("net.py", self.waveprof(*words))

    def test_the_working_directory_is_never_searched(self):
        for directory in (".", "here", "here/waveprof/plugins"):
            self.place(directory)
        relative = dict(self.nowhere, WAVEPROF_PLUGIN_PATH=":.:here:", XDG_DATA_HOME="here")
        for name, advice in [("folded", "list plugins"), ("folded.so", "./folded.so")]:
            self.assert_mentions(
                self.refusal("export", self.path, "--plugin", name, status=2, **relative), advice)

    def test_the_order_of_the_search(self):
        places = ["first", "prefix/bin/../lib/waveprof/plugins",
                  "home/.local/share/waveprof/plugins"]
        for directory in places:
            self.place(directory)
        write(self.root / "first/broken.so", "text")
        shutil.copy(WAVEPROF, self.root / "prefix/bin")
        shown = subprocess.check_output(
            [self.root / "prefix/bin/waveprof", "list", "plugins", "--format", "csv"], text=True,
            env={**os.environ, **self.nowhere, "WAVEPROF_PLUGIN_PATH": str(self.root / "first")})
        rows = [line for line in shown.splitlines() if line.startswith("folded")]
        self.assertEqual([(f"/{place}/folded.so" in row, "hidden" in row)
                          for place, row in zip(places, rows)],
                         [(True, False), (True, True), (True, True)])
        self.assertRegex(shown, "(?m)^broken,.*cannot load")
        self.waveprof("export", self.path, "--to", "folded", **self.nowhere)

    def test_a_failing_plugin_is_named_and_leaves_the_old_output(self):
        write(self.root / "out/file", "old")
        words = ["export", self.path, "-o", "out/file", "--plugin"]
        for fault, cause in [("version", "version 3 of the plugin interface"), ("null", "refuses"),
                             ("reason", "faulty failed: no licence"), ("silent", "no reason"),
                             ("unchecked", "not open"), ("exit", "faulty ended the program"),
                             ("crash", "faulty crashed with SIGSEGV")]:
            self.assert_mentions(self.refusal(*words, self.built / "faulty.so", FAULT=fault), cause)
        self.waveprof(*words, self.built / "faulty.so", FAULT="term", status=-15)
        self.assert_mentions(self.refusal(*words, self.built / "other.so"), "no waveprof plugin")
        self.assertEqual([(file.name, file.read_text()) for file in (self.root / "out").iterdir()],
                         [("file", "old")])

    def test_profile_exports_into_its_directory(self):
        self.profile(*ONE_PASS, "--plugin", "perfetto", "--plugin", "sqlite", "--plugin", "file",
                     "--plugin", self.built / "folded.so")
        self.assertLessEqual({"export.pftrace", "export.db", "export-folded.folded"},
                             set(self.manifest()["additions"]))
        self.assertEqual(self.kernels("workloads/p/export.db"), self.kernels("workloads/p"))
        self.assertTrue((self.root / "workloads/p.export.csv/counters.csv").exists())
        self.profile(*ONE_PASS, "--resume", "--plugin", "sqlite")
        self.profile("--set", "trace", "--overwrite")
        self.assertFalse((self.root / "workloads/p/export.db").exists())

    def test_profile_finds_a_bad_plugin_first_and_survives_a_failing_one(self):
        self.profile("--plugin", "perfeto", status=2)
        self.profile("--plugin", self.built / "faulty.so", status=1, FAULT="version")
        self.assertEqual(self.runs(), [])
        for fault, cause in [("reason", "no licence"), ("crash", "crashed")]:
            shown = self.profile("--set", "trace", "--plugin", self.built / "faulty.so", status=1,
                                 FAULT=fault)
            self.assert_mentions(self.stderr, cause)
            self.assertEqual("gemm" in shown, fault == "reason")
            self.assertEqual(len(self.kernels("workloads/p")), 2)
