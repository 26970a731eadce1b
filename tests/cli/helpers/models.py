"""Writes what PyTorch's profiler records of a made-up model. Times are in microseconds.

    model = Model()
    for step in range(3):
        with model.range(f"ProfilerStep#{step}"):
            with model.op("aten::linear", [64, 128], [256, 128]):
                model.mm(64, 256, 128, us=50)
            model.run("aten::relu", [64, 256], us=10)
    path = case.trace(model.files())

The host takes `host_us` for each launch. A kernel starts when its stream is free and it has been
launched, so kernels that are longer than that follow each other with no gap.
"""

import contextlib
import json
import math

BF16, FP16, FP32 = "c10::BFloat16", "c10::Half", "float"
MI300X = dict(id=0, name="AMD Instinct MI300X", computeMajor=9, computeMinor=4, numSms=304)
PROCESS = 100
GIB = 1 << 30
GEMM = "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x256x64_MI16x16x1"


class Tensor:
    """An input of another type than its operator's other tensors, or with other strides."""

    def __init__(self, dims, dtype=None, strides=None):
        self.dims, self.dtype, self.strides = dims, dtype, strides


def dense(dims):
    return [math.prod(dims[i + 1:]) for i in range(len(dims))]


def described(given, dtype):
    """Gives the sizes, type, strides and value of one input, as the profiler writes them."""
    if given is None:
        return [], "", [], ""
    if isinstance(given, (bool, int, float)):
        return [], "Scalar", [], str(given)
    if isinstance(given, tuple):
        return [], "ScalarList", [], str(list(given))
    if isinstance(given, Tensor):
        return given.dims, given.dtype or dtype, given.strides or dense(given.dims), ""
    if given and isinstance(given[0], list):
        return given, "TensorList", [dense(dims) for dims in given], ""
    return given, dtype, dense(given), ""


class Model:
    """An input is a list of sizes, a Tensor, a list of lists, a scalar, a tuple of them or None."""

    def __init__(self, shapes=True, host_us=2, device=MI300X):
        self.shapes, self.host_us, self.device = shapes, host_us, device
        self.events = []
        self.now = 1000
        self.thread = PROCESS
        self.free = {}
        self.ids = 0
        self.operators = []

    def add(self, category, name, start, duration, pid, tid, args):
        self.events.append(dict(ph="X", cat=category, name=name, pid=pid, tid=tid, ts=start,
                                dur=duration, args=args))
        return self.events[-1]

    @contextlib.contextmanager
    def scope(self, category, name, args):
        event = self.add(category, name, self.now, 0, PROCESS, self.thread, args)
        self.now += 0.125
        yield
        self.now += 0.125
        event["dur"] = self.now - event["ts"]

    def range(self, name):
        return self.scope("user_annotation", name, {})

    def python(self, name):
        """Takes a name such as "model.py(12): forward" or "nn.Module: Linear_0"."""
        return self.scope("python_function", name, {})

    @contextlib.contextmanager
    def op(self, name, *inputs, dtype=BF16, **args):
        self.ids += 1
        args["External id"] = self.ids
        if self.shapes and inputs:
            keys = "Input Dims", "Input type", "Input Strides", "Concrete Inputs"
            args.update(zip(keys, zip(*(described(given, dtype) for given in inputs))))
        self.operators.append(self.ids)
        with self.scope("cpu_op", name, args):
            yield
        self.operators.pop()

    def call(self, name, us):
        """Gives the arguments that link the call's work to it."""
        self.ids += 1
        link = {"correlation": self.ids, "External id": (self.operators or [0])[-1]}
        self.add("cuda_runtime", name, self.now, us, PROCESS, self.thread, link)
        self.now += us
        return link

    def work(self, category, name, us, link, stream=0, **args):
        start = max(self.now, self.free.get(stream, 0))
        self.free[stream] = start + us
        self.add(category, name, start, us, 0, stream, dict(link, device=0, stream=stream, **args))

    def kernel(self, name, us, groups=1216, stream=0, **args):
        self.work("kernel", name, us, self.call("hipLaunchKernel", self.host_us), stream,
                  grid=[groups, 1, 1], block=[256, 1, 1], **args)

    def graph(self, *kernels):
        """Replays kernels, each a name and a time."""
        link = self.call("hipGraphLaunch", self.host_us)
        for name, us in kernels:
            self.work("kernel", name, us, link, grid=[1216, 1, 1], block=[256, 1, 1])

    def memory(self, allocated, reserved, name="[memory]", size=1, gpu=0):
        """What the allocator reports. Takes GiB."""
        self.now += 0.125
        self.events.append({
            "ph": "i", "cat": "cpu_instant_event", "s": "t", "name": name, "pid": PROCESS,
            "tid": self.thread, "ts": self.now,
            "args": {"Total Reserved": reserved * GIB, "Total Allocated": allocated * GIB,
                     "Bytes": size * GIB, "Device Id": gpu, "Device Type": 0 if gpu < 0 else 6}})

    def pause(self, us):
        self.now += us

    def synchronize(self):
        self.call("hipDeviceSynchronize", max([self.now + 1, *self.free.values()]) - self.now)

    def run(self, name, *inputs, us, kernel=None, dtype=BF16, **launch):
        """An operator that launches one kernel."""
        with self.op(name, *inputs, dtype=dtype):
            self.kernel(kernel or f"void at::native::{name.split('::')[-1]}_kernel()", us, **launch)

    def mm(self, m, n, k, us, kernel=GEMM, **options):
        self.run("aten::mm", [m, k], [k, n], us=us, kernel=kernel, **options)

    def bmm(self, b, m, n, k, us, kernel=GEMM, **options):
        self.run("aten::bmm", [b, m, k], [b, k, n], us=us, kernel=kernel, **options)

    def cast(self, dims, source, target, us):
        with self.op("aten::to", dims, dtype=source), self.op("aten::_to_copy", dims, dtype=source):
            self.run("aten::copy_", Tensor(dims, target), Tensor(dims, source), False, us=us)

    def contiguous(self, dims, us, dtype=BF16):
        """Copies a tensor whose last two dimensions are transposed."""
        strides = dense(dims[:-2] + [dims[-1], dims[-2]])
        source = Tensor(dims, dtype, strides[:-2] + [1, strides[-2]])
        with self.op("aten::contiguous", source), self.op("aten::clone", source):
            self.run("aten::copy_", dims, source, False, us=us, dtype=dtype)

    def files(self, name="trace.pt.trace.json", **top):
        return {name: json.dumps({"schemaVersion": 1, "deviceProperties": [self.device], **top,
                                  "traceEvents": self.events})}


def chains(count):
    """Gives a trace in which four small operators follow each of `count` products."""
    model = Model()
    for _ in range(count):
        model.mm(4096, 4096, 4096, us=500)
        for name in "pow", "add", "rsqrt", "mul":
            model.run(f"aten::{name}", [4096, 4096], us=50,
                      kernel=f"at::native::vectorized_elementwise_kernel<4, {name}>")
    return model.files()
