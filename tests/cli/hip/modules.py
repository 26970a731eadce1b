"""Loads and runs builds of modules.cl. Usage: modules.py LIBRARY SCENARIO FILE..."""

import ctypes
import mmap
import os
import resource
import signal
import sys
import threading
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path

hip = ctypes.CDLL(sys.argv[1])


def call(name, *arguments):
    status = getattr(hip, name)(*arguments)
    if status:
        sys.exit(f"{name} gave {status}")


def from_memory(image):
    """The image is wiped at once, as freeing it may do."""
    module, memory = c_void_p(), ctypes.create_string_buffer(image)
    call("hipModuleLoadData", byref(module), memory)
    function(module)
    ctypes.memset(memory, 0, len(image))
    return module


def from_file(path):
    module = c_void_p()
    call("hipModuleLoad", byref(module), os.fsencode(path))
    return module


def function(module):
    found = c_void_p()
    call("hipModuleGetFunction", byref(found), module, b"work")
    return found


def run(module, groups=1, lds=0, times=1):
    arguments = (c_void_p * 2)(ctypes.addressof(memory), ctypes.addressof(count))
    for _ in range(times):
        call("hipModuleLaunchKernel", function(module), groups, 1, 1, 256, 1, 1, lds, None,
             arguments, None)
    call("hipDeviceSynchronize")


def marked(path, number):
    return Path(path).read_bytes().replace(b"mark 0000", b"mark %04d" % number)


def both(light, heavy, unused):
    """Three modules have a kernel of one name. The number of workgroups tells which one ran."""
    modules = from_memory(Path(light).read_bytes()), from_file(heavy), from_file(unused)
    run(modules[0], 1000, lds=256, times=2)
    run(modules[1], 2000, times=3)


def in_turns(light, heavy):
    """Each module is loaded where the other one was, by two threads at once."""
    def take_turns():
        for turn in range(20):
            module = from_memory(Path((light, heavy)[turn % 2]).read_bytes())
            run(module, 1 + turn % 2)
            call("hipModuleUnload", module)
    threads = [threading.Thread(target=take_turns) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def killed(large):
    """Of the large modules, only the last from memory and the last from a file run."""
    modules = [from_memory(marked(large, number)) for number in range(1, 5)]
    for number in 5, 6:
        Path(f"{number}.co").write_bytes(marked(large, number))
        modules.append(from_file(f"{number}.co"))
    run(modules[3], 4)
    run(modules[5], 6)
    os.kill(os.getpid(), signal.SIGKILL)


def overwritten(large):
    """The file is no longer what was loaded when its kernel first runs."""
    ballast = [from_memory(marked(large, number)) for number in (1, 2)]
    Path("changing.co").write_bytes(marked(large, 3))
    with open("changing.co", "r+b") as file, mmap.mmap(file.fileno(), 0) as image:
        module = c_void_p()
        call("hipModuleLoadData", byref(module), byref(ctypes.c_char.from_buffer(image)))
        function(module)
        image[image.find(b"mark 0003")] = 0
        run(module)
    return ballast


def removed(medium):
    """Other code has filled the tracer's memory, and the file is gone before its kernel runs."""
    ballast = [from_memory(marked(medium, number)) for number in range(1, 20)]
    Path("temporary.co").write_bytes(marked(medium, 20))
    module = from_file("temporary.co")
    os.remove("temporary.co")
    run(module)
    return ballast


def limited(large):
    """The records fit the limit on a file's size, and the code does not."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))
    run(from_file(large), times=2)


def each_gpu(light):
    for device in 0, 1:
        call("hipSetDevice", device)
        call("hipMalloc", byref(memory), c_size_t(1 << 22))
        run(from_file(light))


memory, count = c_void_p(), c_int(4)
call("hipMalloc", byref(memory), c_size_t(1 << 22))
globals()[sys.argv[2]](*sys.argv[3:])
