"""Usage: seeds.py TRACES DIRECTORY

Sorts the made-up files in TRACES into a set of seeds for each target, and adds those of the
targets that take no trace.
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

CUT = b"\n--8<--\n"  # between the files of one input; see support.h
STORED = Path(__file__).resolve().parents[1] / "tests/cli/stored"

WORKLOAD = [
    b"workload_name,command,version,gpu_model,gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,total_l2_chan,"
    b"max_sclk,max_mclk,compute_partition\nw,./app,3,MI300X,gfx942,304,32,8,128,2100,1300,SPX\n",
    b"Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Start_Timestamp,End_Timestamp,SQ_WAVES,"
    b"GRBM_GUI_ACTIVE,TCC_HIT[0],TCC_MISS[0]\n0,add,0,256,1000,3000,4,900,30,10\n"
    b"1,scale,0,512,4000,9000,8.0,5000000000,0,\n",
    b"Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Counter_Name,Counter_Value\n"
    b"0,add,0,256,SQ_INSTS_LDS,10\n0,add,0,256,SQ_ACCUM_PREV_HIRES,640\n",
    b"device,HBMBw,FP32Flops\n0,4000,100000\n",
    b"join_type: kernel\nkernel: [add, &a scale]\ndispatch: *a\n",
    b"SQ_WAVES: {description: Waves, architectures: {gfx942/gfx941: {expression: a + b}}}\n"
    b"sdk:\n  counters:\n  - name: SQ_WAVES\n    definitions:\n"
    b"    - {architectures: [gfx942], expression: c}\n"]

# Whether an input is of odd size decides how its samples are read, so some are there twice.
SAMPLES = (b"Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,"
           b"Wave_Issued_Instruction,Stall_Reason\n1500,18446744073709551615,1,s_waitcnt vmcnt(0),"
           b'a.hip:3:1 -> b.hip:9,1,0,WAITCNT\n1600,0xff,0,"ds_read_b32 v1, v2",,1,1,OTHER_WAIT\n')
SAMPLED_KERNEL = (b"Kind,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"
                  b"KERNEL_DISPATCH,1,add,1,1000,3000\n")
SAMPLE_RECORDS = (
    b'{"rocprofiler-sdk-tool": [{"strings": {"pc_sample_instructions": ["s_barrier"], '
    b'"pc_sample_comments": ["a.hip:3"]}, "buffer_records": {"kernel_dispatch": ['
    b'{"start_timestamp": 1000, "end_timestamp": 3000, "dispatch_info": {"dispatch_id": 1}}], '
    b'"pc_sample_stochastic": [{"inst_index": 0, "record": {"pc": {"code_object_offset": 64}, '
    b'"exec_mask": 255, "dispatch_id": 1, "corr_id": {"internal": 1}, "wave_issued": 0, '
    b'"snapshot": {"stall_reason": "BARRIER_WAIT"}}}, {"inst_index": -1, "record": {}}]}}]}')

# Two processes in each file, and what else the readers must see through.
TRACE_HEADER = (b"Kind,Agent_Id,Stream_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,"
                b"End_Timestamp\n")
JOINED_TRACES = b"".join(
    TRACE_HEADER + b"".join(b"KERNEL_DISPATCH,%d,1,%d,add,%d,%d,%d\n"
                            % (gpu, n, n, start + 1000 * n, start + 1000 * n + 900) for n in (1, 2))
    for gpu, start in ((2, 0), (3, 0), (2, 10**9)))
FALSE_TIMES = TRACE_HEADER + b"".join(
    b"KERNEL_DISPATCH,2,1,%d,add,%d,%d,%d\n" % (n, n, n * 10**6, n * 10**6 + duration)
    for n, duration in enumerate([900, 10**8, 900, 900, 900, 900, 10**9], 1)) + b"Total,,,,,,9,99\n"
WAITS = (b"Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
         b"HIP_RUNTIME_API,hipLaunchKernel,1,1,7,6000000,6001000\n"
         b"HIP_RUNTIME_API,hipDeviceSynchronize,1,1,8,6002000,7002000\n")
MIXED_COUNTERS = (
    b"Dispatch_Id,Agent_Id,Process_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_Value\n"
    b"1,2,101,64,add,TCC_HIT,1\n1,3,100,64,add,TCC_HIT,90\n2,2,101,64,add,TCC_HIT,2\n")
MERGED_RANKS = b'{"traceEvents": [%s]}' % b", ".join(
    b'{"ph": "B", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": "[TP0%d] 7", '
    b'"tid": 7, "ts": 1}, {"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", '
    b'"pid": "[TP0%d] 7", "tid": 7, "ts": 2, "dur": 1, "args": {"correlation": 1}}, '
    b'{"ph": "X", "cat": "kernel", "name": "add", "pid": "[TP0%d] 0", "tid": 1, "ts": 5, '
    b'"dur": 9, "args": {"device": %d, "stream": 1, "correlation": 1}}' % ((rank,) * 4)
    for rank in (0, 1))
BARE_QUOTES = (b'{"traceEvents": [{"ph": "X", "cat": "python_function", "name": "f({"a": "b", '
               b'"c": 1})", "pid": 7, "tid": 7, "ts": 1, "dur": 2}, {"ph": "X", "cat": "kernel", '
               b'"name": "add", "pid": 0, "tid": 1, "ts": 5, "dur": 9, "args": {"device": 0}}]}')
OPERATOR_MARKS = (
    b"Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
    b'MARKER_CORE_API,"aten::mm, seq = 1, op_id = 2, sizes = [[64, 32], [32, 8]], '
    b'input_op_ids = [(1,0)]",1,1,9,5999000,6001500\n')
ROCPD_SUMMARY = (b"KERNELS_SUMMARY:\n"
                 b"Name  Calls  DURATION (nsec)  AVERAGE (nsec)  PERCENT (INC)  MIN (nsec)  "
                 b"MAX (nsec)  STD_DEV\n"
                 b" add      2             3000          1500.0          100.0        1000  "
                 b"      2000    707.1\n")
VULKAN_LOG = b"ggml_vulkan: 0 = AMD Radeon(TM) RX 7600 (RADV GFX1102) (radv) | uma: 0\n" + (
    b"[7] Vulkan Timings:\r\n[7] \033[0mADD, RMS_NORM_MUL RMS_NORM(64,1,1,1): 2 x 1.5 us = 3 us\n"
    b"[7] CONV_2D M=Cout=8, K=Cin*KW*KH=9, N=N*OW*OH=4: 1 x 1e+01 us\n"
    b"[7] FLASH_ATTN_EXT dst(8,2,1,1),  q(8,1,2,1),  k(8,9,2,1),  v(8,9,2,1): 1 x 2 us\n"
    b"[7] MUL_MAT_ID q8_0 m=64 n=2 k=32 n_expert=4 batch=3: 16 x 1 us = 16 us (9 GFLOPS/s)\n"
    b"[7] MUL_MAT_VEC q4_K m=32000 n=1 k=256: 1 x 9 us\n[7] Total time: 40 us.\n") * 2
PROTON = (b'[{"children": [{"children": [{"children": [], "frame": {"name": "mm", "type": '
          b'"function"}, "metrics": {"count": 2, "device_id": "0", "time (ns)": 90, "bytes": 8}}], '
          b'"frame": {"name": "step"}, "metrics": {"flops16": 1e3}}], "frame": {"name": "ROOT"}}, '
          b'{"HIP": {"0": {"arch": "gfx942", "num_sms": 304, "memory_clock_rate": 1300000}}, '
          b'"CUDA": {"1": {"arch": "90", "bus_width": 5120, "clock_rate": 1980000}}}]')
ALLOCATOR_RETRY = b'{"traceEvents": [%s]}' % b", ".join(
    b'{"ph": "%s", "cat": "%s", "name": "%s", "pid": 7, "tid": 7, "ts": %d, "dur": %d, "args": '
    b'{"correlation": 1, "Device Id": 0, "Bytes": 1, "Total Allocated": 8, "Total Reserved": 9}}'
    % event for event in [
        (b"X", b"kernel", b"add", 1, 9), (b"X", b"cpu_op", b"aten::empty", 10, 90),
        (b"X", b"cuda_runtime", b"hipFree", 11, 40), (b"X", b"cuda_runtime", b"hipMalloc", 52, 40),
        (b"i", b"", b"[OutOfMemory]", 95, 0), (b"X", b"kernel", b"add", 103, 9)])

INLINE: dict[str, list[bytes]] = {
    "pattern": [b"^(gemm|copy)_[0-9]+.*$\ngemm_128<float>"],
    "instructions": [
        b"gfx90a\ns_mov_b64 s[10:11], s[2:3]\nbuffer_load_dword v0, off, s[8:11], 0 offset:4 lds\n"
        b"s_waitcnt vmcnt(1) lgkmcnt(0)\nv_mfma_f32_32x32x1f32 a[0:31], v0, -|v1|, 0 cbsz:2\n"
        b"v_writelane_b32 v4, s0, 1\ns_cbranch_execz 1\ns_cbranch_scc1 65530\ns_getpc_b64 s[0:1]\n"
        b"s_add_u32 s0, s0, 0xffffffe0\ns_setpc_b64 s[0:1]\n",
        b"?\nv_readfirstlane_b32 s0, v0\nv_cmpx_eq_u32_e32 s0, v0\ns_wait_loadcnt_dscnt 0x701\n"
        b"v_dual_mov_b32 v0, s1 :: v_dual_fmac_f32 v3, v4, v5 // a\nimage_load v0, [v4, v9]\n"
        b"global_atomic_add_u32 v0, v1, off th:TH_ATOMIC_RETURN\ns_cbranch_execnz -7\ns_endpgm"],
    "workload": [CUT.join(WORKLOAD), CUT.join([
        b"workload_name,gpu_soc,numSE,numCU,sclk,L2Banks,name\nw,gfx90a,8,104,1700,32,mi200\n",
        b"Index,KernelName,gpu-id,grd,wgr,SQ_WAVES,BeginNs,EndNs\n0,add.kd,2,256,64,4,10,30\n"])],
    "profile-text": [b"HSA Agents\n*******\nAgent 1\n*******\n  Name: gfx942\n  Node: 2\n"
                     b"  Device Type: GPU\n  Compute Unit: 304\n", VULKAN_LOG,
                     ROCPD_SUMMARY],
    "profile-csv": [b'"Name","Calls","TotalDurationNs","AverageNs"\n"add.kd",2,3000,1500\n',
                    SAMPLES, SAMPLES + b"\n", SAMPLED_KERNEL + CUT + SAMPLES, JOINED_TRACES,
                    FALSE_TIMES + CUT + WAITS, FALSE_TIMES + CUT + WAITS + CUT + OPERATOR_MARKS,
                    MIXED_COUNTERS],
    "profile-json": [SAMPLE_RECORDS, SAMPLE_RECORDS + b"\n", MERGED_RANKS, BARE_QUOTES, PROTON,
                     ALLOCATOR_RETRY],
    "json": [rb'{"name": "a\n\u00e9\ud83d\ude00", "id": {"handle": 7}, "x": [1.5e3, nan, {},]}',
             b'{"name": "a", "id": 1, "x": [[64, 32], [], ["a b", -1.5], [[1, 2], [3]], 7 ]}\n'
             b'{"name": "bc", "id": {"handle": 22}, "a key that takes more than one step": true}'],
    "csv": [b'# note\nName,a,b\n"say ""hi""",1,2.000000\n"two\nlines",,1e3\r\n',
            b"Id;a;b\n1;1.234,5;N/A\n",
            b"Id" + b",c" * 200 + b"\n" + (b"7" + b",12345.0,0" * 100 + b"\n") * 2],
    "stock": [
        b"A:\n  architectures:\n    gfx942/gfx90a: {block: SQ, event: 4}\n  description: a\n",
        b"rocprofiler-sdk:\n  counters:\n  - name: A\n    definitions:\n"
        b"    - architectures: &a [gfx942, gfx90a]\n      expression: B\n",
        b'#include "gfx_metrics.xml"\n<gfx908 base="gfx9"><metric name=B expr=A></metric></gfx908>'
        + CUT + b'# <a>\n<gfx9>\n<metric descr="a > b" name="A" block=SQ event=4></metric></gfx9>'],
    "number": [b"0", b"-12.5e-3", b"8.1097E+14", b"1,234.5", b"1.234,5", b"9223372036854775807",
               b"N/A"],
    "secrets": [b"app --token x 'A_KEY=b c' -u d:e https://f:g@h/?sig=i&j=k l:m@n",
                b'-H "Authorization: Bearer x" {"api_key": "y"}'],
    "metrics": [
        b"max(1, -SQ_WAVES) / (mean(duration) + 2.5e3) * TCC_HIT[0]",
        b"[variable share]\nvalue = TCC_HIT / total(TCC_HIT)\n"
        b"[table 50.1]\nkind = peak\n[metric Waves]\nunit = waves\nabout = Two\n  lines.\n"
        b"value = round(SQ_WAVES * share)\npeak = cu_per_gpu\n",
        b"[table 50.2]\nkind = channel_box\n[metric Hits]\nvalue = TCC_HIT[ch] / roof(HBMBw)\n",
        b"[table 50.3]\nkind = per_kernel\n[metric Rest]\n"
        b"value = mod(floor(either(ABSENT, SQ_WAVES)), 3) + opt(ABSENT) + chsum(TCC_HIT)\n"],
    "costs": [
        b'aten::convolution\n[[2,8,9,9],[4,8,3,3],[],[],[],[],[],[],[]]\n["float","float","",'
        b'"ScalarList","ScalarList","ScalarList","Scalar","ScalarList","Scalar"]\n'
        b'[[648,81,9,1],[72,9,3,1]]\n["","","","[2, 2]","[1]","[1, 1]","False","[0, 0]","1"]\n',
        b'aten::cat\n[[[2,3],[2,4]],[]]\n["TensorList","Scalar"]\n[[[3,1],[0,1]],[]]\n["","-1"]\n',
        b'my::op(sq1sk2sqsq1sqsk2)\n[[4,8],[],[2,8]]\n["c10::Half","Scalar","long int"]\n\n'
        b'["","1",""]\n[template t]\nclass = matrix\ninputs = a[M..., K], dim, b[2, K]\n'
        b"[operator my::op*]\nalso = a, b::c\nlike = t\nlet N = dim_extent + a[0]\n"
        b"require r = step_keys <= broadcast_elements\nbytes = either(b_size, 1)\ntype = fp8\n"],
    "names": [
        b"[communication halos]\nkernels = swap_*, *<Halo>*,\n    a::b\nlaunched_in = exchange\n",
        b"[computation mine]\nkernels = void (anonymous namespace)::f(int)\n",
        b"[steps solver]\nranges = sweep *, step[*]\n"],
    "kernel_names": [
        b"_Z1kIfLi2EEvPT_.kd\n_Z1kIDF16_Li1EEvPT_ [clone .kd]\nrelu(float*) (.kd)\n",
        b"void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, "
        b"std::array<char*, 1ul> >(int)\nvoid a::(anonymous namespace)::k<f()::{lambda(int)#1}>()\n"
        b"Cijk_Ailk_Bljk_HHS_BH_MT128x128x32\nCijk_Ailk_Bljk_HHS_BH_MT128x64x32\n"],
}


# The files of one thread trace, in the order of fuzz_thread_trace.c.
THREAD_TRACE = [
    b'CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n2,16,"; _Z1kv",0,0,0,0,"k()"\n'
    b'2,16,"ds_read_b32 v1, v2",2,8,0,4,"a.h:3 -> k.hip:2"\n2,24,"s_waitcnt lgkmcnt(0)",2,90,90,0,'
    b'"k.hip:?"\n2,28,"s_cbranch_scc1 65532",2,8,0,0,""\n2,32,"s_endpgm",1,4,0,0,""\n',
    b'{"code":[["; _Z1kv",0,0,"k()",2,16,0,0,0,0],["flat_load_dword v1, v[2:3]",0,1,"/k.hip:1",2,'
    b'16,2,8,0,4],["s_waitcnt vmcnt(0)",0,2,"",2,24,2,90,90,0],["s_cbranch_scc1 65532",0,3,"",2,28,'
    b'2,8,0,0],["s_swappc_b64 s[30:31], s[4:5]",0,4,"",2,32,1,4,0,0],["s_endpgm",0,5,"",2,36,1,4,0,'
    b'0],["; f",0,6,"",2,64,0,0,0,0],["s_setpc_b64 s[30:31]",0,7,"",2,64,1,4,0,0]]}',
    b'{"num_insts":4,"num_stitched":3,"wave":{"begin":5,"end":99,"instructions":[[9,4,0,4,1],'
    b'[13,9,45,45,2],[60,6,0,4,0]],"simd":1,"timeline":[[1,4],[3,45]],"waitcnt":[[2,[[1,0]]]]}}',
    b'{"gfxip":9,"thread_trace":true,"wave_filenames":{"0":{"1":{"0":{"0":["w.json",5,99]}}}}}',
    b'{"/":{"k.hip":"source_0_k.hip"}}', b"x = a[i];\n",
    b'{"0":[[5,2,1,0,1,1]],"dispatches":{"1":"k"}}',
    *[b'{"state":[1,2,0],"time":[5,9,99]}'] * 4]


def thread_traces() -> list[bytes]:
    """The whole, and then without each of the files that others stand in for."""
    return [CUT.join(b"" if i in absent else part for i, part in enumerate(THREAD_TRACE))
            for absent in ((), (0,), (1,), (2,), (0, 1))]


def database_log() -> bytes:
    """For the database that fuzz_database_log.c makes."""
    with tempfile.TemporaryDirectory() as directory:
        with closing(sqlite3.connect(Path(directory, "base.db"))) as database:
            database.executescript(
                "PRAGMA page_size = 512; CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'one');"
                "PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2.5, hex(zeroblob(300)));"
                "CREATE TABLE u (c)")
            return Path(directory, "base.db-wal").read_bytes()


def long_table() -> bytes:
    """Enough rows for a tree of pages, which is then read without SQLite."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "pages.db")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(
                "PRAGMA page_size = 512; CREATE TABLE t (id INTEGER PRIMARY KEY, a, b REAL, c)")
            database.executemany("INSERT INTO t VALUES (NULL, ?, ?, ?)",
                                 ((-3**(i % 39), i / 2, "x" * (i % 5)) for i in range(150)))
            database.commit()
        return path.read_bytes()


def zstd(content: bytes) -> bytes:
    """A frame with one raw block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def collected() -> bytes:
    stored = STORED / "profile-1"
    return CUT.join(next(stored.glob(pattern)).read_bytes() for pattern in (
        "waveprof.json", "trace/*/*kernel_trace.csv", "pass_1/*/*counter_collection.csv"))


# A row for each table that the stored exports are too old to have.
THREAD = dict(rank=0, process=4242, thread=4242)
LATER_ROWS: dict[str, dict[str, object]] = {
    "frames": dict(THREAD, name="net.py(3): forward", start_ns=13 * 10**15,
                   end_ns=13 * 10**15 + 90_000),
    "memory_events": dict(THREAD, gpu=2, time_ns=13 * 10**15 + 5000, allocated_bytes=8,
                          reserved_bytes=9, refused_bytes=7)}


def exported_chrome() -> bytes:
    trace = json.loads((STORED / "export-1.json").read_text())
    trace["traceEvents"] += [dict(cat=table, args=row) for table, row in LATER_ROWS.items()]
    return json.dumps(trace, separators=(",", ":")).encode()


def exported_database() -> bytes:
    """With small pages, so that most changes hit a row."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "export.db")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(
                "PRAGMA page_size = 512;" + (STORED / "export-1.sql").read_text())
            for table, row in LATER_ROWS.items():
                database.executescript(f"CREATE TABLE {table} {tuple(row)};"
                                       f"INSERT INTO {table} VALUES {tuple(row.values())};")
        return path.read_bytes()


def long_traces() -> list[bytes]:
    """Each fills several of the small blocks that threads share."""
    traces = [json.loads(trace)["traceEvents"] for trace in (MERGED_RANKS, ALLOCATOR_RETRY)]
    misleading = dict(ph="X", cat="cpu_op", name='a"}, {"b', pid=7, tid=7, ts=10, dur=5,
                      args={"Input Dims": [[2, 3]], "list": [{"ph": "X"}] * 9})
    long = dict(misleading, name="x" * 2500)
    texts = [json.dumps(dict(traceEvents=(events + [misleading]) * 10 + [long] + events,
                             host_name="a"), indent=indent).encode()
             for events, indent in zip(traces, (None, 0))]
    head, _, damaged = BARE_QUOTES[:-2].partition(b"[")
    return [*texts, texts[0][:-900], gzip.compress(texts[1], mtime=0),
            head + b"[" + b", ".join([damaged] * 50) + b"]}"]


def programs() -> list[bytes]:
    """For fuzz_sifting.c: a plan, and then steps of each marking, some without work."""
    work = bytes([0x38, 0x79, 0x20, 0x51, 0x88, 0x29, 0x68, 0x18])
    steps = [b"\x05" + work + b"\x05\x05\x05", b"\x16" + work + b"\x16\x28\x03",
             work * 2 + b"\x27\x17", b"\x05\x16\x01" + work + b"\x16\x27\x05\xe4",
             b"\x05\x02" + work + b"\x01\x2f\x05", work + b"\x27\x2f\x18\x17"]
    return [bytes([flags, 100 + flags, 90]) + step * 8 for step in steps for flags in range(8)]


def all_seeds(traces: Path) -> dict[str, list[bytes]]:
    seeds = defaultdict(list, INLINE, database_log=[database_log()], manifest=[collected()],
                        thread_trace=thread_traces(), database_pages=[long_table()],
                        threads=long_traces(), sifting=programs())
    kinds = {".csv": "csv", ".json": "json", ".txt": "text", ".log": "text", ".wpr": "records",
             ".pftrace": "perfetto", ".pb": "xplane"}
    recordings = defaultdict(list)
    for path in sorted(traces.iterdir()):
        seeds["profile-" + kinds.get(path.suffix, "sqlite")].append(path.read_bytes())
        if path.suffix == ".csv":
            recordings[path.name.rpartition("-")[0]].append(path.read_bytes())
    seeds["profile-csv"] += [CUT.join(files) for files in recordings.values() if len(files) > 1]
    text = seeds["profile-text"][-1]
    seeds["profile-text"] += [gzip.compress(text, mtime=0), zstd(text),
                              text.decode().encode("utf-16")]
    seeds["profile-sqlite"].append(zstd(min(seeds["profile-sqlite"], key=len)))
    seeds["profile-sqlite"].append(exported_database())
    seeds["profile-json"].append(exported_chrome())
    seeds["profile-perfetto"].append((STORED / "export-1.pftrace").read_bytes())
    return seeds


if __name__ == "__main__":
    for target, contents in all_seeds(Path(sys.argv[1])).items():
        Path(sys.argv[2], target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(contents):
            Path(sys.argv[2], target, f"seed-{number}").write_bytes(content)
