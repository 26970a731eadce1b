"""`diff` on two builds whose sources differ in known ways."""

import shutil
import subprocess
import unittest

from support import Case, unwrapped, write

COMMON = r"""
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
#define ID __builtin_amdgcn_workitem_id_x()
#define PLAIN _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#define ONLY __restrict__
typedef float four __attribute__((ext_vector_type(4)));
KERNEL untouched(float *y) { y[ID] += 1; }
extern "C" __attribute__((device, noinline)) float helper(float x);
KERNEL calling(float *y) { y[ID] = helper(y[ID]); }
"""
BASE = COMMON + r"""
KERNEL widened(float *ONLY y, const float *ONLY x, int n) {
    PLAIN for (int i = ID; i < n; i += 256) // widened
        y[i] = x[i];
}
KERNEL unrolled(float *y, const float *x, int n) {
    float sum = 0;
    PLAIN for (int i = 0; i < n; i++) // unrolled
        sum += x[i * 256 + ID];
    y[ID] = sum;
}
KERNEL phases(float *y, const float *x, int n) {
    float sum = 0;
    PLAIN for (int i = 0; i < n; i++) // summing
        sum += x[i * 256 + ID];
    PLAIN for (int i = 0; i < n; i++) // filling
        y[i * 256 + ID] = sum;
}
KERNEL precise(float *y) { y[ID] = y[ID] * 0.3 + 0.7; }
KERNEL scaled(float *y) { y[ID] *= 3.0f; }
extern "C" __attribute__((device, noinline)) float helper(float x) { return x + 1; }
"""
NEW = "\n" * 3 + (
    BASE.replace("(float *ONLY y, const float *ONLY x", "(four *ONLY y, const four *ONLY x")
    .replace("PLAIN for (int i = 0; i < n; i++) // unrolled",
             '_Pragma("unroll 4") for (int i = 0; i < n; i++) // unrolled')
    .replace("// summing\n        sum += x[i * 256 + ID];\n", """// summing
        sum += x[i * 256 + ID];
    PLAIN for (int i = 0; i < n; i++) // rooting
        sum = __builtin_amdgcn_sqrtf(sum) + 2;
""")
    .replace("0.3 + 0.7", "0.3f + 0.7f").replace("3.0f", "5.0f")
    .replace("x + 1", "__builtin_amdgcn_rcpf(x) + 1"))


def line_of(source, mark):
    return next(n for n, line in enumerate(source.split("\n"), 1) if line.endswith("// " + mark))


@unittest.skipUnless(shutil.which("clang-19") and shutil.which("ld.lld-19"), "needs clang 19")
class TwoBuilds(Case):
    @classmethod
    def setUpClass(cls):
        directory = cls.class_directory()
        cls.base, cls.new, cls.bare = (directory / name / "k.co" for name in "abc")
        for path, source, lines in (cls.base, BASE, 1), (cls.new, NEW, 1), (cls.bare, NEW, 0):
            subprocess.run(
                ["clang-19", "-x", "hip", "-nogpulib", "-nogpuinc", "-O2", f"-g{lines}", "-c",
                 "--offload-arch=gfx942", "--cuda-device-only", "--no-gpu-bundle-output",
                 write(path.with_suffix(".hip"), source), "-o", path], check=True)

    def loops(self, new, kernel):
        return [row for row in self.json("diff", self.base, new, "-k", kernel)["mix"]
                if row["scope"] == "loop"]

    def test_each_kernel_says_whether_its_code_changed(self):
        rows = self.rows("diff", self.base, self.new)
        self.assertEqual({row["new_name"]: row["code_change"] for row in rows},
                         dict(untouched="same", calling="changed", widened="changed",
                              unrolled="changed", phases="changed", precise="changed",
                              scaled="same-mix"))

    def test_lines_alone_are_no_change(self):
        self.assertEqual(self.json("diff", self.new, self.bare, "-k", "phases")["mix"], [])

    def test_wider_accesses_do_more_in_a_turn(self):
        (loop,) = self.loops(self.new, "widened")
        self.assertEqual(
            [loop[key] for key in ("base_load_widths", "new_load_widths", "new_store_widths",
                                   "work_ratio", "base_line", "new_line")],
            ["1x4B", "1x16B", "1x16B", 4, line_of(BASE, "widened"), line_of(NEW, "widened")])

    def test_a_loop_is_matched_with_its_unrolled_form_and_not_with_the_remainder(self):
        for new in self.new, self.bare:
            with self.subTest(new):
                self.assertEqual(
                    [(loop["change"], loop["base_loads_in_flight"], loop["new_loads_in_flight"],
                      loop["work_ratio"]) for loop in self.loops(new, "unrolled")],
                    [("changed", 1, 4, 4), ("came", None, 1, None)])

    def test_a_loop_that_came_between_two_leaves_them_matched(self):
        for new in self.new, self.bare:
            with self.subTest(new):
                self.assertEqual(
                    {(loop["base_line"], loop["new_loads"], loop["new_stores"],
                      loop["new_transcendental"]) for loop in self.loops(new, "phases")},
                    {(line_of(BASE, "summing"), 1, 0, 0), (line_of(BASE, "filling"), 0, 1, 0),
                     (None, 0, 0, 1)})

    def test_findings_come_and_go(self):
        for sides, change in ((self.base, self.new), "went"), ((self.new, self.base), "came"):
            found = self.json("diff", *sides, "-k", "precise")
            self.assertEqual([(row["change"], row["rule"]) for row in found["findings"]],
                             [(change, "exec.fp64")])
            self.assertEqual(found["kernels"][0]["findings_" + change], "exec.fp64")
        self.assert_mentions(self.waveprof("diff", self.new, self.base),
                             "New finding exec.fp64 at k.hip:")

    def test_people_see_what_changed_in_the_loop(self):
        text = unwrapped(self.waveprof("diff", self.base, self.new, "-k", "widened"))
        self.assertIn(f"loop k.hip:{line_of(BASE, 'widened')}→{line_of(NEW, 'widened')} "
                      "work in a turn 1 4", text)
        self.assertIn("loads 1×4B 1×16B stores 1×4B 1×16B", text)

    def test_the_listing_has_each_instruction_of_both_builds_once(self):
        rows = self.rows("diff", self.base, self.new, "--isa", "-k", "unrolled", "-k", "calling")
        for side, path in ("base", self.base), ("new", self.new):
            listed = self.rows("inspect", path, "--isa", "-k", "unrolled", "-k", "calling")
            self.assertCountEqual(
                [(row[side + "_offset"], row[side + "_instruction"]) for row in rows
                 if row[side + "_offset"]], [(row["offset"], row["instruction"]) for row in listed])
        self.assertEqual([row["change"] for row in rows if row["base_loop_offset"]
                          and "global_load" in row["new_instruction"]].count("came"), 3)

    def test_the_listing_shows_a_constant_that_changed(self):
        text = self.waveprof("diff", self.base, self.new, "--isa", "-k", "scaled")
        self.assertRegex(text, r"- +v_mul_f32_e32 v\d, 0x40400000, v\d\n"
                               r".*\+ +v_mul_f32_e32 v\d, 0x40a00000, v\d\n")
        self.assertEqual(text.count("v_mul_f32"), 2)

    def test_without_a_disassembler_bytes_still_tell(self):
        text = self.waveprof("diff", self.base, self.new, "-k", "scaled", "-k", "untouched",
                             WAVEPROF_DISASSEMBLER="none")
        self.assert_mentions(text, "1 changed only in instructions, 1 stayed the same")
        self.assert_mentions(self.stderr, "were not read")

    def test_profiles_have_no_instructions_to_compare(self):
        self.assertIn("two binaries", self.refusal("diff", "a", "b", "--isa", status=2))
