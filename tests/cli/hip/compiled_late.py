"""Usage: compiled_late.py LIBRARY_DIRECTORY TARGET

Compiles kernels with hipRTC and launches them, so that their code is in no file. Prints what HIP
says of each one's registers and scratch.
"""

import ctypes
import json
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p

from libraries import call, made

SOURCE = b"""
extern "C" __global__ void relax(float *points, int steps)
{
    int i = blockIdx.x * 256 + threadIdx.x;
    float x = points[i];
    for (int step = 0; step < steps; step++)
        x += 0.1 * (1 - x);
    points[i] = x;
}

extern "C" __global__ void histogram(int *keys, int count)
{
    int i = blockIdx.x * 256 + threadIdx.x;
    int bins[128] = {};
    for (int k = 0; k < count; k++)
        bins[keys[k * 4096 + i] & 127]++;
    keys[i] = bins[count & 127];
}

extern "C" __global__ void rotate(float4 *values, int by)
{
    extern __shared__ float4 tile[];
    int i = blockIdx.x * 256 + threadIdx.x;
    tile[threadIdx.x] = values[i];
    __syncthreads();
    values[i] = tile[(threadIdx.x + by) & 255];
}
"""
# Each kernel's launches, and its dynamic LDS.
LAUNCHES = {"relax": (6, 0), "histogram": (4, 0), "rotate": (2, 4096)}
BLOCKS = 4096
LOCAL_BYTES, REGISTERS = 3, 4


def compiled(directory, target):
    rtc = ctypes.CDLL(f"{directory}/libhiprtc.so.6")
    program = made(rtc.hiprtcCreateProgram, SOURCE, b"late.hip", 0, None, None)
    options = (c_char_p * 2)(f"--offload-arch={target}".encode(), b"-g")
    call(rtc.hiprtcCompileProgram, program, len(options), options)
    size = c_size_t()
    call(rtc.hiprtcGetCodeSize, program, byref(size))
    code = ctypes.create_string_buffer(size.value)
    call(rtc.hiprtcGetCode, program, code)
    return code


def main(directory, target):
    code = compiled(directory, target)
    hip = ctypes.CDLL(f"{directory}/libamdhip64.so.6")
    module = made(hip.hipModuleLoadData, code)
    memory, count = made(hip.hipMalloc, c_size_t(16 * 256 * BLOCKS)), c_int(16)
    arguments = (c_void_p * 2)(ctypes.addressof(memory), ctypes.addressof(count))
    resources = {}
    for name, (launches, lds_bytes) in LAUNCHES.items():
        kernel = made(hip.hipModuleGetFunction, module, name.encode())
        for _ in range(launches):
            call(hip.hipModuleLaunchKernel, kernel, BLOCKS, 1, 1, 256, 1, 1, lds_bytes, None,
                 arguments, None)
        registers, scratch = c_int(), c_int()
        call(hip.hipFuncGetAttribute, byref(registers), REGISTERS, kernel)
        call(hip.hipFuncGetAttribute, byref(scratch), LOCAL_BYTES, kernel)
        resources[name] = [registers.value, scratch.value]
    call(hip.hipDeviceSynchronize)
    call(hip.hipModuleUnload, module)
    ctypes.memset(code, 0, len(code))
    print(json.dumps(resources))


if __name__ == "__main__":
    main(*sys.argv[1:])
