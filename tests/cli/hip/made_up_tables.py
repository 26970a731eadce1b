"""Calls the tracer's OnLoad with tables shaped like those of some release of the HSA runtime.

    made_up_tables.py ROOT_MAJOR AMD_MAJOR STEP SLOTS [HIP_LIBRARY]

It prints the slots that were changed. With a library that only keeps the callback, it then reports
one kernel to that as the latest HIP does. With HSA_HANDLER_IS_LATE it prints instead in which order
a late handler runs and streams go away.
"""

import ctypes as c
import json
import os
import struct
import sys
import threading
import time

Function = c.CFUNCTYPE(c.c_uint32, c.c_uint64, c.c_uint64, c.c_uint64)
HandlerAdder = c.CFUNCTYPE(c.c_uint32, c.c_uint64, c.c_uint32, c.c_int64, c.c_uint64, c.c_uint64)
FAILED, GPU, NODE, ADD_HANDLER, LESS = 0x1000, 77, 2, 7, 2


def answer(address, kind, value):
    if value is None:
        return FAILED
    kind.from_address(address).value = value
    return 0


def system_get_info(attribute, address, _):
    return answer(address, c.c_uint64, {2: time.monotonic_ns(), 3: 10**9}.get(attribute % 2**32))


def iterate_agents(visit, data, _):
    return Function(visit)(GPU, data, 0)


def agent_get_info(_, attribute, address):
    return answer(address, c.c_uint32, {16: NODE, 17: 1}.get(attribute % 2**32))


def add_handler(signal, _, __, handler, data):
    if (c.c_int64 * 2).from_address(signal)[1] == 0:
        threading.Timer(0.02, Function(handler), [0, data, 0]).start()
    return 0


FUNCTIONS = {2: Function(system_get_info), 5: Function(iterate_agents), 6: Function(agent_get_info),
             "handler": HandlerAdder(add_handler), None: Function(lambda *_: FAILED)}


def table(major, step, addresses):
    head = struct.pack("<4I", major, 16 + 8 * len(addresses), step, 0)
    return (c.c_uint64 * (2 + len(addresses)))(*struct.unpack("<2Q", head), *addresses)


def addresses(keys):
    return [c.cast(FUNCTIONS.get(key, FUNCTIONS[None]), c.c_void_p).value for key in keys]


def report_a_kernel(hip):
    address = c.c_uint64.in_dll(hip, "callback").value
    if not address:
        return
    name, now = c.create_string_buffer(b"scale"), time.monotonic_ns()
    record = c.create_string_buffer(struct.pack(
        "<3I4x3QI4x2Q", 2, 0x11f0, 0, 0, now - 7000, now, NODE, 0, c.addressof(name)))
    for data in 0, 1, c.addressof(record):
        Function(address)(2, 0, data)


def free_streams(hip, add):
    events, libc, thread = [], c.CDLL(None), c.c_ulong()
    handler = Function(lambda *_: events.append("handler") or 0)
    running, fallen = [(c.c_int64 * 6)(1, value) for value in (1, 0)]
    callback = c.c_uint64.in_dll(hip, "callback").value

    def submit(signal):
        return add(c.addressof(signal), LESS, 1, c.cast(handler, c.c_void_p).value, 0)

    launch = Function(lambda *_: Function(callback)(2, 0, 0) if callback else submit(running))

    def end_thread(_):
        libc.pthread_create(c.byref(thread), None, launch, None)
        libc.pthread_join(thread, None)

    for free in hip.hipStreamDestroy, hip.hipGraphExecDestroy, hip.hipDeviceReset, end_thread:
        submit(running)
        submit(fallen)
        free(None)
        events.append("free")
    print(json.dumps(events))


def main(root_major, major, step, slots, hip_path=None):
    hip = hip_path and c.CDLL(hip_path)
    core = table(min(int(major), 2), 0, addresses(range(125)))
    amd = table(int(major), int(step, 0), addresses(
        "handler" if slot == ADD_HANDLER else None for slot in range(int(slots))))
    root = table(int(root_major), 0, [c.addressof(core), c.addressof(amd)])
    before = dict(core=list(core), amd=list(amd))
    tracer = c.CDLL(os.environ["HSA_TOOLS_LIB"])
    tracer.OnLoad(root, 1, 0, None)
    if "HSA_HANDLER_IS_LATE" in os.environ:
        free_streams(hip, HandlerAdder(amd[2 + ADD_HANDLER]))
        return tracer.OnUnload()
    print(json.dumps({name: [slot - 2 for slot, old in enumerate(before[name]) if now[slot] != old]
                      for name, now in (("core", core), ("amd", amd))}))
    if hip:
        report_a_kernel(hip)
    elif "HSA_LOADS_CODE" in os.environ:
        Function(core[2 + 86])(1, 0, 0)
    tracer.OnUnload()


main(*sys.argv[1:])
