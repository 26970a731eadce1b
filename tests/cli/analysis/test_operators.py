"""`waveprof operators`: which operator gets a kernel, and the rates that follow from its shapes."""

import json
import subprocess
import unittest

from corpus import CORPUS, needs_corpus
from logs import launches, proton
from models import BF16, FP32, GEMM, MI300X, Model, Tensor
from support import WAVEPROF, Case, environment
from traces import Call, Kernel, Range, Run, rocprofv3_csv

# The MI300X has 304 CUs at 2.1 GHz, and 128 channels of 32 bytes at 1.3 GHz.
BF16_GFLOPS = 304 * 2.1 * 2048
MEMORY_GBS = 128 * 32 * 1.3
N = 4096
CUBE = 2 * N ** 3
H100 = dict(id=0, name="NVIDIA H100 80GB HBM3", computeMajor=9, computeMinor=0, numSms=132)
CONVOLUTION = [8, 64, 56, 56], [64, 64, 3, 3], None, (1, 1), (1, 1), (1, 1), 1, False, False
CONVOLUTION_FLOPS = 2 * (8 * 64 * 56 * 56) * 64 * 9


class OperatorCase(Case):
    def operators(self, model, *options):
        return self.json("operators", self.trace(model.files()), *options)["operators"]

    def only(self, model, *options):
        (row,) = self.operators(model, *options)
        return row

    def assert_rows(self, rows, fields, *expected):
        self.assertEqual([tuple(row[field] for field in fields.split()) for row in rows],
                         list(expected))


def convolve(model, transposes_us=25):
    with model.op("aten::conv2d", *CONVOLUTION[:7]), \
            model.op("aten::miopen_convolution", *CONVOLUTION):
        model.kernel("batched_transpose", transposes_us)
        model.kernel("igemm_fwd", 75)


class Attribution(OperatorCase):
    def test_the_innermost_modelled_operator_counts_its_flops_once(self):
        model = Model()
        for _ in range(3):
            with model.op("aten::linear", [N, N], [N, N]), model.op("aten::matmul", [N, N], [N, N]):
                model.contiguous([N, N], us=20)
                with model.op("aten::mm", [N, N], [N, N]):
                    model.kernel(GEMM, 250)
                    model.run("my::reduce_splits", [4, N], us=50)
        self.assert_rows(self.operators(model), "operator count launches gpu_ns bytes class",
                         ("aten::mm", 3, 6, 900_000, 3 * 3 * N * N * 2, "matrix"),
                         ("aten::copy_", 3, 3, 60_000, 3 * 2 * N * N * 2, "copy"))
        self.assertEqual(self.operators(model)[0]["flops"], 3 * CUBE)

    def test_an_operator_inside_itself_is_one_call(self):
        model = Model()
        with model.op("aten::mm", [N, N], [N, N]):
            model.kernel("prologue", 10)
            model.mm(N, N, N, us=290)
        self.assert_rows([self.only(model)], "count gpu_ns flops", (1, 300_000, CUBE))

    def test_an_outer_product_has_no_flops_once_inner_ones_have_them(self):
        model = Model()
        with model.op("aten::bmm", [2, N, N], [2, N, N]):
            model.kernel("set_pointers", 10)
            model.mm(N, N, N, us=300)
            model.mm(N, N, N, us=300)
        self.assert_rows(self.operators(model), "operator part flops",
                         ("aten::mm", "work", 2 * CUBE), ("aten::bmm", "rest", None))

    def test_an_engines_product_keeps_its_name_when_it_calls_pytorchs(self):
        model = Model()
        with model.op("aiter::gemm_a16w16", [32, N], [2 * N, N]):
            model.mm(32, 2 * N, N, us=40)
        self.assert_rows([self.only(model)], "operator input_dims flops",
                         ("aiter::gemm_a16w16", [[32, N], [2 * N, N]], 2 * 32 * 2 * N * N))

    def test_each_shape_and_type_has_its_row(self):
        model = Model()
        model.mm(N, N, N, us=2000, dtype=FP32)
        model.mm(N, N, N, us=300)
        model.mm(64, N, N, us=30)
        model.bmm(8, 128, 256, 64, us=20)
        self.assert_rows(self.operators(model), "shape", ("4096 x 4096 x 4096 fp32",),
                         ("4096 x 4096 x 4096 bf16",), ("64 x 4096 x 4096 bf16",),
                         ("8 of 128 x 256 x 64 bf16",))

    def test_a_filter_that_cuts_a_call_leaves_its_rate(self):
        model = Model()
        convolve(model)
        for options, share in (((), 1), (("-k", "transpose"), 0.25), (("-k", "igemm"), 0.75)):
            row = self.only(model, *options)
            self.assertEqual(row["flops"], share * CONVOLUTION_FLOPS)
            self.assert_close(row["gflops"], CONVOLUTION_FLOPS / 100_000)
            self.assertEqual("filters" in (row["note"] or ""), share < 1)

    def test_a_call_that_lost_a_kernel_does_not_raise_the_rate(self):
        model = Model()
        convolve(model)
        convolve(model)
        del model.events[-1]
        convolve(model)
        self.assert_rows(self.operators(model), "part count flops",
                         ("work", 2, 2 * CONVOLUTION_FLOPS), ("incomplete", 1, None))

    def test_ranks_add_up(self):
        files = {}
        for rank in range(2):
            model = Model()
            model.mm(N, N, N, us=300 + 100 * rank)
            files.update(model.files(f"rank{rank}.json", distributedInfo={"rank": rank}))
        path = self.trace(files)
        self.assert_rows(self.json("operators", path)["operators"], "count gpu_ns flops",
                         (2, 700_000, 2 * CUBE))
        self.assert_rows(self.json("operators", path, "--rank", 1)["operators"],
                         "count gpu_ns flops", (1, 400_000, CUBE))

    def test_copies_to_the_gpu_go_by_the_link_and_communication_has_no_roof(self):
        model = Model()
        with model.op("aten::copy_", [N, N], [N, N], False):
            model.work("gpu_memcpy", "Memcpy HtoD (Host -> Device)", 1000,
                       model.call("hipMemcpyAsync", 2), bytes=32_000_000)
        with model.op("aten::mm", [N, N], [N, N]):
            model.kernel(GEMM, 300)
            model.kernel("ncclDevKernel_Generic", 200)
        self.assert_rows(self.operators(model), "class bound kernel_ns flops",
                         ("copy", "link", 0, None), ("matrix", "compute", 300_000, CUBE),
                         ("communication", None, 200_000, None))
        self.assert_close(self.operators(model)[0]["roof_percent"], 100 * 32 / 64)

    def test_work_without_an_operator_has_rows_by_kernel_and_a_cause(self):
        model = Model()
        model.work("kernel", "queued_early", 100, {"correlation": 9999})
        with model.op("CompiledFunction", [N]):
            model.graph((GEMM, 400))
        model.kernel("_fwd_kernel", 200)
        model.mm(N, N, N, us=300)
        path = self.trace(model.files())
        result = self.json("operators", path)
        self.assert_rows(result["operators"], "operator name gpu_ns", (None, GEMM, 400_000),
                         ("aten::mm", "aten::mm", 300_000), (None, "_fwd_kernel", 200_000),
                         (None, "queued_early", 100_000))
        self.assertEqual(result["operators"][0]["class"], "matrix")
        self.assert_rows([result["coverage"]], "gpu_ns graph_ns outside_ns unlinked_ns rated_ns",
                         (1_000_000, 400_000, 200_000, 100_000, 300_000))
        self.assert_mentions(self.waveprof("operators", path),
                             "400 us (40.0 %) was replayed by graphs", "custom_op", "synchronize")

    def test_without_shapes_there_are_rows_and_advice_but_no_rates(self):
        model = Model(shapes=False)
        with model.op("aten::linear"):
            model.mm(N, N, N, us=300)
        self.assert_rows([self.only(model)], "operator class flops bytes bound",
                         ("aten::mm", "matrix", None, None, None))
        path = self.trace(model.files())
        self.assert_mentions(self.waveprof("operators", path), "record_shapes=True")
        self.assert_mentions(self.refusal("roofline", path), "record_shapes=True")

    def test_deep_nesting_is_no_trouble(self):
        model = Model()
        depth = 5000
        for level in range(depth):
            model.add("cpu_op", "aten::mm", 10 + level / 8, 10 ** 6 - level / 4, 100, 100,
                      {"Input Dims": [[8, level + 1], [level + 1, 8]], "Input type": [BF16] * 2})
        model.kernel(GEMM, 10)
        self.assertEqual(self.only(model)["flops"], 2 * 8 * 8 * depth)


class Roofs(OperatorCase):
    def product(self, us, *options, device=MI300X, **keywords):
        model = Model(device=device)
        model.mm(N, N, N, us=us, **keywords)
        return self.only(model, *options)

    def test_a_large_product_is_bound_by_compute(self):
        row = self.product(400)
        self.assert_rows([row], "bound arithmetic", ("compute", "BF16"))
        self.assert_close(row["roof_ns"], CUBE / BF16_GFLOPS)
        self.assert_close(row["roof_percent"], 100 * CUBE / BF16_GFLOPS / 400_000)
        self.assert_close(row["attainable_ns"], CUBE / 708_000)

    def test_memory_cache_and_latency(self):
        for elements, us, bound in ((1 << 28, 400, "memory"), (1 << 25, 20, "cache"),
                                    (1 << 10, 5, "latency"), (1 << 28, 100, None)):
            model = Model()
            model.run("aten::relu", [elements], us=us)
            row = self.only(model)
            self.assertEqual((row["bound"], row["bytes"]), (bound, 4 * elements))
            if bound:
                self.assert_close(row["roof_ns"], 4 * elements / MEMORY_GBS)
            else:
                self.assertIsNone(row["gbs"])

    def test_the_attainable_time_lies_between_a_launch_and_the_time_taken(self):
        self.assertEqual(self.product(150)["attainable_ns"], 150_000)
        model = Model()
        model.mm(8, 8, 8, us=12)
        self.assertEqual(self.only(model)["attainable_ns"], 5000)

    def test_an_impossible_rate_is_not_shown(self):
        self.assert_rows([self.product(50)], "flops gflops bound", (CUBE, None, None))

    def test_tf32_is_known_by_name_or_by_rate(self):
        for us, kernel, arithmetic in ((1200, "Cijk_Alik_Bljk_S_B_Bias", "FP32"),
                                       (1200, "Cijk_Alik_Bljk_S_MX_B_Bias", "TF32"),
                                       (500, "Cijk_Alik_Bljk_S_B_Bias", "TF32")):
            self.assertEqual(self.product(us, kernel=kernel, dtype=FP32)["arithmetic"], arithmetic)

    def test_nvidias_gpus_have_roofs(self):
        self.assert_close(self.product(400, device=H100)["roof_ns"], CUBE / 989_000)

    def test_a_partition_has_its_share_of_the_arithmetic(self):
        row = self.product(4000, device={**MI300X, "numSms": 38})
        self.assert_close(row["roof_ns"], 8 * CUBE / BF16_GFLOPS)
        self.assert_close(row["attainable_ns"], 8 * CUBE / 708_000)

    def test_a_partition_attains_its_share_of_the_bandwidth(self):
        model = Model(device={**MI300X, "numSms": 38})
        model.run("aten::relu", [1 << 28], us=4000)
        self.assert_close(self.only(model)["attainable_ns"], 4 * (1 << 28) / (4050 / 8))

    def test_an_unnamed_gpu_is_said_to_be_assumed_and_can_be_named(self):
        model = Model(device={**MI300X, "name": ""})
        model.mm(N, N, N, us=400)
        self.assert_mentions(self.waveprof("operators", self.trace(model.files())),
                             "does not name its GPU, so these are of the MI300X")
        self.assert_close(self.only(model, "--gpu", "MI325X")["attainable_ns"], CUBE / 843_000)

    def test_measured_roofs_come_before_the_data_sheet(self):
        model = Model()
        model.mm(N, N, N, us=400)
        roofs = {"roofline.csv": "device,HBMBw,MFMABF16Flops\n0,4000,1000000\n"}
        result = self.json("operators", self.trace({**model.files(), **roofs}))
        self.assert_close(result["operators"][0]["roof_ns"], CUBE / 1_000_000)
        self.assertEqual({roof["name"] for roof in result["roofs"] if roof["origin"] == "measured"},
                         {"Memory", "BF16"})

    def test_without_a_model_there_are_bytes_but_no_roof(self):
        model = Model()
        model.run("my::scan", [N, N], Tensor([N], FP32), us=100)
        self.assert_rows([self.only(model)], "bytes basis flops bound",
                         (2 * N * N + 4 * N, "inputs", None, None))

    def test_a_file_that_states_its_work_gets_rates(self):
        tree = proton(launches("matmul_kernel", 10, 4_000_000, flops16=10 * CUBE, bytes=10 ** 9))
        (row,) = self.json("operators", self.trace({"p.hatchet": tree}), "--gpu",
                           "MI300X")["operators"]
        self.assert_rows([row], "name count flops bound",
                         ("matmul_kernel", 10, 10 * CUBE, "compute"))
        self.assert_close(row["gflops"], CUBE / 400_000)


class Markers(OperatorCase):
    def marked(self, *names):
        """Each name is a range around the launch of one product."""
        return self.trace(rocprofv3_csv(Run(
            kernels=[Kernel(GEMM, 1000 * i + 50, 1000 * i + 450, i + 1) for i in range(len(names))],
            calls=[Call("hipLaunchKernel", 1000 * i + 20, 1000 * i + 25, i + 1)
                   for i in range(len(names))],
            ranges=[Range(name, 1000 * i + 10, 1000 * i + 30) for i, name in enumerate(names)])))

    def test_the_ranges_of_emit_nvtx_are_operators(self):
        sizes = f"sizes = [[{N}, {N}], [{N}, {N}]]"
        path = self.marked(f"aten::mm, seq = 3, op_id = 12, {sizes}, input_op_ids = [(9,0)]",
                           f"aten::mm, op_id = 13, {sizes}", f"aten::mm, seq = 4, {sizes}")
        self.assert_rows(self.json("operators", path)["operators"],
                         "operator input_dims count flops bytes basis arithmetic",
                         ("aten::mm", [[N, N], [N, N]], 3, 3 * CUBE, 3 * 3 * N * N * 2, "estimate",
                          "BF16"))

    def test_other_ranges_stay_ranges(self):
        kept = ["step, seq = 3", "a, sizes = [[1,, 2]]", "b, sizes = [[01]]", "c, op_id = 1 more",
                "d, sizes = [[[[1]]]]"]
        path = self.marked("forward, op_id = 7", "forward, op_id = 8", *kept)
        self.assertEqual({name: count for name, count, _ in self.kernels(path, "--by", "range")},
                         {"forward": 2, **dict.fromkeys(kept, 1)})
        self.assertEqual([row["operator"] for row in self.json("operators", path)["operators"]],
                         [None])


def two_layers():
    model = Model()
    with model.python("nn.Module: Net_0"), model.python("net.py(5): forward"):
        for layer in range(2):
            with model.python(f"nn.Module: Linear_{layer}"), model.python("mlp.py(9): project"):
                model.mm(N, N, (layer + 1) * N, us=300 * (layer + 1))
            model.run("aten::relu", [N, N], us=25)
    return model


class Showing(OperatorCase):
    def test_each_grouping_adds_up_the_same_in_every_command(self):
        path = self.trace(two_layers().files())
        for by, names in (("operator", ("aten::mm", "aten::relu")),
                          ("class", ("matrix", "elementwise")), ("module", ("Net/Linear", "Net")),
                          ("line", ("project (mlp.py:9)", "forward (net.py:5)"))):
            expected = list(zip(names, (2, 2), (900_000, 50_000)))
            groups = self.json("operators", path, "--by", by)["groups"]
            self.assert_rows(groups, "name count gpu_ns", *expected)
            self.assertEqual(groups[0]["flops"], 3 * CUBE)
            self.assertEqual(self.kernels(path, "--by", by), expected)
            self.assert_rows(self.json("analyze", path, "--by", by)["kernels"],
                             "name count total_ns", *expected)

    def test_modules_and_lines_need_stacks(self):
        model = Model()
        model.mm(N, N, N, us=300)
        path = self.trace(model.files())
        for command in "operators", "kernels":
            for by in "module", "line":
                self.assert_mentions(self.refusal(command, path, "--by", by), "with_stack=True")

    def test_text_fits_and_ends_with_a_command_that_works(self):
        path = self.trace(two_layers().files())
        lines = self.waveprof("operators", path, COLUMNS="100").splitlines()
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertRegex("\n".join(lines), r"600 us +63.2 % +458 +0.28 +35 % +compute +"
                                           r"aten::mm 4096 x 4096 x 8192 bf16\n")
        self.assertEqual(lines[-1], f"Next: waveprof kernels {path} --by shape --range aten::mm")
        self.assertEqual(self.kernels(*lines[-1].split()[3:]), [(GEMM, 2, 900_000)])

    def test_csv_begins_with_the_promised_fields(self):
        row = self.rows("operators", self.trace(two_layers().files()))[0]
        self.assertEqual(list(row.items())[:7], [
            ("operator", "aten::mm"), ("input_dims", "[[4096,8192],[8192,4096]]"),
            ("input_types", json.dumps([BF16] * 2, separators=(",", ":"))), ("count", "1"),
            ("gpu_ns", "600000"), ("flops", str(2 * CUBE)), ("bytes", str(2 * 5 * N * N))])

    def test_compiled_kernels_show_their_source_and_tuning(self):
        model = Model()
        for file, us in ("/cache/a.py", 30), ("/cache/b.py", 20):
            with model.op("triton_poi_fused_add_0", [N, N], [N, N], 7, kernel_file=file,
                          kernel_kwargs="XBLOCK=512", num_warps=4, num_stages=1):
                model.kernel("triton_poi_fused_add_0", us)
        self.assert_rows(self.operators(model), "kernel_file kernel_kwargs num_warps num_stages",
                         ("/cache/a.py", "XBLOCK=512", 4, 1), ("/cache/b.py", "XBLOCK=512", 4, 1))
        self.assert_mentions(self.waveprof("operators", self.trace(model.files())),
                             "XBLOCK=512, num_warps=4, num_stages=1", "/cache/a.py")

    def test_the_summary_parts_rows_by_their_source_as_the_report_does(self):
        model = Model()
        for file, us in [("/cache/a.py", 3000), ("/cache/b.py", 250)] * 4:
            with model.op("aten::mm", [4096, 4096], [4096, 4096], kernel_file=file):
                model.kernel("product", us)
        path = self.trace(model.files())
        for command in ["analyze"], ["report", "-o", "-"]:
            self.assert_mentions(self.waveprof(*command, path), "reaches 46 TFLOP/s")

    def test_the_roofline_has_their_points_with_no_counters(self):
        path = self.trace(two_layers().files())
        point = self.json("roofline", path)["operators"][1]
        self.assert_close(point["intensity"], CUBE / (3 * N * N * 2))
        self.assert_close(point["gflops"], CUBE / 300_000)
        self.assert_mentions(self.waveprof("roofline", path), "BF16 1.31 PFLOP/s", "●")
        for format_ in "svg", "md":
            self.assertIn("aten::mm 4096 x 4096 x 8192 bf16",
                          self.waveprof("roofline", path, "--format", format_))
        self.assertIn("1,365 FLOP/byte", self.waveprof("report", path, "-o", "-"))

    def test_the_roofline_takes_a_pipe(self):
        files = two_layers().files("trace.json")
        piped = subprocess.run([WAVEPROF, "roofline", "/dev/stdin", "--format", "csv"], check=True,
                               input=files["trace.json"], capture_output=True, text=True,
                               env=environment())
        self.assertIn("aten::mm", piped.stdout)
        self.assertEqual(piped.stdout,
                         self.waveprof("roofline", self.trace(files), "--format", "csv"))

    def test_a_long_name_is_cut_between_its_letters(self):
        model = Model()
        with model.python("net.py(3): a" + "é" * 80):
            model.mm(N, N, N, us=400)
        self.assertIn("a" + "é" * 59 + " (net.py:3)", self.waveprof(
            "operators", self.trace(model.files()), "--by", "line", "--format", "csv"))

    @needs_corpus
    def test_the_rows_of_real_traces_add_up_to_their_kernels(self):
        for case in "dlrm-8rank", "sglang-decode", "qwen-mi300", "vllm-graph-decode":
            path = CORPUS / "kineto" / case
            self.assert_close(sum(float(row["kernel_ns"]) for row in self.rows("operators", path)),
                              sum(time or 0 for _, _, time in self.kernels(path)))


if __name__ == "__main__":
    unittest.main()
