"""Samples and traces that lack text or lines get them from a binary that agrees with them."""

import re
import shutil
import subprocess
import unittest

from pc_samples import document, hits, process
from support import Case, write
from thread_traces import COLUMNS

SOURCE = """\
kernel void k(global float *x) {
    float a = x[__builtin_amdgcn_workitem_id_x()];
    x[__builtin_amdgcn_workitem_id_x()] = a CHANGE a;
}
"""


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True).stdout


@unittest.skipUnless(all(map(shutil.which, ("clang-19", "ld.lld-19", "llvm-objdump-19"))),
                     "needs clang-19")
class Completing(Case):
    @classmethod
    def setUpClass(cls):
        cls.built = cls.class_directory()
        write(cls.built / "k.cl", SOURCE)
        for name, change in ("same", "*"), ("other", "+"):
            run("clang-19", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2",
                "-gline-tables-only", f"-DCHANGE={change}", "k.cl", "-o", name, cwd=cls.built)
        listed = run("llvm-objdump-19", "-d", "--disassemble-symbols=k", "same", cwd=cls.built)
        listed = listed[:listed.index("\n", listed.index("s_endpgm"))]
        cls.code = [(int(offset, 16), " ".join(text.split()))
                    for text, offset in re.findall(r"\t(.*?)// ([0-9A-F]+):", listed)]
        (cls.product,) = [row for row in cls.code if row[1].startswith("v_mul_f32")]

    def table(self, place=""):
        """Of a build in which the kernel lay elsewhere."""
        rows = [(self.code[0][0], "; k", 0)] + [(*row, 4) for row in self.code]
        write(self.root / "stats.csv", [
            dict(zip(COLUMNS, (2, offset + 512, text, count, 4 * count, 0, 0, place)))
            for offset, text, count in rows])
        return "stats.csv"

    def line_of_product(self, *arguments):
        return [(row["line"], row["source"].split("=")[0] if row["source"] else None)
                for row in self.json("hotspots", *arguments)["instructions"]
                if row["instruction"] == self.product[1]]

    def test_a_trace_gets_the_lines_of_a_later_build(self):
        self.assertEqual(self.line_of_product(self.table(), "--binary", self.built / "same"),
                         [(3, "x[__builtin_amdgcn_workitem_id_x()] ")])

    def test_a_line_in_a_header_is_not_enough(self):
        table = self.table("/opt/rocm/include/hip/amd_hip_vector_types.h:9")
        write(self.root / "include/hip/k.h", "void square(global float *x) { *x *= *x; }\n")
        write(self.root / "k.cl", '#include "k.h"\nkernel void k(global float *x) {\n'
              "    square(x + __builtin_amdgcn_workitem_id_x());\n}\n")
        run("clang-19", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2",
            "-gline-tables-only", "-Iinclude/hip", "k.cl", "-o", "inlined", cwd=self.root)
        self.assertEqual([line for line, _ in self.line_of_product(table, "--binary", "inlined")],
                         [3])

    def test_other_code_gives_no_lines(self):
        arguments = self.table(), "--binary", self.built / "other"
        self.assertEqual(self.line_of_product(*arguments), [(None, None)])
        self.waveprof("hotspots", *arguments)
        self.assertIn("other instructions than those that ran", self.stderr)

    def test_samples_that_were_not_decoded_get_text_and_lines_from_the_saved_code(self):
        samples = hits(120, "", offset=self.product[0])
        write(self.root / "out/7_results.json", document(process([("k", 2)], samples)))
        shutil.copy(self.built / "same", self.root / "out/7_gfx942_code_object_id_2.out")
        for path in "out", "out/7_results.json":
            self.assertEqual([(row["instruction"], row["line"], row["samples"])
                              for row in self.json("hotspots", path)["instructions"]],
                             [(self.product[1], 3, 120)])

    def test_samples_get_the_lines_of_a_later_build(self):
        samples = hits(120, self.product[1], offset=self.product[0] + 256)
        write(self.root / "7_results.json", document(process([("k", 2)], samples)))
        ((line, _),) = self.line_of_product("7_results.json", "--binary", self.built / "same")
        self.assertEqual(line, 3)
