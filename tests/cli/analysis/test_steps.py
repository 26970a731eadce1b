"""Steps, their kinds and layers, the steady work that they make, and numbered ranges."""

import contextlib

from corpus import CORPUS, needs_corpus
from models import Model
from support import Case, write


def layers(model, count=4, us=100):
    """Takes `count` times 3 times `us` on the GPU."""
    for _ in range(count):
        for kernel in "norm", "attend", "project":
            model.kernel(kernel, us)


def serving(*names):
    """Steps of 1200 us that the host launches far ahead of the GPU."""
    model = Model()
    for name in names:
        with model.range(name):
            layers(model)
    return model


def training(*pauses_us, marked=True, optimizers=("SGD",), inside=None):
    """Each step pauses after its first kernel. The host waits for it, so none overlaps another."""
    model = Model()
    for number, pause_us in enumerate(pauses_us):
        with model.range(f"ProfilerStep#{number}") if marked else contextlib.nullcontext():
            model.kernel("first", 10)
            with model.range(inside) if inside and number == 0 else contextlib.nullcontext():
                model.pause(pause_us)
            layers(model)
            for optimizer in optimizers:
                with model.range(f"Optimizer.step#{optimizer}.step"):
                    model.kernel("update", 50)
            model.synchronize()
    return model


class Steps(Case):
    def steps(self, model, *options):
        return self.json("steps", self.trace(model.files()), *options)

    def fields(self, rows, *keys):
        return [tuple(row[key] for key in keys) for row in rows]

    def test_names_give_kind_batch_and_tokens(self):
        expected = {
            "step[EXTEND bs=15 toks=15360]": ("prefill", 15, 15360),
            "step[DECODE bs=32]": ("decode", 32, 32),
            "step[DECODE bs=8 g_sq=8 g_sk=900]": ("decode", 8, 8),
            "step[TARGET_VERIFY bs=4]": ("decode", 4, None),
            "step[MIXED bs=9]": ("mixed", 9, None),
            "step[IDLE bs=0]": ("other", 0, None),
            "execute_context_2(700)_generation_0(0)": ("prefill", 2, 700),
            "execute_context_1(512)_generation_31(62)": ("mixed", 32, 574),
            "execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk5sqsq32sqsk5)":
                ("decode", 32, 32),
            "execute_new_0_cached_7": ("decode", 7, 7),
            "execute_new_2_cached_7": ("mixed", 9, None),
            "[Executor] _forward_step 65: 1 ctx reqs, 0 gen reqs": ("prefill", 1, None)}
        rows = self.steps(serving(*expected))["steps"]
        self.assertEqual({row["name"]: (row["kind"], row["batch"], row["tokens"]) for row in rows},
                         expected)

    def test_the_users_own_forms(self):
        write(self.root / "mine.txt", "[steps mine]\nranges = eat {tokens} of {batch}\n"
                                      "kind = prefill\n")
        rows = self.steps(serving("eat 90 of 3"), "--names-file", "mine.txt")["steps"]
        self.assertEqual(self.fields(rows, "kind", "batch", "tokens"), [("prefill", 3, 90)])
        path = self.trace(serving("a").files())
        for line, words in ("ranges = a {size}", "{batch}"), ("kind = warm", "other, prefill"):
            write(self.root / "bad.txt", f"[steps mine]\n{line}\n")
            self.assertIn(words, self.refusal("steps", path, "--names-file", "bad.txt"))

    def test_work_belongs_to_the_step_that_launched_it(self):
        path = self.trace(serving(*["step[DECODE bs=6]"] * 3).files())
        rows = self.rows("steps", path)
        self.assertEqual(list(rows[0])[:5], ["step", "name", "kind", "wall_ns", "gpu_ns"])
        self.assertEqual(self.fields(rows[1:], "step", "wall_ns", "gpu_ns", "idle_ns",
                                     "tokens_per_s"),
                         [(step, "1200000", "1200000", "0", "5000") for step in "23"])
        self.assertEqual([count for _, count, _ in self.kernels(path, "--step", 3)], [4, 4, 4])
        self.assertIn("the run marks 3", self.refusal("kernels", path, "--step", 4))

    def test_sums_by_kind_and_batch_with_layers(self):
        result = self.steps(serving("step[EXTEND bs=1 toks=600]", "step[DECODE bs=6]",
                                    "step[DECODE bs=6]", "step[DECODE bs=12]"))
        self.assertEqual(self.fields(result["step_kinds"][1:], "kind", "batch", "steps", "tokens",
                                     "wall_ns", "layers", "layer_kernels", "layer_ns"),
                         [("decode", None, 3, 24, 3_600_000, 4, 3, 300_000)])
        self.assertEqual(self.fields(result["step_batches"][::2], "batch", "tokens_per_s"),
                         [(6, 5000), (12, 10_000)])

    def test_a_final_norm_is_no_layer(self):
        model = Model()
        with model.range("step[DECODE bs=1]"):
            layers(model)
            model.kernel("norm", 100)
        self.assertEqual(self.steps(model)["step_kinds"][0]["layers"], 4)

    def test_an_engines_step_has_what_follows_its_marker_but_no_wait_for_requests(self):
        model = Model(host_us=0.5)
        for pause_us in 0, 0, 0, 500_000, 0:
            model.pause(pause_us)
            with model.range("step[DECODE bs=1]"):
                model.kernel("forward", 1000)
            model.kernel("sample", 100)
            model.synchronize()
            model.pause(200)
        rows = self.steps(model)["steps"]
        self.assertEqual([row["gpu_ns"] for row in rows], [1_100_000] * 5)
        self.assertEqual([round(row["wall_ns"], -4) for row in rows],
                         [1_100_000, 1_300_000, 1_300_000, 1_100_000, 1_300_000])

    def test_engine_steps_inside_a_profiler_step_are_the_steps(self):
        model = Model()
        with model.range("ProfilerStep#1"):
            for batch in 3, 4:
                with model.range(f"execute_new_0_cached_{batch}"):
                    with model.range(f"step[DECODE bs={batch}]"):
                        layers(model)
        self.assertEqual([row["name"] for row in self.steps(model)["steps"]],
                         ["step[DECODE bs=3]", "step[DECODE bs=4]"])

    def test_optimizers_end_the_steps_where_nothing_else_marks_them(self):
        for optimizers in ["SGD"], ["Adam", "Adam"]:
            rows = self.steps(training(0, 0, 0, marked=False, optimizers=optimizers))["steps"]
            self.assertEqual(self.fields(rows, "kind", "kernels"),
                             [("train", 13 + len(optimizers))] * 3)

    def test_a_backward_thread_belongs_to_its_step(self):
        model = Model()
        with model.range("ProfilerStep#1"):
            model.thread += 1
            with model.op("autograd::engine::evaluate_function: MmBackward0"):
                model.kernel("gradient", 70)
        self.assertEqual(self.fields(self.steps(model)["steps"], "kind", "gpu_ns"),
                         [("train", 70_000)])

    def test_a_step_takes_as_long_as_its_slowest_rank(self):
        files = {}
        for rank, pauses_us in enumerate([(0, 5000), (3000, 0)]):
            files |= training(*pauses_us).files(f"{rank}.json", distributedInfo={"rank": rank})
        rows = self.json("steps", self.trace(files))["steps"]
        self.assertEqual([(row["rank"], round(row["wall_ns"], -5)) for row in rows],
                         [(1, 4_300_000), (0, 6_300_000)])

    def test_a_slow_step_among_its_likes(self):
        path = self.trace(training(20, 0, 40, 2000, 10).files())
        self.assertEqual([row["is_slow"] for row in self.json("steps", path)["steps"]],
                         [False, False, False, True, False])
        for command in "steps", "analyze":
            self.assert_mentions(self.waveprof(command, path), "--step 4 takes 3.2", "GPU idles")
        self.assertNotIn("Slow", self.waveprof("steps", self.trace(training(20, 0, 40).files())))

    @needs_corpus
    def test_a_step_that_lacks_kernels_is_not_said_to_work_longer(self):
        text = self.waveprof("steps", CORPUS / "rocprofv3/llamacpp-decode")
        self.assert_mentions(text, "--step 3 takes 26.8 ms", "lacks kernels for 8.82 ms longer")
        self.assertNotIn("works", text)

    def test_without_markers_the_repeats_are_the_steps(self):
        model = Model()
        layers(model, 6)
        self.assertEqual(self.fields(self.steps(model)["steps"], "name", "phase", "wall_ns"),
                         [(None, 1, 300_000)] * 6)
        self.assertIn("No step is marked", self.stderr)
        model = Model()
        layers(model, 1)
        self.assertIn("has no steps", self.refusal("steps", self.trace(model.files())))

    def test_the_first_screen_tells_steps_from_layers(self):
        text = self.waveprof(self.trace(serving("step[EXTEND bs=2 toks=600]").files()))
        self.assert_mentions(text, "Steps 1 prefill step of 1.20 ms, batch 2",
                             "4 layers of 3 kernels")
        self.assertNotIn("Repeats", text)

    def test_a_wait_for_the_step_before_the_trace_is_not_idle(self):
        for us, missing_ns in (1, 50_000_000), (40_000, 0):
            model = Model()
            with model.range("step[DECODE bs=1]"):
                model.kernel("prepare", us)
                model.call("hipMemcpyWithStream", 50_000)
                layers(model)
            path = self.trace(model.files())
            self.assertAlmostEqual(self.split(path)["unrecorded_ns"], missing_ns, delta=2000)
            self.assertAlmostEqual(self.json("steps", path)["steps"][0]["wall_ns"],
                                   51_200_000 - missing_ns, delta=10_000)

    @needs_corpus
    def test_real_traces(self):
        (kind,) = self.json("steps", CORPUS / "kineto/sglang-prefill")["step_kinds"]
        self.assertEqual(self.fields([kind], "kind", "steps", "layers", "tokens"),
                         [("prefill", 1, 36, 15360)])
        self.assertAlmostEqual(kind["wall_ns"], 494e6, delta=1e6)
        (kind,) = self.json("steps", CORPUS / "kineto/timesformer-mi300")["step_kinds"]
        self.assertEqual(kind["layers"], 12)
        self.assertEqual(len(self.json(CORPUS / "kineto/dlrm-8rank")["phases"]), 1)


class SteadyWork(Case):
    def apart_ms(self, model):
        diagnosis = self.json(self.trace(model.files()))["diagnosis"]
        return [round(diagnosis[f"{key}_ns"] / 1e6) for key in ("start_up", "pauses")]

    def test_nothing_is_set_apart_in_one_or_two_steps(self):
        for pauses_us in [100_000], [100_000, 0], [0, 100_000]:
            self.assertEqual(self.apart_ms(training(*pauses_us)), [0, 0])

    def test_a_gap_that_recurs_stays_and_a_single_one_does_not(self):
        self.assertEqual(self.apart_ms(training(*[100_000, *[0] * 9] * 3)), [0, 0])
        self.assertEqual(self.apart_ms(training(0, 0, 100_000, 0, 0)), [0, 100])

    def test_a_first_step_that_compiles_is_start_up(self):
        self.assertEqual(self.apart_ms(training(100_000, 0, 0)), [101, 0])
        model = training(100_000, 0, inside="_compile.compile_inner (dynamo_timed)")
        self.assertEqual(self.apart_ms(model), [101, 0])


class NumberedRanges(Case):
    def setUp(self):
        super().setUp()
        model = Model()
        for step in 8, 9, 10:
            with model.range(f"ProfilerStep#{step}"):
                for name in "layer_0", "layer_1", "size 512", "size 1024", "conv1", "conv2":
                    with model.range(name):
                        model.kernel("work", 100)
        self.path = self.trace(model.files())

    def names(self, *arguments):
        lines = self.waveprof(*arguments, self.path, "--format", "md").replace("\\", "")
        return {name for name in ("ProfilerStep#N", "ProfilerStep#9", "layer_N", "layer_1",
                                  "size N", "size 512", "convN", "conv1") if name in lines}

    def test_people_see_groups_of_what_is_counted(self):
        self.assert_mentions(self.waveprof(self.path), "ProfilerStep#N 1.80 ms", "layer_N 600 us")
        self.assertEqual(self.names("kernels", "--by", "range"), {"layer_N", "size 512", "conv1"})

    def test_programs_get_each_name(self):
        self.assertEqual(self.times("ranges", self.path)["layer_1"], 300_000)

    def test_range_takes_a_member_or_a_group(self):
        self.assertEqual(self.kernels(self.path, "--range", "layer_1"), [("work", 3, 300_000)])
        self.assertEqual(self.kernels(self.path, "--range", "layer_N"), [("work", 6, 600_000)])
        self.assertEqual(self.names("kernels", "--by", "range", "--range", "layer_N"), {"layer_1"})
