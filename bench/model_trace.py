"""A PyTorch trace with shapes and stacks, and with more of everything than a report keeps.

Its events have the fields and the nesting of PyTorch's. Each step has its own number of tokens, and
runs a few of the model's many blocks. The times are made up. The same count gives the same bytes.
"""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

BLOCKS, BLOCKS_OF_A_STEP = 600, 30
BRANCHES = (2, 2, 3)  # the modules within a module, from a block down
OPERATORS_OF_A_MODULE = 4
KERNELS, CUSTOM_OPERATORS, CLASSES = 8000, 1000, 2500
HEAD = ('{"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "AMD Instinct MI300X", '
        '"computeMajor": 9, "computeMinor": 4, "warpSize": 64, "numSms": 304}], '
        '"record_shapes": 1, "with_stack": 1, "traceEvents": [\n'
        '{"ph": "M", "name": "process_name", "pid": 7, "tid": 0, "args": {"name": "python"}}')
# An operator's name and the sizes of its inputs, in which T stands for the step's tokens.
SHAPES = (("aten::mm", "[T, {k}], [{k}, {n}]"), ("aten::addmm", "[{n}], [T, {k}], [{k}, {n}]"),
          ("aten::bmm", "[16, T, {k}], [16, {k}, {n}]"), ("aten::mul", "[T, {n}], [T, {n}]"),
          ("aten::add", "[T, {n}], [T, {n}]"), ("aten::silu", "[T, {n}]"),
          ("aten::copy_", "[T, {n}], [T, {n}]"),
          ("serving_kernels::fused_op_{custom}", "[T, 16, {k}], [T, 16, {k}], [{n}, {k}], [T]"))


@dataclass(frozen=True)
class Operator:
    name: str
    dims: str
    types: str
    kernel: str
    time_us: float


@dataclass(frozen=True)
class Module:
    name: str
    function: str
    parts: list[Module | Operator]


def make_operator(dice: random.Random) -> Operator:
    kernel = dice.randrange(KERNELS)
    name, dims = SHAPES[kernel % len(SHAPES)]
    functor = (f"at::native::(anonymous namespace)::functor_{kernel}<c10::BFloat16, float>"
               "(at::TensorIteratorBase&)::{lambda(c10::BFloat16)#1}, std::array<char*, 3ul>")
    return Operator(name.format(custom=kernel // len(SHAPES) % CUSTOM_OPERATORS),
                    dims.format(k=128 * dice.randint(1, 16), n=256 * dice.randint(1, 16)),
                    ", ".join(['"c10::BFloat16"'] * dims.count("[")),
                    f"void at::native::tiled_kernel_{kernel % 97}<8, {functor} >(int, {functor})",
                    4 + dice.expovariate(1 / 30))


def make_module(dice: random.Random, instances: list[int], branches: tuple[int, ...]) -> Module:
    kind = dice.randrange(CLASSES)
    instances[kind] += 1
    return Module(f"nn.Module: MixtureDecoderPart{kind}_{instances[kind] - 1}",
                  f"project/models/family_{kind % 50}/modeling_parts.py({20 + kind}): forward",
                  [make_module(dice, instances, branches[1:]) for _ in range(branches[0])]
                  if branches else [make_operator(dice) for _ in range(OPERATORS_OF_A_MODULE)])


class Writer:
    """Runs the model on a clock of the host and one of the GPU, both in microseconds."""

    def __init__(self, file: TextIO, dice: random.Random):
        self.file, self.dice = file, dice
        self.host = self.gpu = 1e9
        self.launches = self.ids = 0
        self.tokens = 0

    def close(self, category: str, name: str, start: float, arguments: str = "") -> None:
        """Writes an event of the host that ends now."""
        self.host += 0.5
        self.file.write(f',\n{{"ph": "X", "cat": "{category}", "name": "{name}", "pid": 7, '
                        f'"tid": 7, "ts": {start:.3f}, "dur": {self.host - start:.3f}, '
                        f'"args": {{{arguments}}}}}')

    def open(self) -> float:
        self.host += 0.5
        return self.host

    def launch(self, call: str, category: str, name: str, time_us: float, arguments: str) -> None:
        self.ids += 1
        ids = f'"External id": {self.ids}, "correlation": {self.ids}'
        start = self.open()
        self.host += 3
        self.close("cuda_runtime", call, start, ids)
        start = max(self.gpu + 1.5, self.host + 4)
        self.gpu = start + time_us
        self.file.write(f',\n{{"ph": "X", "cat": "{category}", "name": "{name}", "pid": 0, '
                        f'"tid": 0, "ts": {start:.3f}, "dur": {time_us:.3f}, '
                        f'"args": {{{ids}, "device": 0, "stream": 0, {arguments}}}}}')

    def run_operator(self, operator: Operator) -> None:
        start = self.open()
        self.host += 5 + 30 * self.dice.random()
        self.launches += 1
        self.launch("hipLaunchKernel", "kernel", operator.kernel,
                    operator.time_us * (0.3 + self.tokens / 4000 + self.dice.random() / 10),
                    f'"grid": [{self.tokens // 64}, 1, 1], "block": [256, 1, 1]')
        self.close("cpu_op", operator.name, start,
                   f'"External id": {self.ids}, "Input type": [{operator.types}], '
                   f'"Input Dims": [{operator.dims.replace("T", str(self.tokens))}]')

    def run_module(self, module: Module) -> None:
        starts = self.open(), self.open(), self.open()
        for part in module.parts:
            if isinstance(part, Module):
                self.run_module(part)
            else:
                self.run_operator(part)
        self.close("python_function", module.function, starts[2])
        self.close("python_function", "torch/nn/modules/module.py(1755): _call_impl", starts[1])
        self.close("python_function", module.name, starts[0])

    def read_result(self) -> None:
        start = self.open()
        self.launch("hipMemcpyAsync", "gpu_memcpy", "Memcpy DtoH (Device -> Host)", 5, '"bytes": 4')
        waiting = self.open()
        self.host = self.gpu + 5
        self.close("cuda_runtime", "hipStreamSynchronize", waiting)
        self.close("cpu_op", "aten::item", start, f'"External id": {self.ids}')

    def run_step(self, number: int, blocks: list[Module]) -> None:
        self.tokens = self.dice.randint(64, 4096)
        starts = self.open(), self.open()
        for block in self.dice.sample(blocks, BLOCKS_OF_A_STEP):
            self.run_module(block)
            self.read_result()
        self.host += 200_000 if number % 50 == 49 else 500
        self.close("python_function", "project/serve.py(31): step", starts[1])
        self.close("user_annotation", f"ProfilerStep#{number}", starts[0])


def write(count: int, path: Path) -> None:
    """Writes whole steps, until there are `count` kernels."""
    dice = random.Random(1)
    instances = [0] * CLASSES
    blocks = [make_module(dice, instances, BRANCHES) for _ in range(BLOCKS)]
    with open(path, "w") as file:
        file.write(HEAD)
        writer = Writer(file, dice)
        number = 0
        while writer.launches < count:
            writer.run_step(number, blocks)
            number += 1
        file.write("\n]}\n")
