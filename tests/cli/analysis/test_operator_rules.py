"""The rules on operators, on made-up models whose losses can be worked out by hand."""

from models import BF16, FP32, GEMM, Model
from support import Case, unwrapped

LATENCY_US = 5
SOFTMAX = "void at::native::cunn_SoftMaxForwardReg<c10::BFloat16>()"


def general(work):
    return f"void at::native::vectorized_elementwise_kernel<4, at::native::{work}>()"


def product(model, m, n, k, tflops, **options):
    model.mm(m, n, k, us=2 * m * n * k / tflops / 1e6, **options)


def sound(model):
    """Takes 2,000 us at 550 TFLOP/s."""
    model.mm(8192, 8192, 8192, us=2000)


def few_tiles(model):
    product(model, 1024, 1024, 65536, 50, groups=16, kernel=GEMM + "_b")


def pointwise(model, name, *inputs, us, dtype=BF16):
    model.run(f"aten::{name}", *inputs, us=us, dtype=dtype, kernel=general(name))


def attention(model, heads=16, length=4096, size=64):
    """Takes 2,000 us."""
    scores = [heads, length, length]
    model.bmm(heads, length, length, size, us=300)
    pointwise(model, "mul", scores, 0.125, us=400)
    model.run("aten::_softmax", scores, -1, False, us=1000, kernel=SOFTMAX)
    model.bmm(heads, length, size, length, us=300)


def rms_norm(model):
    """Takes 520 us, of which the longest operator has 140."""
    x, rows = [16384, 4096], [16384, 1]
    pointwise(model, "pow", x, 2, us=130, dtype=FP32)
    model.run("aten::mean", x, (-1,), True, None, us=100, dtype=FP32,
              kernel="void at::native::reduce_kernel<512, 1, MeanOps>()")
    pointwise(model, "rsqrt", rows, us=10, dtype=FP32)
    pointwise(model, "mul", x, rows, us=140, dtype=FP32)
    pointwise(model, "mul", [4096], x, us=140, dtype=FP32)


class ModelCase(Case):
    STEPS = 4

    def record(self, *parts, **options):
        model = Model(**options)
        for step in range(self.STEPS):
            with model.range(f"ProfilerStep#{step}"):
                for part in parts:
                    part(model)
        model.synchronize()
        return self.trace(model.files())

    def findings(self, path):
        return self.json(path)["findings"]

    def only(self, rule, path):
        (found,) = self.findings(path)
        self.assertEqual(found["rule"], rule)
        return found

    def assert_saves(self, found, us_in_a_step):
        self.assertAlmostEqual(found["bound_ns"], 1000 * self.STEPS * us_in_a_step, delta=50)

    def assert_healthy(self, path):
        self.assertEqual(self.findings(path), [])


class SlowShape(ModelCase):
    def slow(self, part):
        return self.only("op.slow-shape", self.record(sound, part))

    def test_a_product_is_held_against_the_best_like_one(self):
        found = self.slow(lambda model: model.mm(8192, 16384, 8192, us=6000))
        self.assert_saves(found, 6000 - 4000 - LATENCY_US)
        self.assertEqual((found["operator"], found["input_dims"]),
                         ("aten::mm", [[8192, 8192], [8192, 16384]]))
        self.assert_mentions(found["evidence"], "8192 x 16384 x 8192 bf16 reaches 367 TFLOP/s",
                             "8192 x 8192 x 8192 bf16 reaches 550")
        self.assertIn("PYTORCH_TUNABLEOP_ENABLED=1", found["advice"])

    def test_a_little_slower_is_healthy(self):
        self.assert_healthy(self.record(sound, lambda model: model.mm(8192, 16384, 8192, us=4600)))

    def test_with_no_good_peer_the_roof_is_the_yardstick(self):
        found = self.only("op.slow-shape",
                          self.record(lambda model: model.mm(8192, 8192, 8192, us=8000)))
        self.assert_saves(found, 8000 - 2 * 8192**3 / 708e6 - LATENCY_US)

    def test_a_small_product_is_not_blamed_for_its_latency(self):
        def small(model):
            for _ in range(100):
                model.mm(256, 256, 256, us=6)
                model.mm(32, 1024, 1024, us=12)
        self.assert_healthy(self.record(sound, small))

    def test_fp32_at_its_own_roof_is_a_hint_only_where_it_decides_the_time(self):
        def wide(model):
            product(model, 8192, 8192, 8192, 110, dtype=FP32)
        found = self.only("op.slow-shape", self.record(wide))
        self.assert_saves(found, 2 * 8192**3 * (1 / 110e6 - 1 / 708e6) - LATENCY_US)
        self.assertEqual(found["certainty"], "hint")
        self.assert_mentions(found["advice"], "torch.autocast")
        self.assert_healthy(self.record(wide, lambda model: model.kernel("mine", 15000)))

    def test_a_collective_beside_it_is_not_the_shapes_fault(self):
        def overlapped(model):
            model.synchronize()
            model.kernel("ncclDevKernel_Generic", 6000, stream=1)
            model.mm(8192, 16384, 8192, us=6000)
        self.assert_healthy(self.record(sound, overlapped))

    def test_a_first_call_that_tunes_is_not_the_shapes_fault(self):
        times = iter([50000, 4000, 4000, 4000])
        path = self.record(sound, lambda model: model.mm(8192, 16384, 8192, us=next(times)))
        self.assertNotIn("op.slow-shape", [found["rule"] for found in self.findings(path)])

    def test_decoding_is_held_against_bandwidth(self):
        size = 2 * (16384 * 8192 + 8 * 16384 + 8 * 8192)
        self.assert_healthy(self.record(lambda model: model.mm(8, 16384, 8192, us=size / 3.8e6)))
        found = self.only("op.slow-shape", self.record(
            lambda model: model.mm(8, 16384, 8192, us=size / 3.8e6),
            lambda model: model.mm(8, 8192, 16384, us=300)))
        self.assert_saves(found, 300 - size / 3.8e6 - LATENCY_US)
        self.assert_mentions(found["advice"], "Quantised weights")

    def test_the_advice_fits_the_shape(self):
        for advice, part in (
                ("50257 is no multiple of 8, which rules out the fastest kernels: pad that size to "
                 "50304", lambda model: product(model, 8192, 50257, 1024, 200)),
                ("far smaller than the library's tile",
                 lambda model: model.bmm(40000, 8, 8, 64, us=1000)),
                ("torch.autocast", lambda model: product(model, 4096, 4096, 4096, 100, dtype=FP32)),
                ("16 workgroups for 304 CUs", few_tiles)):
            with self.subTest(advice):
                found = self.findings(self.record(sound, part))[0]
                self.assertEqual(found["rule"], "op.slow-shape")
                self.assertIn(advice, found["advice"])

    def test_it_explains_the_small_grid_of_its_kernel(self):
        text = self.waveprof(self.record(sound, few_tiles))
        self.assertIn("op.slow-shape", text)
        self.assertNotIn("launch.grid-small", text)

    def test_one_set_of_weights_with_many_lengths_is_one_finding(self):
        tokens = iter(range(4096, 9000, 512))
        found = self.slow(lambda model: product(model, next(tokens), 4096, 16384, 200))
        self.assertIn("4 calls in this and 3 like shapes", found["evidence"])

    def test_an_operator_that_only_moves_bytes(self):
        x = [65536, 4096]

        def norm(us):
            return lambda model: model.run("aten::native_layer_norm", x, (4096,), [4096], [4096],
                                           1e-5, us=us)
        self.assert_healthy(self.record(sound, norm(400)))
        found = self.slow(norm(2000))
        self.assertAlmostEqual(found["values"]["rate_gbs"], 4 * 65536 * 4096 / 2e6, delta=1)

    def test_the_text_names_the_worst_and_its_line_and_counts_the_others(self):
        def layers(model):
            with model.python("nn.Module: Mlp_0"), model.python("net/mlp.py(31): forward"):
                model.mm(8192, 16384, 8192, us=9000)
            model.mm(8192, 4096, 8192, us=3000)
        path = self.record(sound, layers)
        self.assert_mentions(self.waveprof(path), "aten::mm 8192 x 16384 x 8192 bf16 reaches 244",
                             "Likewise 1 more operator: aten::mm 8192 x 4096 x 8192 bf16.",
                             "Where in forward (net/mlp.py:31), in the module Mlp")
        found = self.findings(path)[0]
        self.assertEqual((found["file"], found["line"]), ("net/mlp.py", 31))


class HostsPace(ModelCase):
    def paced(self, waits_from_us):
        """The host needs 20 ms for a step, and waits for the GPU only after this long."""
        def step(model):
            model.mm(8192, 8192, 8192, us=2000)
            model.mm(8192, 16384, 8192, us=8000)
            model.pause(waits_from_us)
            model.synchronize()
            model.pause(20000 - waits_from_us)
        return next(found for found in self.findings(self.record(step))
                    if found["rule"] == "op.slow-shape")

    def test_a_faster_kernel_gains_only_what_the_host_waited(self):
        saving_ns = 1000 * (4000 - LATENCY_US)
        self.assertAlmostEqual(self.paced(100)["bound_ns"], 4 * saving_ns, delta=50)
        # After the last step nothing waits for the host.
        for waits_from_us, waited_ns in (9000, 1e6), (15000, 0):
            found = self.paced(waits_from_us)
            self.assertAlmostEqual(found["bound_ns"], 3 * waited_ns + saving_ns, delta=10000)
            self.assertIn("The GPU would save 16.0 ms, but then wait", found["evidence"])


class UnfusedAttention(ModelCase):
    FUSED_US = 4 * 16 * 4096**2 * 64 / (708e6 / 2) + LATENCY_US

    def test_the_bound_is_the_chain_less_a_fused_kernel(self):
        found = self.only("op.unfused-attention", self.record(sound, attention))
        self.assert_saves(found, 2000 - self.FUSED_US)
        self.assertEqual((found["operator"], found["certainty"]), ("aten::_softmax", "estimate"))
        self.assertIn("16 x 4096 x 4096", found["evidence"])
        self.assertIn("Call torch.nn.functional.scaled_dot_product_attention", found["advice"])

    def test_fused_attention_is_healthy(self):
        q = [1, 16, 4096, 64]
        self.assert_healthy(self.record(sound, lambda model: model.run(
            "aten::_scaled_dot_product_flash_attention", q, q, q, 0.0, False, False, None, us=240,
            kernel="attn_fwd")))

    def test_the_math_back_end_gets_other_advice(self):
        def fallback(model):
            with model.op("aten::_scaled_dot_product_attention_math"):
                pointwise(model, "mul", [16, 4096, 64], 0.35, us=10)
                attention(model)
        found = self.only("op.unfused-attention", self.record(sound, fallback))
        self.assert_saves(found, 2010 - self.FUSED_US)
        self.assertIn("math back end", found["advice"])

    def test_backward_belongs_to_the_same_finding(self):
        def backward(model):
            scores = [16, 4096, 4096]
            model.bmm(16, 4096, 64, 4096, us=300)
            model.bmm(16, 4096, 4096, 64, us=300)
            model.run("aten::_softmax_backward_data", scores, scores, -1, 15, us=1000,
                      kernel="void at::native::cunn_SoftMaxBackward<c10::BFloat16>()")
            model.bmm(16, 64, 4096, 4096, us=300)
            model.bmm(16, 4096, 64, 4096, us=300)
        found = self.only("op.unfused-attention", self.record(sound, attention, sound, backward))
        self.assert_saves(found, 4200 - 3.5 * (self.FUSED_US - LATENCY_US) - 2 * LATENCY_US)
        self.assertIn("4 times forward and backward", found["evidence"])

    def test_a_compiled_softmax_in_two_kernels(self):
        def compiled(model):
            model.bmm(16, 4096, 4096, 64, us=300)
            for name in "triton_red_fused__softmax_0", "triton_poi_fused__softmax_1":
                model.run(name, [16, 4096, 4096], us=700, kernel=name)
            model.bmm(16, 4096, 64, 4096, us=300)
        found = self.only("op.unfused-attention", self.record(sound, compiled))
        self.assert_saves(found, 2000 - self.FUSED_US)

    def test_a_router_or_a_classifier_is_none(self):
        def router(model):
            model.mm(65536, 512, 1024, us=130)
            model.run("aten::_softmax", [65536, 512], -1, False, us=60, kernel=SOFTMAX)
            model.mm(65536, 1024, 512, us=130)
        for shapes in True, False:
            self.assert_healthy(self.record(sound, router, shapes=shapes))

    def test_without_shapes_or_operators_it_is_a_hint(self):
        def replay(softmax_us):
            return lambda model: model.graph((GEMM, 300), (general("mul"), 400),
                                             (SOFTMAX, softmax_us), (GEMM, 300))
        for path in self.record(attention, shapes=False), self.record(replay(1000)):
            found = self.only("op.unfused-attention", path)
            self.assert_saves(found, 1400)
            self.assertEqual(found["certainty"], "hint")
        self.assert_healthy(self.record(replay(30)))


class Chains(ModelCase):
    def test_a_chain_becomes_as_long_as_its_longest_operator(self):
        found = self.only("op.elementwise-chain", self.record(sound, rms_norm))
        self.assert_saves(found, 520 - 140)
        self.assertIn("5 small operators in a row (pow, mean, rsqrt, mul) on [16384,4096]",
                      found["evidence"])
        self.assertIn("rms_norm", found["advice"])

    def test_the_same_operators_between_products_are_no_chain(self):
        def apart(model):
            for name in "relu", "sigmoid", "neg":
                sound(model)
                pointwise(model, name, [32768, 8192], us=300)
        self.assert_healthy(self.record(apart))

    def test_compiled_kernels_are_no_chain(self):
        def compiled(model):
            for name in (f"triton_poi_fused_{work}" for work in ("add_0", "mul_1", "neg_2")):
                model.run(name, [32768, 8192], [32768, 8192], us=300, kernel=name)
        self.assert_healthy(self.record(sound, compiled))

    def test_an_optimizer_is_told_to_fuse(self):
        def step(model):
            with model.range("Optimizer.step#Adam.step"):
                for name in "mul_", "sqrt", "add_", "div_":
                    pointwise(model, name, [8192, 8192], us=200, dtype=FP32)
        found = self.only("op.elementwise-chain", self.record(sound, step))
        self.assert_saves(found, 0.6 * 800)
        self.assertIn("fused=True", found["advice"])


class Copies(ModelCase):
    def test_each_kind_gets_its_advice_and_all_of_its_time(self):
        x = [16, 4096, 4096]
        for advice, part in (
                ("Drop contiguous()", lambda model: model.contiguous(x, us=500)),
                ("in one type", lambda model: model.cast(x, FP32, BF16, us=500)),
                ("convert the model once",
                 lambda model: model.cast([8192, 8192], FP32, BF16, us=500)),
                ("slices", lambda model: model.run("aten::cat", [x, x], 0, us=500))):
            with self.subTest(advice):
                found = self.only("op.needless-copy", self.record(part, sound))
                self.assert_saves(found, 500)
                self.assertIn(advice, found["advice"])

    def test_a_list_without_sizes_gives_no_shape(self):
        found = self.only("op.needless-copy", self.record(
            lambda model: model.run("aten::cat", [], 0, us=500), sound))
        self.assertNotIn("longest", found["evidence"])

    def test_a_few_short_copies_are_healthy(self):
        self.assert_healthy(self.record(sound, lambda model: model.contiguous([4096, 4096], us=30)))

    def test_transposes_around_a_convolution_are_not_its_shapes_fault(self):
        def convolution(transposes):
            def part(model):
                with model.op("aten::convolution", [64, 256, 56, 56], [256, 256, 3, 3], None,
                              (1, 1), (1, 1), (1, 1), False, (0, 0), 1):
                    for _ in range(transposes):
                        model.kernel("batched_transpose_32x32_half", 700)
                    model.kernel("igemm_fwd_gtcx3_nhwc_bf16", 700)
            return part
        self.assert_healthy(self.record(convolution(0)))
        found = self.only("op.needless-copy", self.record(convolution(3)))
        self.assert_saves(found, 2100)
        self.assertIn("channels_last", found["advice"])


class LibraryGrids(ModelCase):
    def test_a_few_idle_units_are_a_finding_only_in_the_users_kernel(self):
        def rules(name, groups):
            path = self.record(lambda model: model.kernel(name, 1000, groups=groups))
            return [found["rule"] for found in self.findings(path)]
        self.assertEqual(rules(GEMM, 280), [])
        self.assertEqual(rules(GEMM, 100), ["launch.grid-small"])
        self.assertEqual(rules("mine", 280), ["launch.grid-small"])


class FirstScreen(ModelCase):
    def test_time_by_class_with_and_without_operators(self):
        def replay(model):
            model.graph((GEMM, 600), ("attn_fwd", 300), ("rms_norm_kernel", 100))
        path = self.record(replay)
        self.assertIn("Classes matrix 60 %, attention 30 %, norm 10 %",
                      unwrapped(self.waveprof(path)))
        self.assertEqual(self.json(path)["classes"][0],
                         {"class": "matrix", "total_ns": 2_400_000, "percent": 60})
        self.assertIn("Classes matrix 79 %, elementwise 17 %, reduction 4 %",
                      unwrapped(self.waveprof(self.record(sound, rms_norm))))

    def test_text_shows_a_library_kernel_by_its_operator(self):
        path = self.record(sound, lambda model: model.mm(4096, 8192, 8192, us=1000))
        text = self.waveprof(path)
        self.assertIn("aten::mm 8192 x 8192 x 8192 bf16 +1 shape\n", text)
        self.assertNotIn("Cijk", text)
        self.assertIn("Next: waveprof operators", text)
        self.assertEqual(self.json(path)["kernels"][0]["name"], GEMM)
        self.assertIn("Cijk", self.waveprof(path, "--kernel-verbose", "1"))

    def test_a_minor_third_cause_gets_no_lines_of_its_own(self):
        path = self.record(sound, attention, attention, sound, rms_norm, sound,
                           lambda model: model.contiguous([16, 4096, 4096], us=350))
        self.assertIn("Smaller op.needless-copy 3 %", unwrapped(self.waveprof(path)))
        self.assertIn("Cause 3", self.waveprof(path, "--max-stat-num", "0"))

    def test_the_next_command_follows_the_first_cause(self):
        def late(model):
            model.synchronize()
            model.pause(5000)

        def exposed(model):
            model.kernel("ncclDevKernel_Generic", 5000)

        for command, part in ("operators", rms_norm), ("steps", late), ("collectives", exposed):
            self.assertIn(f"Next: waveprof {command} ", self.waveprof(self.record(sound, part)))

    def test_none_found_only_where_the_time_was_judged(self):
        text = self.waveprof(self.record(sound))
        self.assertIn("none found", text)
        self.assertNotIn("Unchecked", text)
        for path, advice in ((self.record(sound, shapes=False), "record_shapes=True"),
                             (self.record(lambda model: model.mm(64, 64, 64, us=5),
                                          lambda model: model.graph((GEMM, 2000))), "graphs"),
                             (self.record(lambda model: model.run("mine::op", [9], us=900)),
                              "mine::op")):
            text = unwrapped(self.waveprof(path))
            self.assertNotIn("none found", text)
            self.assertRegex(text, f"Unchecked 100 % of the time.*{advice}")
