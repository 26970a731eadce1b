"""Usage: model_seeds.py DIRECTORY

Writes the seeds of fuzz_model.c: small traces, each with a few of the things that rules look for.
"""

import sys
from pathlib import Path

from jobs import MIB, Job, slow_training
from loops import SINGLE, spend, training
from models import BF16, FP32, PROCESS, Model

CUT = "\n--8<--\n"  # between the files of one input
SIZES = [4096, 4096]


def steps(model, count=3):
    for step in range(count):
        with model.range(f"ProfilerStep#{step}"):
            yield step


def operators():
    model = Model()
    with model.python("nn.Module: Net_0"), model.python("net.py(3): forward"):
        model.bmm(8, 2048, 2048, 64, us=900)
        model.run("aten::_softmax", [8, 2048, 2048], -1, False, us=900, kernel="softmax_warp")
        model.bmm(8, 2048, 64, 2048, us=900)
        for name in "aten::add", "aten::mul", "aten::relu":
            model.run(name, SIZES, SIZES, us=900)
    model.mm(4096, 4097, 4096, us=9000, dtype=FP32)
    model.cast(SIZES, FP32, BF16, us=900)
    model.contiguous(SIZES, us=900)
    return model.files()


def stalls():
    model = Model()
    for _ in steps(model):
        with model.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
            model.pause(3000)
        with model.python("train.py(9): step"):
            model.mm(64, 64, 64, us=2000)
            with model.op("aten::item"):
                model.synchronize()
            model.pause(400)
    return model.files()


def dispatching():
    model = Model(shapes=False, host_us=300)
    for layer in range(12):
        with model.range(f"layer.{layer}"):
            model.run("aten::relu", us=5)
    return model.files()


def backward():
    model = Model()
    with model.op("aten::mm", SIZES, SIZES, **{"Sequence number": 1, "Fwd thread id": 0,
                                               "Call stack": "net.py(3): f;nn.Module: Net_0",
                                               "Module Hierarchy": "TOP(Net)::forward.fc(Fc)"}):
        model.kernel("gemm", 900)
    model.thread += 1
    with model.op("autograd::engine::evaluate_function: MmBackward0",
                  **{"Sequence number": 1, "Fwd thread id": 1}):
        model.mm(64, 64, 64, us=900)
    with model.range("Optimizer.step#Adam.step"):
        model.work("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", 900,
                   model.call("hipMemcpyAsync", 900), bytes=MIB)
    return model.files()


def allocator():
    model = Model()
    for _ in steps(model):
        with model.op("aten::empty"):
            for name in "hipMalloc", "hipFree", "hipMalloc":
                model.call(name, 2000)
            model.add("cpu_instant_event", "[memory]", model.now, 0, PROCESS, PROCESS,
                      {"Device Type": 1, "Device Id": 0, "Bytes": 8, "Total Allocated": 8 * MIB,
                       "Total Reserved": 9 * MIB})["ph"] = "i"
        model.kernel("gemm", 900)
    return model.files()


def serving(is_apart):
    capture = Model()
    for batch in 8, 16:
        with capture.range(f"capture_{batch}_DECODE"):
            capture.call("hipStreamBeginCapture", 2)
            for kernel in "norm", "gemm":
                with capture.op("aten::mm", [batch, 64], [64, 64]):
                    capture.call("hipLaunchKernel", 2).update(kernel=kernel, grid=[1216, 1, 1],
                                                              block=[256, 1, 1])
            capture.call("hipStreamEndCapture", 2)
    model = Model() if is_apart else capture
    with model.range("execute_context_1(64)_generation_0(0)"):
        model.mm(64, 64, 64, us=900)
    for batch in 8, 13, 16:
        with model.range(f"step[DECODE bs={batch}]"):
            model.graph(("norm", 50), ("gemm", 900))
    return model.files() | (capture.files("capture.json") if is_apart else {})


def job(size, **options):
    ranks = Job(size, **options)
    for _ in ranks.steps(2):
        ranks.compute([900] * (size - 1) + [9000])
        ranks.collective(MIB, 5000)
        ranks.collective(MIB, 900, kind="allgather", members=[0, 1], group="1")
    return ranks.files(hosts=["a", "b", "b"])


def loading():
    """Gives two ranks with findings of their own, which their digests carry."""
    return {name: text for rank, us in enumerate((100, 9000)) for name, text in training(
        lambda model, us=us: spend(model, us, SINGLE), steps=3).files(
            f"rank{rank}.json", distributedInfo=dict(rank=rank, world_size=2)).items()}


if __name__ == "__main__":
    directory = Path(sys.argv[1], "model")
    directory.mkdir(parents=True, exist_ok=True)
    for number, files in enumerate([
            operators(), stalls(), dispatching(), backward(), allocator(), serving(True),
            serving(False), job(3, numbered=True), job(2, recorded="shapes"),
            job(2, recorded="nowhere")]):
        # The size of an input chooses its filter and its format.
        for padding in range(4):
            (directory / f"seed-{number}-{padding}").write_text(
                CUT.join(files.values()) + " " * padding)
    directory = Path(sys.argv[1], "digest")
    directory.mkdir(exist_ok=True)
    for number, files in enumerate([slow_training(), job(2, recorded="nowhere"), loading()]):
        (directory / f"seed-{number}").write_text(CUT.join([*files.values(), "\2\x10\0\1"]))
