"""Made-up runs whose steps are hard to number from a part, as some have no work or lack links."""

import random

from traces import Call, Copy, Kernel, Range, Run

MARKINGS = ("loop", "engine", "both", "ends", "two ends")
FAULTS = (None, "no calls", "graphs", "lost graphs", "unlinked graphs", "lost kernels",
          "lost calls")


class Writer:
    """The host runs far ahead of two streams. Times are microseconds."""

    def __init__(self, seed, fault):
        self.rng, self.fault = random.Random(seed), fault
        self.run = Run([], [], [], [], [])
        self.now, self.number, self.free = 0, 0, {1: 0, 2: 0}

    def call(self, name, end=None):
        self.number += 1
        self.run.calls.append(Call(name, self.now + 2, end or self.now + 5, self.number))

    def place(self, stream, longest):
        start = max(self.now + 9, self.free[stream] + self.rng.choice([1, 2, 30]))
        self.free[stream] = start + self.rng.randint(5, longest)
        return start, self.free[stream]

    def launch(self, is_recorded=True):
        stream, kind = self.rng.choice([1, 1, 2]), self.rng.randrange(6)
        self.call("hipLaunchKernel" if kind else "hipMemcpyAsync")
        times = self.place(stream, 20 + 25 * kind)
        if is_recorded and kind:
            self.run.kernels.append(Kernel(f"k{kind}(int)", *times, self.number, stream))
        elif is_recorded:
            self.run.copies.append(Copy(*times, self.number, 4096, stream))
        if self.fault == "lost calls" and self.rng.random() < 0.3:
            self.run.calls.pop()
        self.run.operators.append(Range(f"aten::op{kind}", self.now + 1, self.now + 6))
        self.now += self.rng.randint(7, 15)

    def replay(self):
        self.call("hipGraphLaunch")
        for node in range(25):
            times = self.place(1, 60)
            self.number += self.fault == "unlinked graphs"
            if self.fault != "lost graphs":
                self.run.kernels.append(Kernel(f"node{node % 4}(int)", *times, self.number))
        self.now += 20

    def work(self):
        """One step in five launches nothing that the trace has."""
        if self.rng.random() < 0.2:
            for _ in range(3 if self.fault == "lost kernels" else 0):
                self.launch(is_recorded=False)
            self.now += 30
            return False
        for index in range(self.rng.randint(14, 22)):
            self.launch()
            if index == 9 and self.fault and "graphs" in self.fault:
                self.replay()
        return True

    def mark(self, name, began):
        self.run.ranges.append(Range(name, began, self.now))
        self.now += 1

    def optimize(self, name):
        began = self.now
        self.launch()
        self.mark(f"Optimizer.step#{name}.step", began)

    def step(self, number, marking):
        began = self.now
        self.now += 1
        has_work = self.work()
        if marking in ("engine", "both"):
            self.mark(f"step[DECODE bs={1 + number % 3}]", began + 1)
            for _ in range(2 * has_work):
                self.launch()  # sampling follows the marker
        if marking == "loop" or (marking == "both" and number % 2):
            self.mark(f"ProfilerStep#{number}", began)
        for name in {"ends": ["SGD"], "two ends": ["SGD", "Adam"]}.get(marking, []):
            self.optimize(name)
        if number % 4 == 3:
            end = max(self.now + 5, *self.free.values()) + 3
            self.call("hipDeviceSynchronize", end)
            self.now = end + self.rng.choice([5, 900, 900, 300_000])


def stepped_run(seed, marking, fault=None, steps=24):
    writer = Writer(seed, fault)
    for number in range(steps):
        writer.step(number, marking)
    run = writer.run._replace(calls=[], operators=[]) if fault == "no calls" else writer.run
    for events in run[1:]:
        writer.rng.shuffle(events)
    return run
