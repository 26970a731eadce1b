"""How the findings of a job's ranks become one. Times are microseconds."""

from loops import SINGLE, eager, inside, spend, training, wait
from models import Model
from support import Case

LOG = "train.py(20): log"


def job(*models):
    return {name: text for rank, model in enumerate(models) for name, text in model.files(
        f"rank{rank}.json", distributedInfo=dict(rank=rank, world_size=len(models))).items()}


def loading(us):
    """Gives a rank with five gaps of this length between its six kernels of 10 ms."""
    return training(lambda model: spend(model, us, SINGLE))


def chained(us):
    """Gives a rank in which four small operators of this length follow each product of 5 ms."""
    model = Model()
    for _ in range(10):
        model.mm(8192, 8192, 16384, us=5000)
        for name in "pow", "add", "rsqrt", "mul":
            model.run(f"aten::{name}", [8192, 12288], us=us,
                      kernel=f"at::native::vectorized_elementwise_kernel<4, {name}>")
    return model


class Pooling(Case):
    def findings(self, *models, options=()):
        return [row for row in self.json(self.trace(job(*models)), *options)["findings"]
                if row["rule"] not in ("time.rank-imbalance", "time.seen-once")]

    def expect(self, models, *expected, options=()):
        """Takes a rule and its bound for each finding. Opening scopes takes a little time too."""
        found = self.findings(*models, options=options)
        self.assertEqual([row["rule"] for row in found], [rule for rule, _ in expected])
        for row, (_, bound_us) in zip(found, expected):
            self.assertAlmostEqual(row["bound_ns"], 1000 * bound_us, delta=20 * bound_us)
        return found[0] if len(found) == 1 else found


class IdleTime(Pooling):
    @staticmethod
    def stalled(load_us):
        """Gives a rank that waits for its kernel, and then idles a little besides loading."""
        return training(lambda m: (spend(m, load_us, SINGLE), m.pause(300)))

    def test_the_figures_are_those_of_all_ranks_and_agree_with_the_bound(self):
        found = self.expect([loading(2000), loading(4000)], ("time.idle-gap", 15_000))
        values = found["values"]
        self.assertEqual((values["time_ns"], values["time_percent"], values["gaps"], found["rank"]),
                         (found["bound_ns"], found["bound_percent"], 5, None))
        self.assertEqual(round(values["longest_gap_ns"], -5), 4_000_000)

    def test_a_finding_of_one_rank_names_it(self):
        found = self.expect([loading(0), loading(8000), loading(0)], ("time.idle-gap", 13_333))
        self.assertEqual(found["rank"], 1)
        self.assert_mentions(found["evidence"], "in 5 gaps", "mostly rank 1")

    def test_a_rank_under_the_threshold_adds_to_the_finding(self):
        self.expect([loading(450), loading(1000)], ("time.idle-gap", 3625))

    def test_the_mean_must_reach_the_threshold(self):
        self.expect([loading(400), loading(700)])
        self.expect([loading(400), loading(700)], ("time.idle-gap", 3500), options=("--rank", "1"))

    def test_different_causes_of_two_ranks_stay_apart(self):
        found = self.expect([loading(6000), training(lambda m: spend(m, 4000, LOG))],
                            ("time.idle-gap", 15_000), ("time.idle-gap", 10_000))
        self.assertEqual([(row["rank"], row["line"]) for row in found], [(0, None), (1, 20)])

    def test_the_place_is_that_of_the_rank_that_loses_most(self):
        found = self.expect([eager("a.py(1): f", host_us=50), eager("b.py(2): g", host_us=70)],
                            ("time.host-bound", 20_000))
        self.assertEqual((found["file"], found["rank"]), ("b.py", None))
        self.assertEqual([round(found["values"][name] / 1000)
                          for name in ("mean_gap_ns", "host_per_launch_ns")], [50, 60])

    def test_a_share_is_over_the_ranks_that_have_the_same_place(self):
        def load(inner_us):
            def before(model):
                with inside(model, "train.py(1): main", SINGLE):
                    spend(model, inner_us, "data.py(30): shrink")
                    model.pause(10_000 - inner_us)
            return training(before)
        found = self.expect([load(6000), load(9000)], ("time.idle-gap", 50_000))
        self.assertEqual((found["line"], round(found["values"]["function_percent"])), (30, 75))

    def test_what_falls_short_in_the_job_counts_for_the_general_finding(self):
        def working(*times_us):
            def before(model):
                with model.python("train.py(1): main"):
                    for line, us in enumerate(times_us, 10):
                        spend(model, us, f"train.py({line}): f{line}")
            return training(before)
        # Only f10 of the first rank is enough by itself, and not in the mean.
        found = self.expect([working(800, 500, 500, 500), working(400, 500, 500, 500)],
                            ("time.idle-gap", 10_500))
        self.assertEqual((found["line"], found["values"]["time_ns"]), (1, found["bound_ns"]))

    def test_a_small_loader_does_not_go_to_the_stall_before_it(self):
        self.assertEqual([row["rule"] for row in self.findings(self.stalled(450))],
                         ["time.sync-stall"])
        self.expect([self.stalled(450), self.stalled(1200)], ("time.idle-gap", 4125))

    def test_a_loader_that_is_small_in_the_mean_stays_in_the_stall(self):
        alone = self.findings(self.stalled(450))[0]
        self.expect([self.stalled(450), self.stalled(450)],
                    ("time.sync-stall", alone["bound_ns"] / 1000))

    def test_a_loader_before_a_single_step_need_not_lead_on_every_rank(self):
        def opening(load_us):
            return training(lambda m: (spend(m, load_us, SINGLE), spend(m, 2000, LOG)), steps=1)
        found = self.expect([opening(1500), opening(4500)], ("time.idle-gap", 3000))
        self.assertEqual(found["certainty"], "hint")
        self.expect([opening(1000), opening(2500)])

    def test_short_loads_before_a_single_step_add_up(self):
        self.expect([training(lambda m, us=us: spend(m, us, SINGLE), steps=1)
                     for us in (100, 900, 900, 4100)], ("time.idle-gap", 1500))

    def test_a_loader_that_is_too_small_in_the_mean_is_still_seen(self):
        first = training(lambda m: (spend(m, 1800, SINGLE), spend(m, 900, LOG)), steps=1)
        files = job(first, training(lambda m: None, steps=1))
        found, = self.json(self.trace(files))["findings"]
        self.assertEqual((found["rule"], round(found["bound_ns"], -4)),
                         ("time.seen-once", 1_350_000))
        self.assertEqual(round(found["values"]["function_percent"]), 33)

    def test_the_first_batch_of_a_rank_that_is_cut_short_is_no_cause(self):
        self.expect([loading(0), training(lambda m: spend(m, 60_000, SINGLE), steps=1)])

    def test_a_stall_near_its_threshold_is_counted_once(self):
        def stalling(waits):
            model = Model()
            for turn in range(400):
                model.pause(47.75)
                model.run("aten::add", us=210 if turn % 20 == 0 and turn < 20 * waits else 10)
                if turn % 20 == 0 and turn < 20 * waits:
                    wait(model, "aten::item")
            return model
        alone = [{row["rule"]: row["bound_ns"] for row in self.findings(stalling(waits))}
                 for waits in (4, 12)]
        self.assertEqual([sorted(rules) for rules in alone],
                         [["time.host-bound"], ["time.host-bound", "time.sync-stall"]])
        both = {row["rule"]: row["bound_ns"] for row in self.findings(stalling(4), stalling(12))}
        self.assertAlmostEqual(both["time.sync-stall"], alone[1]["time.sync-stall"] * 2 / 3,
                               delta=10_000)
        self.assertEqual(2 * sum(both.values()), sum(sum(rules.values()) for rules in alone))

    def test_a_loader_that_is_large_on_one_rank_only_goes_to_the_stall(self):
        """Alone, the first rank has a loader, and neither has enough of a stall."""
        self.expect([self.stalled(800)], ("time.idle-gap", 4000))
        self.expect([self.stalled(0)])
        found = self.expect([self.stalled(800), self.stalled(0)], ("time.sync-stall", 3515))
        self.assertEqual((found["values"]["time_ns"], found["values"]["blocking_calls"]),
                         (found["bound_ns"], 5))

    def test_a_rank_far_under_the_threshold_adds_to_the_figures(self):
        self.expect([loading(100), loading(1200)], ("time.idle-gap", 3250))
        found = self.expect([eager(host_us=50), eager(host_us=10.25)], ("time.host-bound", 8050))
        self.assertEqual((found["values"]["gaps"], found["values"]["mean_gap_ns"]), (400, 20_125))

    def test_work_that_differs_from_rank_to_rank_adds_up_and_names_no_place(self):
        ranks = [training(lambda m, line=line: spend(m, 1600, f"train.py({line}): f{line}"))
                 for line in range(1, 5)]
        found = self.expect(ranks, ("time.idle-gap", 8000))
        self.assertEqual((found["line"], found["rank"], found["values"]["gaps"],
                          round(found["values"]["longest_gap_ns"], -4)), (None, None, 5, 1_600_000))

    def test_allocations_count_on_the_ranks_that_have_few_of_them_too(self):
        def allocating(count):
            return training(lambda m: [m.call("hipMalloc", 200) for _ in range(count)])
        self.expect([allocating(1)])
        found = self.expect([allocating(1), allocating(3)], ("time.alloc-in-loop", 2000))
        self.assertEqual(found["values"]["allocations"], 10)

    def test_ranks_without_operators_are_judged_like_the_others(self):
        bare = eager(host_us=14)
        bare.events = [event for event in bare.events if event["cat"] != "cpu_op"]
        for options in (), ("--gpu-id", "0"):
            found = self.expect([bare, eager(host_us=14), bare], ("time.host-bound", 1600),
                                options=options)
            self.assertEqual((found["rank"], round(found["bound_percent"])), (None, 29))

    def test_a_rank_without_calls_does_not_raise_the_threshold(self):
        bare = eager(host_us=12)
        bare.events = [event for event in bare.events if event["cat"] == "kernel"]
        self.expect([eager(host_us=12), bare], ("time.host-bound", 400))


class Operators(Pooling):
    def test_like_operators_are_one_finding(self):
        found = self.expect([chained(100), chained(140)], ("op.elementwise-chain", 3600))
        self.assertEqual([found["values"][name] for name in ("chains", "operators", "time_ns")],
                         [10, 4, 4_800_000])
        self.assertIsNone(found["rank"])

    def test_a_rank_just_under_the_threshold_adds_its_part(self):
        self.expect([chained(50)])
        self.expect([chained(50), chained(56)], ("op.elementwise-chain", 1590))
        self.expect([chained(49), chained(53)])

    def test_a_rank_far_under_the_threshold_adds_to_a_finding_of_another(self):
        found = self.expect([chained(30), chained(120)], ("op.elementwise-chain", 2250))
        self.assertEqual(found["values"]["chains"], 10)
        self.expect([chained(30), chained(40)])

    def test_a_slow_shape_that_weighs_little_on_one_rank_counts_there_too(self):
        def multiplying(count):
            model = Model()
            for turn in range(40):
                model.mm(8192, 8192, 8192, us=1700)
                if turn < count:
                    model.mm(8192, 8192, 8200, us=2400)
            return model
        self.expect([multiplying(2)])
        found = self.expect([multiplying(2), multiplying(8)], ("op.slow-shape", 3465))
        self.assertEqual(found["values"]["calls"], 5)

    def test_the_operators_of_one_stage_name_its_rank(self):
        found = self.expect([chained(1), chained(200)], ("op.elementwise-chain", 3000))
        self.assertEqual(found["rank"], 1)
        self.assert_mentions(found["evidence"], "mostly rank 1")

    def test_a_product_that_is_only_nearly_slow_on_one_rank_counts_on_all(self):
        def multiplying(us):
            model = Model()
            for _ in range(10):
                model.mm(8192, 8192, 8192, us=1700)
                model.mm(8192, 8192, 8200, us=us)
            return model
        self.expect([multiplying(2050)])
        found = self.expect([multiplying(2050), multiplying(2350)], ("op.slow-shape", 4930))
        self.assertEqual((found["values"]["calls"], found["rank"]), (10, None))
        self.expect([multiplying(2000), multiplying(2200)])
