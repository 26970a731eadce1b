"""Writes the files of the null GPU's machine, as the driver would show them."""

import os
from pathlib import Path
from typing import Dict, NamedTuple

Properties = Dict[str, int]

TOPOLOGY = "sys/devices/virtual/kfd/kfd/topology"
FIRST_GPU_ID = 1001  # as in base.h
FIRST_RENDER_NODE = 128
MAX_GPUS = 8
GIB = 1 << 30


class Chip(NamedTuple):
    model: str
    memory_gib: int
    memory_bits: int
    memory_mhz: int
    l1_kib: int
    l2_kib: int
    properties: Properties


class Shape(NamedTuple):
    chip: Chip
    gpus: int
    has_small_bar: bool
    has_peer_access: bool


CDNA = dict(wave_front_size=64, simd_per_cu=4, max_waves_per_simd=8, simd_arrays_per_engine=1)
CHIPS = {
    "gfx90a": Chip("AMD Instinct MI210", 64, 4096, 1600, 16, 8192, dict(
        CDNA, gfx_target_version=90010, device_id=0x740F, simd_count=416, array_count=8,
        cu_per_simd_array=14, num_xcc=1, max_engine_clk_fcompute=1700, fw_version=92,
        sdma_fw_version=9, capability=0x2C77A280)),
    "gfx942": Chip("AMD Instinct MI300X", 192, 8192, 1300, 32, 4096, dict(
        CDNA, gfx_target_version=90402, device_id=0x74A1, simd_count=1216, array_count=32,
        cu_per_simd_array=10, num_xcc=8, max_engine_clk_fcompute=2100, fw_version=177,
        sdma_fw_version=24, capability=0xAC77A280)),
    "gfx1100": Chip("AMD Radeon RX 7900 XTX", 24, 384, 1249, 32, 6144, dict(
        wave_front_size=32, simd_per_cu=2, max_waves_per_simd=16, simd_arrays_per_engine=2,
        gfx_target_version=110000, device_id=0x744C, simd_count=192, array_count=12,
        cu_per_simd_array=8, num_xcc=1, max_engine_clk_fcompute=2500, fw_version=2250,
        sdma_fw_version=21, capability=0x2807A280)),
}
# In the driver's order. The runtime adds p2p_links_count to the io_links_count that it has read, so
# the other order loses a GPU's link to the CPU, and with it the atomics that count a signal down.
EVERY_NODE = dict(
    cpu_cores_count=0, simd_count=0, mem_banks_count=1, caches_count=0, io_links_count=0,
    p2p_links_count=0, cpu_core_id_base=0, simd_id_base=0, hive_id=0, domain=0,
    num_sdma_xgmi_engines=0, max_engine_clk_ccompute=2450)
EVERY_GPU = dict(
    EVERY_NODE, caches_count=2, io_links_count=1, vendor_id=0x1002, lds_size_in_kb=64,
    gds_size_in_kb=0, num_gws=64, max_slots_scratch_cu=32, num_sdma_engines=2,
    num_sdma_queues_per_engine=8, num_cp_queues=24, local_mem_size=0)


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def lines(properties: Properties) -> str:
    return "".join(f"{key} {value}\n" for key, value in properties.items())


def write_bank(node: Path, heap_type: int, size: int, bits: int, mhz: int) -> None:
    put(node / "mem_banks/0/properties", lines(dict(
        heap_type=heap_type, size_in_bytes=size, flags=0, width=bits, mem_clk_max=mhz)))


def write_pcie_link(nodes: Path, source: int, destination: int, folder: str) -> None:
    weight = 40 if source and destination else 20
    put(nodes / f"{source}/{folder}/properties", lines(dict(
        type=2, version_major=0, version_minor=0, node_from=source, node_to=destination,
        weight=weight, min_latency=0, max_latency=0, min_bandwidth=312, max_bandwidth=32000,
        recommended_transfer_size=0, flags=1)))


def write_cpu(nodes: Path, links: int) -> None:
    put(nodes / "0/gpu_id", "0\n")
    put(nodes / "0/properties",
        lines(dict(EVERY_NODE, cpu_cores_count=os.cpu_count() or 1, io_links_count=links)))
    write_bank(nodes / "0", 0, 64 * GIB, 64, 3200)


def write_gpu(root: Path, gpu: int, shape: Shape) -> None:
    chip = shape.chip
    peers = [other for other in range(shape.gpus) if other != gpu and shape.has_peer_access]
    nodes = root / TOPOLOGY / "nodes"
    node = nodes / str(gpu + 1)
    first_simd = 0x80001000 + 0x1000 * gpu
    put(node / "gpu_id", f"{FIRST_GPU_ID + gpu}\n")
    put(node / "properties", lines(dict(
        EVERY_GPU, **chip.properties, simd_id_base=first_simd, location_id=3 + 16 * gpu << 8,
        drm_render_minor=FIRST_RENDER_NODE + gpu, unique_id=0x6E756C6C00000001 + gpu,
        p2p_links_count=len(peers))))
    write_bank(node, 2 if shape.has_small_bar else 1, chip.memory_gib * GIB, chip.memory_bits,
               chip.memory_mhz)
    if not shape.has_small_bar:  # HIP takes this link to mean that the CPU reaches all memory.
        write_pcie_link(nodes, 0, gpu + 1, f"io_links/{gpu}")
    write_pcie_link(nodes, gpu + 1, 0, "io_links/0")
    for index, peer in enumerate(peers):
        write_pcie_link(nodes, gpu + 1, peer + 1, f"p2p_links/{index}")
    for index, kib in enumerate([chip.l1_kib, chip.l2_kib]):
        put(node / f"caches/{index}/properties", lines(dict(
            processor_id_low=first_simd, level=index + 1, size=kib, cache_line_size=64,
            cache_lines_per_tag=1, association=16, latency=0, type=9)) + "sibling_map 1,0,0,0\n")
    render_node = f"renderD{FIRST_RENDER_NODE + gpu}"
    link(root / "dev/dri" / render_node, "../kfd")
    put(root / "sys/class/drm" / render_node / "device/power_dpm_force_performance_level", "auto\n")


def write(root: Path, shape: Shape) -> None:
    put(root / "dev/kfd", "")
    (root / "dev/kfd").chmod(0o666)
    put(root / "sys/module/amdgpu/initstate", "live\n")
    put(root / TOPOLOGY / "generation_id", "1\n")
    put(root / TOPOLOGY / "system_properties",
        lines(dict(platform_oem=0, platform_id=0, platform_rev=0)))
    link(root / "sys/class/kfd/kfd", "../../devices/virtual/kfd/kfd")
    write_cpu(root / TOPOLOGY / "nodes", 0 if shape.has_small_bar else shape.gpus)
    for gpu in range(shape.gpus):
        write_gpu(root, gpu, shape)
    # waveprof takes this for the whole machine, so the rest must be the real one's.
    for name in "etc", "opt", "proc", "usr":
        link(root / name, f"/{name}")
    # Debian's rocminfo asks lsmod whether the driver is loaded.
    put(root / "bin/lsmod", "#!/bin/sh\necho 'amdgpu 1 0'\n")
    (root / "bin/lsmod").chmod(0o755)
