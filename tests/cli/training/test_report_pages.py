"""The data of the report's pages of operators and steps. tests/web/ opens them in a browser."""

import json
import re

from corpus import CORPUS, needs_corpus
from jobs import MIB, Job
from logs import llama_log
from models import GEMM, Model
from support import Case

USES = ["kernels_ns", "communication_ns", "copies_ns", "filtered_ns", "unrecorded_ns", "idle_ns"]


class Report:
    """A cell is its number, or else its text, or None. That of a kernel is its name."""

    def __init__(self, html):
        self.data = json.loads(re.search(r'id="data">(.*?)</script>', html, re.S)[1])
        self.pages = {}
        sections = []
        for section in self.data["sections"]:
            if section["kind"] == "page":
                sections = self.pages[section["key"]] = []
            else:
                sections.append(section)

    def section(self, page, key):
        return next(section for section in self.pages[page] if section.get("key") == key)

    def value(self, column, cell):
        if len(cell) < 2 or cell[1] is None:
            return self.data["texts"][cell[0]] or None
        if column["type"] == "kernel":
            return self.data["texts"][self.data["labels"][5][cell[1]]]
        return cell[1]

    def rows(self, page, key):
        table = self.section(page, key)
        return [{column["key"]: self.value(column, cell)
                 for column, cell in zip(table["columns"], row["cells"])} for row in table["rows"]]

    def parts(self, page, key, whole):
        return [(row["name"], row["launches"], row["gpu_ns"])
                for row in self.rows(page, key) if row["whole"] == whole]


class Pages(Case):
    def report(self, *arguments):
        return Report(self.waveprof("report", *arguments, "-o", "-"))

    def assert_same(self, shown, listed, keys):
        for key in keys:
            if isinstance(listed[key], float):
                self.assertAlmostEqual(shown.get(key), listed[key], delta=1e-9 * abs(listed[key]))
            else:
                self.assertEqual(shown.get(key), listed[key], key)

    def assert_operators_agree(self, path):
        report = self.report(path, "--max-stat-num", 0)
        listed = self.json("operators", path)["operators"]
        rows = report.rows("operators", "operators")
        details = report.rows("operators", "operator_details")
        self.assertEqual((len(rows), len(details)), (len(listed), len(listed)))
        for row, own, expected in zip(rows, details, listed):
            self.assert_same(row, expected,
                             ["index", "count", "gpu_ns", "percent", "roof_percent", "bound"])
            self.assert_same(own, expected,
                             ["class", "intensity", "roof_ns", "attainable_ns", "kernel_file"])
            if expected["gflops"]:
                self.assertAlmostEqual(row["tflops"] * 1000 / expected["gflops"], 1)
            self.assertEqual((own["name"], own["caveat"]), (expected["operator"], expected["note"]))

    def assert_steps_agree(self, path):
        rows = self.report(path).rows("steps", "steps")
        listed = self.json("steps", path)["steps"]
        self.assertEqual(len(rows), len(listed))
        for row, expected in zip(rows, listed):
            self.assert_same(row, expected, ["step", "name", "wall_ns", "gpu_ns", "host_ns",
                                             "kernels", "batch", "tokens", "from_ns", "usual_ns"])
            self.assertEqual(row["idle_ns"] or 0, expected["idle_ns"] or 0)
            self.assertEqual(row["slow"] is not None, expected["is_slow"])
            self.assertEqual(sum(row[use] or 0 for use in USES), expected["wall_ns"])


def layers():
    """One shape of product, from two like layers and from a head that splits it in two kernels."""
    model = Model()
    with model.python("train.py(7): main"), model.python("nn.Module: Net_0"):
        for number, us in enumerate([100, 300]):
            with model.python(f"nn.Module: Block_{number}"), model.python("net.py(12): forward"):
                model.mm(1024, 2048, 512, us=us)
        with model.python("nn.Module: Head_0"), model.python("net.py(40): forward"):
            with model.op("aten::mm", [1024, 512], [512, 2048]):
                model.kernel(GEMM, 50)
                model.kernel("reduce", 20)
            model.run("aten::add", [64], [64], 1, us=10)
    return model.files()


class Operators(Pages):
    def test_a_row_has_its_kernels_modules_lines_and_longest_launch(self):
        path = self.trace(layers())
        report = self.report(path)
        self.assertEqual(report.parts("operators", "operator_kernels", 0),
                         [(GEMM, 3, 450000), ("reduce", 1, 20000)])
        self.assertEqual(report.parts("operators", "operator_modules", 0),
                         [("Net/Block", 2, 400000), ("Net/Head", 2, 70000)])
        self.assertEqual(report.parts("operators", "operator_lines", 0),
                         [("forward (net.py:12)", 2, 400000), ("forward (net.py:40)", 2, 70000)])
        product, add = report.rows("operators", "operator_details")
        self.assertEqual((product["from_ns"], product["longest_ns"]), (100000, 300000))
        self.assertEqual(product["call_flops"], 2 * 1024 * 2048 * 512)
        self.assertEqual(add["inputs"], "[64] c10::BFloat16; [64] c10::BFloat16")
        self.assert_operators_agree(path)

    def test_a_long_list_of_inputs_is_cut(self):
        model = Model()
        model.run("many", [[1000, 1000]] * 50, *[[7]] * 14, us=10)
        details, = self.report(self.trace(model.files())).rows("operators", "operator_details")
        lines = details["inputs"].split("; ")
        self.assertRegex(lines[0], r"^\[\[1000,1000\],.{67}… TensorList$")
        self.assertEqual(lines[1:], ["[7] c10::BFloat16"] * 11 + ["and 3 more"])

    def test_a_row_of_many_kernels_says_that_there_are_others(self):
        model = Model()
        with model.op("many", [7]):
            for us in range(1, 8):
                model.kernel(f"k{us}", us)
        parts = self.report(self.trace(model.files())).parts("operators", "operator_kernels", 0)
        self.assertEqual([part[0] for part in parts], ["k7", "k6", "k5", "k4", "k3", "and others"])

    def test_the_limit_spares_the_row_of_a_finding(self):
        model = Model()
        for _ in range(4):
            model.mm(8192, 8192, 8192, us=1700)
            model.mm(8192, 8192, 4096, us=850)
            model.mm(4096, 4096, 4096, us=215)
            model.mm(2048, 2048, 2047, us=800)
        path = self.trace(model.files())
        self.assertIn("2047", self.waveprof("analyze", path).split("Findings")[-1])
        report = self.report(path, "--max-stat-num", 1)
        self.assertEqual([row["index"] for row in report.rows("operators", "operators")], [0, 2])
        self.assertIn("2 of 4 rows", report.section("operators", "operators")["footer"])

    def test_a_profile_without_operators_or_steps_has_neither_page(self):
        model = Model()
        model.kernel("only", 10)
        self.assertFalse({"operators", "steps"} & set(self.report(self.trace(model.files())).pages))

    @needs_corpus
    def test_real_profiles_have_the_figures_of_the_command(self):
        for case in ["qwen-mi300", "compile-triton", "vllm-graph-decode"]:
            with self.subTest(case):
                self.assert_operators_agree(CORPUS / "kineto" / case)


def training(pauses_us):
    model = Model()
    for step, pause_us in enumerate(pauses_us):
        with model.range(f"ProfilerStep#{step}"):
            model.mm(64, 64, 64, us=1000)
            model.synchronize()
            model.pause(pause_us)
            model.run("aten::relu", [64], us=500)
            model.synchronize()
    return model.files()


class Steps(Pages):
    def test_a_cold_first_step_is_warm_up_and_a_later_one_only_slow(self):
        path = self.trace(training([900000, 10, 10, 10, 4000, 10, 10]))
        rows = self.report(path).rows("steps", "steps")
        self.assertEqual([row["step"] for row in rows if row["warm_up"]], [1])
        self.assertEqual([row["step"] for row in rows if row["slow"]], [1, 5])
        self.assertEqual({row["kernels_ns"] for row in rows}, {1500000})
        self.assert_steps_agree(path)

    def test_the_limit_spares_slow_steps(self):
        path = self.trace(training([10] * 8 + [4000, 10]))
        report = self.report(path, "--max-stat-num", 3)
        self.assertEqual([row["step"] for row in report.rows("steps", "steps")], [1, 2, 9])
        self.assertIn("3 of 10 steps", report.section("steps", "steps")["footer"])

    def test_each_rank_has_its_own_split(self):
        job = Job(2)
        for _ in job.steps(2):
            job.compute([1000, 3000])
            job.collective(MIB, 500)
        path = self.trace(job.files())
        report = self.report(path)
        self.assertEqual([(row["rank"], row["kernels_ns"], row["communication_ns"])
                          for row in report.rows("steps", "step_ranks") if row["whole"] == 1],
                         [(0, 1000000, 2500000), (1, 3000000, 500000)])
        slowest = report.rows("steps", "steps")[1]["rank"]
        self.assertIn(("gemm", 1, [1000000, 3000000][slowest]),
                      report.parts("steps", "step_kernels", 1))
        self.assert_steps_agree(path)

    def test_a_log_of_totals_has_both_pages_and_no_place_on_a_timeline(self):
        path = self.trace({"vulkan.log": llama_log()}) + "/vulkan.log"
        self.assert_steps_agree(path)
        self.assert_operators_agree(path)
        report = self.report(path)
        self.assertEqual({row["from_ns"] for row in report.rows("operators", "operator_details")},
                         {None})
        first = report.rows("steps", "steps")[0]
        self.assertEqual(report.parts("steps", "step_kernels", 0)[0][2],
                         self.kernels(path, "--step", 1)[0][2])
        self.assertEqual(first["kernels_ns"], first["wall_ns"])

    def test_filtered_work_is_not_idle(self):
        path = self.trace(training([10] * 3))
        row = self.report(path, "--range", "aten::mm").rows("steps", "steps")[1]
        self.assertEqual((row["kernels_ns"], row["filtered_ns"]), (1000000, 500000))

    @needs_corpus
    def test_real_profiles_have_the_figures_of_the_command(self):
        for case in ["kineto/hta-old-2rank", "kineto/sglang-decode", "rocprofv3/llamacpp-decode"]:
            with self.subTest(case):
                self.assert_steps_agree(CORPUS / case)
