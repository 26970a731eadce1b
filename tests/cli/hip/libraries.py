"""Usage: libraries.py rocrand|rocsparse

Calls one of AMD's libraries as a binding would: Python opens it late, and it brings HIP along.
"""

import ctypes
import sys
from array import array
from ctypes import byref, c_double, c_float, c_size_t, c_void_p

TO_DEVICE = 1
NUMBERS = 1 << 20
GENERATORS = {"xorwow": 401, "mrg32k3a": 402, "mtgp32": 403, "philox": 404, "sobol32": 501}
ROWS = 4096
PRODUCTS = 7


def call(function, *arguments):
    status = function(*arguments)
    if status != 0:
        sys.exit(f"{function.__name__} gave {status}")


def made(function, *arguments):
    """Calls a function whose first argument receives a handle."""
    handle = c_void_p()
    call(function, byref(handle), *arguments)
    return handle


def uploaded(library, values):
    size = c_size_t(len(values) * values.itemsize)
    memory = made(library.hipMalloc, size)
    call(library.hipMemcpy, memory, c_void_p(values.buffer_info()[0]), size, TO_DEVICE)
    return memory


def rocrand():
    library = ctypes.CDLL("librocrand.so.1")
    count = c_size_t(NUMBERS)
    numbers = made(library.hipMalloc, c_size_t(8 * NUMBERS))
    for kind in GENERATORS.values():
        generator = made(library.rocrand_create_generator, kind)
        for _ in range(3):
            call(library.rocrand_generate_uniform, generator, numbers, count)
        call(library.rocrand_generate_normal_double, generator, numbers, count, c_double(0),
             c_double(1))
        call(library.rocrand_destroy_generator, generator)
    call(library.hipDeviceSynchronize)


def rocsparse():
    library = ctypes.CDLL("librocsparse.so.0")
    plain, numeric, one, zero = 111, 1, byref(c_float(1)), byref(c_float(0))
    entries = 3 * ROWS
    starts = uploaded(library, array("i", range(0, entries + 1, 3)))
    columns = uploaded(library, array("i", (column for row in range(ROWS) for column in sorted(
        (row + step) % ROWS for step in (-1, 0, 1)))))
    values = uploaded(library, array("f", [1] * entries))
    x, y, *transposed = (made(library.hipMalloc, c_size_t(32 * ROWS)) for _ in range(5))
    handle = made(library.rocsparse_create_handle)
    description = made(library.rocsparse_create_mat_descr)
    analysis = made(library.rocsparse_create_mat_info)
    shape, matrix = (ROWS, ROWS, entries), (description, values, starts, columns)

    call(library.rocsparse_scsrmv, handle, plain, *shape, one, *matrix, None, x, zero, y)
    call(library.rocsparse_scsrmv_analysis, handle, plain, *shape, *matrix, analysis)
    for _ in range(PRODUCTS):
        call(library.rocsparse_scsrmv, handle, plain, *shape, one, *matrix, analysis, x, zero, y)
    call(library.rocsparse_scsrmm, handle, plain, plain, ROWS, 8, ROWS, entries, one, *matrix, x,
         ROWS, zero, y, ROWS)
    call(library.rocsparse_sdoti, handle, ROWS, values, columns, x, byref(c_float()), 0)
    size = c_size_t()
    call(library.rocsparse_csr2csc_buffer_size, handle, *shape, starts, columns, numeric,
         byref(size))
    call(library.rocsparse_scsr2csc, handle, *shape, values, starts, columns, *transposed, numeric,
         0, made(library.hipMalloc, size))
    call(library.hipDeviceSynchronize)
    call(library.rocsparse_destroy_handle, handle)


if __name__ == "__main__":
    {"rocrand": rocrand, "rocsparse": rocsparse}[sys.argv[1]]()
