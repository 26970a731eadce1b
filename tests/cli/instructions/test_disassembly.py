"""What `inspect` reads of a binary's code, against LLVM's own tools and against made-up code."""

import json
import os
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from binaries import bundle, compressed, with_code
from support import Case, csv_rows, write

TOOLS = "clang ld.lld llvm-objdump llvm-symbolizer clang-offload-bundler".split()
VERSION = next((v for v in (19, 22) if all(shutil.which(f"{t}-{v}") for t in TOOLS)), None)
COMGR = next(Path("/usr/lib").glob("*/libamd_comgr.so.[23]"), None)

LIBRARY_HEADER = """\
__attribute__((device, always_inline)) inline void add_to(int *p, int v) {
    __atomic_fetch_add(p, v, __ATOMIC_RELAXED);
}
__attribute__((device, always_inline)) inline void count(int *p) { add_to(p, 3); }
"""
OWN_HEADER = """\
#include "include/hip/atomics.h"
__attribute__((device, always_inline)) inline void tally(int *p) {
    count(p);
}
"""
SOURCE = """\
#include "own.h"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#define ID __builtin_amdgcn_workitem_id_x()
extern "C" __attribute__((device, noinline)) float inner(const float *x, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] > 0 ? x[i] : 1;
    return sum;
}
extern "C" __attribute__((device, noinline)) float outer(float *x) { return 1 / inner(x, ID); }
extern "C" __attribute__((global)) void calling(float *y) { y[ID] = outer(y); }
extern "C" __attribute__((global)) void direct(int *y) {
    count(y + ID);
}
extern "C" __attribute__((global)) void indirect(int *y) { tally(y + ID); }
"""
# A loop of known instructions. It has three loads under way, and waits twice.
ASSEMBLY = """\
    s_load_dwordx2 s[0:1], s[4:5], 0
    global_load_ubyte v9, v0, s[2:3]
    s_waitcnt vmcnt(0) lgkmcnt(0)
again:
    global_load_dwordx4 v[4:7], v0, s[0:1]
    global_load_dwordx4 v[12:15], v0, s[0:1] offset:16
    global_load_ushort v8, v0, s[0:1] offset:32
    s_waitcnt vmcnt(1)
    v_mfma_f32_16x16x4f32 a[0:3], v4, v12, a[0:3]
    s_waitcnt vmcnt(0)
    v_add_f64 v[2:3], v[2:3], v[6:7]
    ds_write_b64 v8, v[2:3]
    scratch_store_dword off, v8, s6
    s_add_i32 s7, s7, -1
    s_cmp_lg_u32 s7, 0
    s_cbranch_scc1 again
    global_store_dwordx2 v0, v[2:3], s[0:1]
    s_endpgm
"""
OPENCL = """\
__attribute__((noinline)) float first(global float *x) { return x[0] + x[9]; }
static __attribute__((noinline)) float second(global float *x) { return x[1] * first(x); }
kernel void k(global float *x) {
    x[0] = second(x);
}
"""
NOP, END = struct.pack("<I", 0xBF800000), struct.pack("<I", 0xBF810000)
# LLVM's C interface as an old release has it: it complains of a processor, and then goes on.
IGNORANT = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void LLVMInitializeAMDGPUTargetInfo(void) {}
void LLVMInitializeAMDGPUTargetMC(void) {}
void LLVMInitializeAMDGPUDisassembler(void) {}
void *LLVMCreateDisasmCPUFeatures(const char *triple, const char *processor) {
    if (strcmp(processor, "gfx906") != 0) fputs("not a recognized processor\n", stderr);
    if (strcmp(processor, "gfx908") == 0) abort();
    return (void *)triple;
}
size_t LLVMDisasmInstruction(void *context, char *bytes, long size, long at, char *text) {
    if (bytes[0] == 1) abort();
    strcpy(text, "\ts_made_up");
    return 4;
}
"""


@unittest.skipUnless(VERSION, "needs clang, lld and the tools of LLVM 19 or 22")
class Reading(Case):
    @classmethod
    def setUpClass(cls):
        cls.built = cls.class_directory()
        for name, text in {"include/hip/atomics.h": LIBRARY_HEADER, "own.h": OWN_HEADER,
                           "k.hip": SOURCE, "k.cl": OPENCL, "loop.s": ASSEMBLY}.items():
            write(cls.built / name, text)
        linked = cls.tool("ldd", shutil.which(f"llvm-objdump-{VERSION}"))
        cls.llvm = re.search(r"=> (\S*libLLVM\S*)", linked)[1]

    @classmethod
    def tool(cls, *words, given=None):
        return subprocess.run(list(map(str, words)), cwd=cls.built, text=True, input=given,
                              stdout=subprocess.PIPE, check=True).stdout

    def hip(self, target, *options, bundled=False):
        path = self.built / "".join([target, *options, ".o" * bundled]).replace("/", "")
        if not path.exists():
            self.tool(f"clang-{VERSION}", "-x", "hip", "-nogpulib", "-nogpuinc", "-O2", "-c",
                      "-fPIC", f"--offload-arch={target}", "k.hip", "-o", path, *options,
                      *([] if bundled else ["--cuda-device-only", "--no-gpu-bundle-output"]))
        return path

    def report(self, *arguments, library=None, **variables):
        return json.loads(self.waveprof("inspect", *arguments, "--format", "json", **variables,
                                        WAVEPROF_DISASSEMBLER=str(library or self.llvm)))

    def listed(self, *arguments, **options):
        return self.report(*arguments, "--isa", **options)["instructions"]

    def by_objdump(self, path, *options):
        """The function, text and size at each offset, without the padding between functions."""
        ends = {name: int(start, 16) + int(size, 16) for start, size, name in re.findall(
            r"(?m)^(\w+) .* F \.text\t(\w+) (?:\.\w+ )?(\w+)$",
            self.tool(f"llvm-objdump-{VERSION}", "-t", path))}
        found = {}
        for line in self.tool(f"llvm-objdump-{VERSION}", "-d", *options, path).splitlines():
            if label := re.fullmatch(r"\w+ <(\w+)>:", line):
                name = label[1]
            elif row := re.match(r"\t(.*?) *// (\w+):((?: \w{8})+)", line):
                if int(row[2], 16) < ends[name]:
                    found[int(row[2], 16)] = name, row[1], len(row[3]) // 9 * 4
        return found

    def assert_lines_as_symbolizer(self, path, rows):
        """A line is the user's own unless its file is in HIP's headers."""
        answers = self.tool(f"llvm-symbolizer-{VERSION}", "--output-style=JSON", "-e", path,
                            given="".join(f"{row['offset']:#x}\n" for row in rows)).splitlines()
        for row, answer in zip(rows, answers, strict=True):
            frames = [(os.path.normpath(frame["FileName"]), frame["Line"]) if frame["Line"]
                      else (None, None) for frame in json.loads(answer)["Symbol"]]
            own = next((f for f in frames if f[0] and "/include/hip/" not in f[0]), (None, None))
            self.assertEqual([(row["inner_file"], row["inner_line"]), (row["file"], row["line"])],
                             [frames[0], own], row)


class AgainstLlvm(Reading):
    def test_text_offsets_and_lines(self):
        for target, options, dumping in (
                ("gfx90a", ["-g"], []), ("gfx942", ["-gdwarf-4"], []),
                ("gfx1030", ["-gline-tables-only"], []), ("gfx1200", ["-g"], []),
                ("gfx1100", ["-g", "-mwavefrontsize64"], ["--mattr=+wavefrontsize64"])):
            with self.subTest(target):
                path = self.hip(target, *options)
                rows = self.listed(path)
                self.assertEqual(self.stderr, "")
                self.assertEqual({row["offset"]: (row["function"], row["instruction"], row["size"])
                                  for row in rows}, self.by_objdump(path, *dumping))
                self.assert_lines_as_symbolizer(path, rows)

    def test_what_a_library_s_header_inlines_is_put_down_to_the_user_s_line(self):
        self.assertEqual(
            {row["kernel"]: (Path(row["file"]).name, row["line"], row["source"],
                             Path(row["inner_file"]).name, row["inner_line"])
             for row in self.listed(self.hip("gfx90a", "-g")) if row["class"] == "atomic"},
            {"direct": ("k.hip", 14, "count(y + ID);", "atomics.h", 2),
             "indirect": ("own.h", 3, "count(p);", "atomics.h", 2)})

    def test_a_kernel_has_the_functions_that_it_calls(self):
        for target in "gfx90a", "gfx1200":
            report = self.report(self.hip(target, "-g"), "-k", "calling", "--isa")
            rows = report["instructions"]
            names = {row["offset"]: row["function"] for row in rows}
            self.assertEqual([(row["function"], names[row["target_offset"]]) for row in rows
                              if row["instruction"].startswith("s_swappc")],
                             [("calling", "outer"), ("outer", "inner")])
            self.assertEqual([(part["called_functions"], part["function"], part["line"])
                              for part in report["mix"]], [(2, None, None), (None, "inner", 7)])

    def test_a_library_s_function_is_put_down_to_the_line_that_calls_it(self):
        write(self.built / "include/hip/called.h",
              "__attribute__((noinline)) float root(float x) { return __builtin_sqrtf(x); }\n"
              "__attribute__((noinline, nodebug)) float bare(float x) { return 1 / x; }\n")
        write(self.built / "called.cl", '#include "include/hip/called.h"\n'
              "kernel void k(global float *x) {\n x[0] = root(x[1]);\n x[2] = bare(x[3]);\n}\n")
        self.tool(f"clang-{VERSION}", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib",
                  "-O2", "-g", "-c", "called.cl", "-fdebug-compilation-dir=.")
        self.assertEqual({(row["function"], row["file"], row["line"])
                          for row in self.listed(self.built / "called.o")
                          if row["function"] != "k"},
                         {("root", "called.cl", 3), ("bare", "called.cl", 4)})

    def test_opencl_before_and_after_linking(self):
        self.tool(f"clang-{VERSION}", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib",
                  "-O2", "-g", "-ffunction-sections", "-c", "k.cl", "-o", "cl.o")
        self.tool(f"ld.lld-{VERSION}", "-shared", "cl.o", "-o", "cl.co")
        self.tool(f"ld.lld-{VERSION}", "-shared", "-s", "cl.o", "-o", "stripped.co")
        before, after = (self.listed(self.built / name) for name in ("cl.o", "cl.co"))
        self.assert_lines_as_symbolizer(self.built / "cl.co", after)
        self.assertEqual(*([(row["function"], row["line"], row["class"]) for row in rows]
                           for rows in (before, after)))
        self.assertEqual({row["function"] for row in after}, {"k", "first", "second"})
        self.assertEqual(self.report(self.built / "stripped.co")["mix"][0]["called_functions"], 2)

    def test_code_inside_containers(self):
        alone = self.hip("gfx90a", "-g")
        expected = self.listed(alone)
        fat = self.hip("gfx90a", "-g", "--offload-compress", bundled=True)
        self.tool("ar", "rc", "k.a", "own.h", fat)
        self.tool(f"ld.lld-{VERSION}", "-shared", fat, "-o", "k.so")
        plain = bundle({"gfx906": with_code("gfx906", dict(f=END)), "gfx90a": alone.read_bytes()})
        for path in (self.built / "k.a", self.built / "k.so", write(self.root / "plain", plain),
                     write(self.root / "two", compressed(bundle({}), 2) + compressed(plain, 3))):
            self.assertEqual(*([[row[key] for key in ("function", "class", "file", "line")]
                                for row in rows]
                               for rows in (self.listed(path, "--arch", "gfx90a"), expected)), path)

    @unittest.skipUnless(COMGR, "needs comgr, which comes with librocrand")
    def test_comgr(self):
        path = self.hip("gfx90a", "-g")
        self.assertEqual(*([(row["offset"], row["instruction"].split()[0], row["line"])
                            for row in self.listed(path, library=library)]
                           for library in (COMGR, self.llvm)))
        self.report(write(self.root / "new", with_code("gfx9999", dict(f=END))), library=COMGR)
        self.assertIn("does not know gfx9999", self.stderr)
        self.report(write(self.root / "wide", with_code("gfx1030", dict(f=END))), library=COMGR)
        self.assertIn("lane mask in wave64 code", self.stderr)

    def test_damaged_line_tables_are_left_out(self):
        sound = self.hip("gfx90a", "-g")
        start = re.search(r"\.debug_line +PROGBITS +\w+ (\w+)",
                          self.tool(f"llvm-readelf-{VERSION}", "-SW", sound))[1]
        damaged = bytearray(sound.read_bytes())
        damaged[int(start, 16) + 4] = 99  # the version
        rows = self.listed(write(self.root / "damaged", bytes(damaged)))
        self.assertRegex(self.stderr, r"\Anote: The debug information .* is damaged.*\n\Z")
        self.assertEqual([(row["instruction"], row["line"]) for row in rows],
                         [(row["instruction"], None) for row in self.listed(sound)])


class Views(Reading):
    def loop(self):
        self.tool(f"clang-{VERSION}", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-c",
                  "loop.s")
        words = re.findall(r"// \w+:((?: \w{8})+)",
                           self.tool(f"llvm-objdump-{VERSION}", "-d", "loop.o"))
        code = b"".join(struct.pack("<I", int(word, 16)) for word in "".join(words).split())
        return write(self.root / "loop", with_code("gfx90a", dict(f=code)))

    def test_the_mix_of_a_known_loop(self):
        path = self.loop()
        kernel, loop = self.rows("inspect", path, "--mix")
        self.assertEqual(
            {key: value for key, value in loop.items() if value not in ("", "0")},
            dict(kernel="f", arch="gfx90a", scope="loop", offset="20", depth="1", instructions="12",
                 valu="1", fp64="1", salu="2", matrix="1", loads="3", load_bytes="34",
                 lds_accesses="1", scratch_stores="1", branches="1", waits="2", load_waits="2",
                 loads_in_flight="3", load_widths="2x16B 1x2B", lds_widths="1x8B",
                 matrix_instruction="v_mfma_f32_16x16x4f32"))
        self.assertEqual([kernel[key] for key in ("instructions", "blocks", "loops", "load_widths",
                                                  "store_widths", "scalar_loads", "load_waits")],
                         ["17", "3", "1", "2x16B 1x2B 1x1B", "1x8B", "1", "3"])
        self.assertRegex(self.waveprof("inspect", path),
                         r"\n +0 +loop 0x14 +12 +1 +1 +2 +1. +2×16B 1×2B +1 +1 +2 +3\n")
        self.assert_mentions(self.waveprof("inspect", path, "--isa"),
                             "┌ // hot loop 0x14 B1 │ global_load_dwordx4 v[4:7]",
                             "│ s_waitcnt vmcnt(1) ; awaits 2 loads, leaves 1 in flight",
                             "└ s_cbranch_scc1 65517 ; to B1")
        self.assertIn("build with -g", self.stderr)

    def test_source_lines_stand_over_their_instructions(self):
        path = self.hip("gfx90a", "-g", "-fdebug-compilation-dir=/gone")
        self.assertRegex(self.waveprof("inspect", path, "-k", "indirect", "--isa"),
                         r"// own.h:3, in atomics.h:2\n")
        self.assertRegex(self.stderr, r"No source text for \S*; --source DIR")
        self.assertRegex(self.waveprof("inspect", path, "-k", "indirect", "--isa", "--source",
                                       self.built),
                         r"// own.h:3, in atomics.h:2: count\(p\);\n(.*0x.*\n)*.*global_atomic_add")
        self.assertEqual(self.stderr, "")

    def test_a_listing_needs_a_kernel(self):
        self.assertIn("which kernel?",
                      self.refusal("inspect", self.hip("gfx90a", "-g"), "--isa", status=2))


class MadeUpCode(Reading):
    def binary(self, target="gfx906", **codes):
        return write(self.root / "binary", with_code(target, codes or dict(f=NOP + END)))

    def read(self, *arguments, **options):
        return {row["name"]: row["code_read"]
                for row in self.report(*arguments, **options)["kernels"]}

    def ignorant_library(self, at):
        made = self.built / "ignorant.so"
        if not made.exists():
            self.tool(f"clang-{VERSION}", "-shared", "-fPIC", "-x", "c", "-", "-o", made,
                      given=IGNORANT)
        return write(self.root / at, made.read_bytes())

    def found(self, **variables):
        return json.loads(self.waveprof("inspect", "binary", "--format", "json",
                                        WAVEPROF_DISASSEMBLER="", **variables)
                          )["binary"]["disassembler"]

    def test_without_a_disassembler_the_resources_still_come(self):
        text = self.waveprof("inspect", self.binary(), WAVEPROF_DISASSEMBLER="none")
        self.assertRegex(text, r"\n +0 +8 +16 .* f\n")
        self.assertIn("none that shows in the resources", text)
        self.assertEqual(self.stderr, "note: The instructions were not judged: "
                                      "WAVEPROF_DISASSEMBLER is none.\n")
        self.assertIn("does not load",
                      self.refusal("inspect", "binary", "--isa", WAVEPROF_DISASSEMBLER="./binary"))

    def test_a_target_that_nothing_knows_says_what_to_install(self):
        self.binary("gfx9999")
        self.assertIsNone(self.found())
        self.assertRegex(self.stderr, r"\Anote: The instructions were not judged: no disassembler "
                                      r"that knows gfx9999 was found; install [^\n]*\n\Z")

    def test_a_library_that_complains_or_aborts_is_not_used(self):
        library = self.ignorant_library("old/libLLVM.so.99")
        for target, is_used in ("gfx906", True), ("gfx908", False), ("gfx90a", False):
            self.assertEqual(self.read(self.binary(target), library=library), dict(f=is_used))
            self.assertRegex(self.stderr, r"\A\Z" if is_used else
                             rf"\Anote: [^\n]*does not know {target}\.\n\Z")
            chosen = self.found(LD_LIBRARY_PATH=str(library.parent))
            self.assertEqual(chosen == str(library), is_used)
            self.assertEqual(self.stderr, "")

    def test_no_library_is_taken_from_the_current_directory(self):
        self.binary()
        usual = self.found()
        for name in "libLLVM.so.99", "lib/libLLVM.so.99":
            self.ignorant_library(name)
        self.assertEqual(self.found(LD_LIBRARY_PATH=".::lib", ROCM_PATH=".", PATH="lib"), usual)
        (self.root / "tools").mkdir()
        self.assertEqual(self.found(PATH=str(self.root / "tools")), usual)
        self.assertEqual(self.found(ROCM_PATH=str(self.root)), str(self.root / "lib/libLLVM.so.99"))

    def test_comgr_is_found_in_a_pytorch_wheel(self):
        self.binary()
        wheel = "env/lib/python3.12/site-packages/torch"
        library = self.ignorant_library(f"{wheel}/lib/libamd_comgr.so")
        (self.root / "env/bin").mkdir()
        self.assertEqual(self.found(PATH=str(self.root / "env/bin")), str(library))

    def test_damaged_code_spoils_only_its_kernel(self):
        path = self.binary(a=NOP + b"\xff" * 4 + END, b=END, c=NOP + END[:2])
        self.assertEqual(self.read(path), dict(a=0, b=1, c=0))
        self.assertRegex(self.stderr, r"\Anote: The instructions of 2 of 3 rows were not judged\. "
                                      r"In #0, the bytes at 0x4 are no instruction of gfx906.*\n\Z")
        path = self.binary(a=END, b=b"\1" + END[1:], c=END)
        self.assertEqual(self.read(path, library=self.ignorant_library("l.so")),
                         dict(a=1, b=0, c=1))
        self.assertRegex(self.stderr, r"\Anote: .* In #1, .* crashes on it\.\n\Z")

    def test_the_comparisons_of_old_compilers(self):
        path = self.binary("gfx1030", f=struct.pack("<2I", 0xD4F10000, 0x00020F00) + END)
        self.assertEqual(csv_rows(self.waveprof("inspect", path, "--isa", "--format", "csv"))[0]
                         ["instruction"], "v_cmpx_lt_u64_e64 v[0:1], v[7:8]")

    def test_of_a_large_library_a_sample_is_read_with_the_user_s_kernels_first(self):
        """The first kernel claims 65 MiB that are not there, so that the rest are cheap to read."""
        codes = dict(rocblas_huge=END, rocblas_small=END, a=NOP * 66_000 + END, b=END)
        honest = struct.pack("<BBH2Q", 0x12, 0, 2, 0, 4)
        path = write(self.root / "large", with_code("gfx906", codes, linked=False).replace(
            honest, honest[:-8] + struct.pack("<Q", 65 << 20)))
        self.assertEqual(self.read(path), dict(a=1, b=0, rocblas_huge=0, rocblas_small=0))
        self.assertIn("3 of 4 rows were not judged, to save time", self.stderr)
        self.assertEqual(self.read(path, "-k", "small"), dict(rocblas_small=1))
        self.assertEqual(self.read(path, "--all-code", "--threads", 3),
                         dict(a=1, b=1, rocblas_huge=0, rocblas_small=1))
