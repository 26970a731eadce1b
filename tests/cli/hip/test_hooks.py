"""How calls reach the HIP tracer's hooks, and ROCTx. None of this needs a GPU.

No distribution here packages ROCTx, so its libraries are stand-ins that answer as AMD's do.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import null_gpu
import records
import support
from preloading import HIP_LIBRARY, tracing

CALLS = null_gpu.CHECKOUT / "src/tracer/hip/calls"
ROCTX = """
static __thread int level;
static unsigned long last = FIRST_ID;
void roctxMarkA(const char *text) {}
int roctxRangePushA(const char *text) { return level++; }
int roctxRangePop(void) { return level ? --level : -1; }
unsigned long roctxRangeStartA(const char *text) { return ++last; }
void roctxRangeStop(unsigned long id) {}
int roctxNameOsThread(const char *text) { return 0; }
int roctxProfilerPause(unsigned long thread) { return 0; }
int roctxProfilerResume(unsigned long thread) { return 0; }
"""
MARKING = r"""
#include <stdio.h>
int roctxRangePushA(const char *), roctxRangePop(void);
unsigned long roctxRangeStartA(const char *);
void roctxRangeStop(unsigned long), roctxMarkA(const char *);
int main(void)
{
    printf("%d ", roctxRangePop());
    printf("%d ", roctxRangePushA("outer"));
    printf("%d ", roctxRangePushA("inner"));
    unsigned long range = roctxRangeStartA("free");
    printf("%d ", roctxRangePop());
    roctxMarkA(NULL);
    printf("%d ", roctxRangePop());
    roctxRangeStop(range);
    roctxRangeStop(range);
    printf("%lu\n", range);
    return fflush(stdout);
}
"""
# A library that calls HIP, and runtimes that tell themselves apart by their answers.
CALLER = "int hipDeviceSynchronize(void); int work(void) { return 1000 + hipDeviceSynchronize(); }"
RUNTIME = r"""
#include <setjmp.h>
int hipDeviceSynchronize(void) { return ANSWER; }
int hipEventQuery(int *count) { return (*count)-- > 0 ? 600 : 0; }
int hipEventSynchronize(jmp_buf *out) { longjmp(*out, 1); }
int hipDeviceReset(void) { return hipDeviceSynchronize(); }
"""
WAITING = r"""
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>
int work(void), hipDeviceReset(void), hipEventQuery(int *), hipEventSynchronize(jmp_buf *);
int main(int count, char **words)
{
    jmp_buf out;
    switch (*words[1]) {
    case 'e':
        dlopen("./none.so", RTLD_NOW);
        printf("%d ", work());
        printf("%d\n", dlerror() != NULL);
        break;
    case 'j':
        if (!setjmp(out))
            hipEventSynchronize(&out);
        hipDeviceReset();
        break;
    case 'p':
        for (count = 10000; hipEventQuery(&count);)
            continue;
        break;
    case 'w':
        for (count = 20; hipEventQuery(&count);)
            usleep(100);
        for (count = 20; hipEventQuery(&count);)
            hipDeviceReset();
    }
}
"""
# A tool that the user has preloaded, and a plugin whose entries have the names of an HSA tool's.
WRAPPER = """
#define _GNU_SOURCE
#include <dlfcn.h>
int roctxRangePop(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "roctxRangePop");
    return next ? 7 + next() : 7;
}
"""
PLUGIN = """
int OnLoad(int number) { return 1000 + number; }
int OnUnload(int number) { return 2000 + number; }
int run(void) { return OnLoad(1) + OnUnload(2); }
"""
# Loaders such as Blender's keep HIP's functions in variables of the same names.
LOADER = "int (*hipMalloc)(void); int load(void) { hipMalloc = load; return hipMalloc == load; }"
NEXT = """
#define _GNU_SOURCE
#include <dlfcn.h>
int work(void) { return 1 + ((int (*)(void))dlsym(RTLD_NEXT, "work"))(); }
int probe(const char *name) { return dlsym(RTLD_DEFAULT, name) ? 1 : dlerror() ? 0 : -1; }
"""


def marked(first_id):
    return [("push", "outer", 0), ("push", "inner", 0), ("start", "free", first_id + 1),
            ("pop", None, 0), ("mark", "", 0), ("pop", None, 0), ("stop", None, first_id + 1)]


class Preloaded(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    @classmethod
    def compile(cls, name, source, *options, version=None):
        if version:
            support.write(cls.folder / "versions", f"{version} {{ global: *; }};")
            options += (f"-Wl,--version-script={cls.folder}/versions",)
        subprocess.run(["cc", "-fPIC", *(["-shared"] if ".so" in name else []), "-o", name, "-xc",
                        "-", "-xnone", "-Wl,--no-as-needed", *map(str, options), "-ldl"],
                       input=source, text=True, check=True, cwd=cls.folder)
        return cls.folder / name

    def traced(self, *command, **variables):
        """Returns the output, which must be that of the bare run, and the trace or None."""
        with tempfile.TemporaryDirectory() as directory:
            bare, traced = (subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                                           env=support.environment(**changes), timeout=120)
                            for changes in ({}, {**tracing(directory), **variables}))
            (trace,) = records.read_directory(directory) or [None]
        self.assertEqual((traced.returncode, traced.stderr, traced.stdout), (0, "", bare.stdout))
        return traced.stdout.split(), trace

    def python(self, script, **variables):
        return self.traced(sys.executable, "-Sc", f"from ctypes import *\n{script}", **variables)


class Roctx(Preloaded):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        old = cls.compile("libroctx64.so.4", ROCTX, "-DFIRST_ID=100", version="ROCTX_4.1")
        new = cls.compile("librocprofiler-sdk-roctx.so.0", ROCTX, "-DFIRST_ID=200")
        for name, library in ("old", old), ("new", new):
            cls.compile(name, MARKING, library)
            cls.compile(f"{name}.so", MARKING, library)

    def markers(self, trace):
        times = [marker.time_ns for marker in trace.markers]
        self.assertEqual(times, sorted(times))
        return [(marker.kind, marker.name, marker.range) for marker in trace.markers]

    def test_a_linked_library_answers_as_before(self):
        for program, first_id in ("./old", 100), ("./new", 200):
            output, trace = self.traced(program)
            self.assertEqual(output, ["-1", "0", "1", "1", "0", str(first_id + 1)])
            self.assertEqual(self.markers(trace), marked(first_id))

    def test_each_module_that_is_opened_late_keeps_its_own_library(self):
        _, trace = self.python("old, new = CDLL('./old.so'), CDLL('./new.so')\n"
                               "old.main(), new.main()")
        self.assertEqual(self.markers(trace), marked(100) + marked(200))

    def test_a_global_library_serves_only_the_modules_that_follow_it(self):
        _, trace = self.python("old = CDLL('./old.so')\n"
                               "CDLL('./librocprofiler-sdk-roctx.so.0', RTLD_GLOBAL)\n"
                               "old.main()")
        self.assertEqual(self.markers(trace), marked(100))
        _, trace = self.python("CDLL('./librocprofiler-sdk-roctx.so.0', RTLD_GLOBAL)\n"
                               "CDLL('./old.so').main()")
        self.assertEqual(self.markers(trace), marked(200))

    def test_python_marks_threads_and_pauses_through_ctypes(self):
        _, trace = self.python("""
import threading
roctx = CDLL('./librocprofiler-sdk-roctx.so.0')
roctx.roctxRangePushA(b'kept')
roctx.roctxProfilerPause(0)
roctx.roctxRangePushA(b'hidden')
hidden = roctx.roctxRangeStartA(b'hidden')
roctx.roctxMarkA(b'hidden')
roctx.roctxProfilerResume(0)
roctx.roctxRangeStop(hidden)
roctx.roctxRangePop()
thread = threading.Thread(target=roctx.roctxNameOsThread, args=[b'loader'])
thread.start(), thread.join()
roctx.roctxProfilerPause(0)
roctx.roctxRangePop()
""")
        self.assertEqual(self.markers(trace),
                         [("push", "kept", 0), ("thread name", "loader", 0), ("pop", None, 0)])
        self.assertEqual([marker.thread == trace.process for marker in trace.markers],
                         [True, False, True])

    def test_nothing_is_marked_outside_the_window(self):
        later = time.time_ns() + 10**12
        self.assertIsNone(self.traced("./old", WAVEPROF_TRACE_WINDOW=f"{later}:{later + 1}")[1])


class Binding(Preloaded):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for major in 5, 6:
            cls.compile(f"caller{major}.so", CALLER,
                        cls.compile(f"libamdhip64.so.{major}", RUNTIME, f"-DANSWER={major}",
                                    version="hip_4.2"))
        cls.compile("waiting", WAITING, *(cls.folder / name for name in (
            "caller6.so", "libamdhip64.so.5")))
        cls.compile("loader.so", LOADER)
        cls.compile("next.so", NEXT, cls.folder / "caller6.so")

    def test_two_runtimes_each_keep_their_callers(self):
        output, trace = self.python(
            "five, six = CDLL('./caller5.so'), CDLL('./caller6.so')\n"
            "print(five.work(), six.work(), five.work())\n"
            "print(six.hipDeviceSynchronize(), five.hipDeviceSynchronize())")
        self.assertEqual(output, ["1005", "1006", "1005", "6", "5"])
        self.assertEqual([call.status for call in trace.calls], [5, 6, 5, 6])

    def test_of_two_linked_runtimes_the_first_serves_all_and_dlerror_is_kept(self):
        self.assertEqual(self.traced("./waiting", "error")[0], ["1005", "1"])

    def test_a_call_that_never_returns_does_not_hide_the_next(self):
        _, trace = self.traced("./waiting", "jump")
        self.assertEqual([call.name for call in trace.calls], ["hipDeviceReset"])

    def test_a_loop_that_only_polls_is_a_wait(self):
        _, trace = self.traced("./waiting", "poll")
        self.assertEqual({(call.name, call.blocks) for call in trace.calls},
                         {("hipEventQuery", True)})
        _, trace = self.traced("./waiting", "work between queries")
        self.assertEqual([call.name for call in trace.calls], ["hipDeviceReset"] * 20)

    def test_a_tool_ahead_of_the_tracer_is_not_called_again(self):
        wrapper = self.compile("wrapper.so", WRAPPER)
        output, _ = self.traced("sh", "-c", f'LD_PRELOAD={wrapper}:$LD_PRELOAD "$0" -Sc "$1"',
                                sys.executable,
                                "import ctypes; print(ctypes.CDLL(None).roctxRangePop())")
        self.assertEqual(output, ["7"])

    def test_a_plugin_keeps_its_own_onload(self):
        self.compile("plugin.so", PLUGIN)
        self.assertEqual(self.python("print(CDLL('./plugin.so').run())"), (["3003"], None))

    def test_libc_may_be_preloaded_ahead_of_the_tracer(self):
        output, _ = self.traced("sh", "-c", "LD_PRELOAD=libc.so.6:$LD_PRELOAD ./waiting error")
        self.assertEqual(output, ["1005", "1"])

    def test_a_runtime_that_is_closed_and_opened_again_is_still_called(self):
        output, _ = self.python("import _ctypes\n"
                                "for major in 6, 5, 6:\n"
                                "    runtime = CDLL(f'./libamdhip64.so.{major}')\n"
                                "    print(runtime.hipDeviceSynchronize())\n"
                                "    _ctypes.dlclose(runtime._handle)")
        self.assertEqual(output, ["6", "5", "6"])

    def test_a_program_without_hip_finds_none(self):
        output, trace = self.python(
            "print(*(hasattr(CDLL(None), name) for name in ('hipMalloc', 'roctxMarkA')))\n"
            "print(CDLL('./loader.so').load())")
        self.assertEqual((output, trace), (["False", "False", "1"], None))

    def test_dlsym_still_goes_by_its_caller(self):
        output, _ = self.python(
            "library = CDLL('./next.so')\n"
            "print(library.work(), *map(library.probe, (b'work', b'hipDeviceSynchronize', "
            "b'hipMalloc', b'roctxMarkA')))")
        self.assertEqual(output, ["1007", "1", "1", "0", "0"])


def symbols(library):
    listing = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True,
                             text=True, check=True).stdout
    return dict(re.findall(r" T (\S+?)@+(hip_\S+)", listing))


def preprocessed(path, *options):
    return subprocess.run(["cc", "-E", "-P", "-xc", path, *options], capture_output=True, text=True,
                          check=True).stdout


class Table(unittest.TestCase):
    def test_each_hook_has_the_version_of_amds_symbol(self):
        ours = symbols(HIP_LIBRARY)
        for runtime in null_gpu.RUNTIMES:
            runtime.require()
            theirs = symbols(runtime.library())
            shared = ours.keys() & theirs.keys()
            self.assertIn("hipLaunchKernel", shared)
            self.assertEqual({name: ours[name] for name in shared},
                             {name: theirs[name] for name in shared})
        missing = ours.keys() - symbols(null_gpu.CONDA.library()).keys()
        self.assertEqual({name for name in missing if ours[name] < "hip_6.4"}, set())

    def test_each_function_that_launches_copies_or_fills_has_a_hook(self):
        ours = symbols(HIP_LIBRARY)
        for runtime in null_gpu.RUNTIMES:
            runtime.require()
            self.assertEqual([name for name in symbols(runtime.library()) if name not in ours and
                              re.match(r"hip(Drv|Ext|Module)*(Launch|Memcpy|Memset)", name)], [])

    def test_each_hook_has_the_parameters_of_amds_header(self):
        null_gpu.DEBIAN.require()
        # As C++, the header has overloads. Those of hip_ext.h have none, and are only C++.
        declared = {name: f"(int (*){parameters})0" for name, parameters in re.findall(
            r"hipError_t\s+(\w+)\s*(\([^;{]*\));",
            preprocessed("/usr/include/hip/hip_runtime_api.h", "-D__HIP_PLATFORM_AMD__"))}
        declared.update({name: name for name in ("hipExtModuleLaunchKernel",
                                                 "hipHccModuleLaunchKernel")})
        rows = preprocessed(CALLS / "function_table.inc",
                            "-DHOOK(id,symbol,version,name,twin,first,last,...)=@name:__VA_ARGS__")
        checks = []
        for name, parameters in re.findall(r"@(\w+):([^@]*)", rows):
            types = ", ".join(re.findall(r"\(([^(),]+),", parameters))
            if name in declared:
                checks.append(f"static_assert(sizes({declared[name]}) == "
                              f'sizes((int (*)({types}))0), "{name}");')
        self.assertGreater(len(checks), 100)
        source = """
            #include <hip/hip_ext.h>
            #include "parameters.h"
            template <class... T> constexpr auto sizes(auto (*)(T...))
            {
                unsigned __int128 all = 0;
                ((all = all << 8 | sizeof(T) << 1 | std::is_class_v<T>), ...);
                return all;
            }
            static_assert(offsetof(wp_copy_3d, kind) == offsetof(hipMemcpy3DParms, kind));
            static_assert(offsetof(wp_copy_3d, to) == offsetof(hipMemcpy3DParms, dstPtr));
        """ + "\n".join(checks)
        done = subprocess.run(["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{CALLS}",
                               "-D__HIP_PLATFORM_AMD__", "-xc++", "-"], input=source, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)


if __name__ == "__main__":
    unittest.main()
