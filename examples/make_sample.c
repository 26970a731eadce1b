/* Writes a made-up workload directory for an MI210, laid out as rocprof-compute 2.x does.
 * Nothing here was measured: every counter follows from the table of kernels below. */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static const double CUS = 104, SQCS = 56, CHANNELS = 32, GHZ = 1.7, HBM_GB_PER_S = 1380;

/* Instruction counts are per wavefront. */
static const struct kernel {
    const char *name;
    int grid, workgroup, lds_bytes, vgprs, sgprs;
    int word_bytes; /* 4 for float, 8 for double */
    double adds, muls, fmas, roots, integers, scalars, branches, loads, stores, atomics, lds;
    double bank_ways;          /* turns that an LDS access takes; 1 without conflicts */
    double l1_reuse, l2_reuse; /* share of the lines asked for that each cache holds */
    double lanes;              /* enabled, of 64 */
    double efficiency;         /* share of the time for which the scarcest resource works */
} kernels[] = {
    /* clang-format off */
    {"void heat::stencil<double, 5>(double const*, double*, int, int)",
     8192 * 8192, 256, 0, 24, 32, 8, .adds = 3, .muls = 1, .fmas = 1, .integers = 22,
     .scalars = 14, .branches = 2, .loads = 5, .stores = 1, .bank_ways = 1,
     .l1_reuse = 0.4, .l2_reuse = 0.64, .lanes = 63.8, .efficiency = 0.91},
    {"void particles::pair_forces<float, 256>(particles::Body<float> const*, float*, int)",
     416 * 1024, 256, 4096, 56, 48, 4, .adds = 3072, .muls = 3072, .fmas = 6144, .roots = 1024,
     .integers = 310, .scalars = 420, .branches = 136, .loads = 20, .stores = 3, .lds = 1040,
     .bank_ways = 1, .l1_reuse = 0.3, .l2_reuse = 0.8, .lanes = 64, .efficiency = 0.88},
    {"void layout::transpose<float, 32>(float const*, float*, int, int)",
     8192 * 1024, 256, 4096, 16, 32, 4, .integers = 38, .scalars = 18, .branches = 3,
     .loads = 4, .stores = 4, .lds = 12, .bank_ways = 16.5, .l2_reuse = 0.1, .lanes = 64,
     .efficiency = 0.82},
    {"void heat::reduce<double, heat::SumOfSquares>(double const*, double*, int)",
     48 * 256, 256, 2048, 12, 16, 8, .adds = 8, .fmas = 4, .integers = 24, .scalars = 40,
     .branches = 12, .loads = 4, .atomics = 0.25, .lds = 14, .bank_ways = 1, .l2_reuse = 0.35,
     .lanes = 41, .efficiency = 0.08},
};

/* Counters of what no kernel here does. */
static const char *const unused[] = {
    "SQ_INSTS_MFMA", "SQ_INSTS_VALU_MFMA_MOPS_I8", "SQ_INSTS_VALU_MFMA_MOPS_F16", "SQ_INSTS_GDS",
    "SQ_INSTS_VALU_MFMA_MOPS_BF16", "SQ_INSTS_VALU_MFMA_MOPS_F32", "SQ_INSTS_VALU_MFMA_MOPS_F64",
    "SQ_VALU_MFMA_BUSY_CYCLES", "SQ_ACTIVE_INST_VMEM", "SQC_TC_DATA_WRITE_REQ",
    "SQC_TC_DATA_ATOMIC_REQ", "TCP_TOTAL_ATOMIC_WITH_RET_sum", "TCP_TCC_ATOMIC_WITH_RET_REQ_sum",
    "TCC_EA_RDREQ_32B_sum"};

static const char *const passes[] = {
    "pmc_perf.csv", "SQ_LEVEL_WAVES.csv", "SQ_IFETCH_LEVEL.csv", "SQ_INST_LEVEL_LDS.csv",
    "SQ_INST_LEVEL_SMEM.csv", "SQ_INST_LEVEL_VMEM.csv", "SQC_DCACHE_INFLIGHT_LEVEL.csv",
    "SQC_ICACHE_INFLIGHT_LEVEL.csv"};
/* clang-format on */

/* What one launch does in all. Memory traffic is in requests of 64 bytes. */
struct dispatch {
    const struct kernel *kernel;
    double start_ns, end_ns, waves, groups, cus, cycles, busy_cycles, resident_waves;
    double valu, valu_cycles, vmem, smem, insts, fetches, fetch_misses, smem_misses;
    double lds_cycles, l2_reads, l2_writes, atomics, hbm_reads, hbm_latency, l2_latency;
};

/* A file being written. The same calls give the names in the header and the values in a row. */
struct table {
    const char *name;
    FILE *file;
    bool in_header;
};

static void check(bool succeeded, const char *name)
{
    if (!succeeded) {
        (void)fprintf(stderr, "make-sample: cannot write %s: %s\n", name, strerror(errno));
        exit(1);
    }
}

__attribute__((format(printf, 2, 3))) static void print(struct table *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    check(vfprintf(t->file, format, args) >= 0, t->name);
    va_end(args);
}

static double whole(double value)
{
    return (double)((uint64_t)(2 * value + 1) >> 1);
}

static void put(struct table *t, const char *name, double value)
{
    if (t->in_header)
        print(t, ",%s", name);
    else
        print(t, ",%.0f", whole(value));
}

/* Between -1 and 1, and the same on every machine. */
static double jitter(unsigned seed)
{
    uint32_t mixed = (seed + 1) * 0x9e3779b1U;
    mixed = (mixed ^ (mixed >> 15)) * 0x85ebca6bU;
    return (double)(mixed >> 16) / 32768 - 1;
}

static struct dispatch launch(const struct kernel *k, unsigned id, double start_ns)
{
    struct dispatch d = {.kernel = k, .start_ns = start_ns, .waves = k->grid / 64.0};
    d.groups = (double)k->grid / k->workgroup;
    d.cus = MIN(d.groups, CUS);
    d.valu = d.waves * (k->adds + k->muls + k->fmas + k->roots + k->integers);
    d.valu_cycles = d.valu + 3 * d.waves * k->roots; /* a root takes four turns */
    d.vmem = d.waves * (k->loads + k->stores + k->atomics);
    d.smem = 3 * d.waves; /* the kernel's arguments */
    d.insts = d.valu + d.vmem + d.smem + d.waves * (k->scalars + k->branches + k->lds);
    d.fetches = d.insts / 6;
    d.fetch_misses = 9 * MIN(d.groups, SQCS); /* each cache starts cold */
    d.smem_misses = 2 * MIN(d.groups, SQCS);
    d.lds_cycles = d.waves * k->lds * k->word_bytes / 2 * k->bank_ways;
    d.l2_reads = whole(d.waves * k->loads * k->word_bytes * (1 - k->l1_reuse));
    d.l2_writes = d.waves * k->stores * k->word_bytes;
    d.atomics = d.waves * k->atomics;
    d.hbm_reads = whole(d.l2_reads * (1 - k->l2_reuse) * (1 + 0.01 * jitter(2 * id)));

    double hbm_cycles = 64 * (d.hbm_reads + d.l2_writes) / HBM_GB_PER_S * GHZ;
    double cu_cycles = MAX(d.valu_cycles, d.lds_cycles) / d.cus;
    d.busy_cycles = MAX(hbm_cycles, cu_cycles) / k->efficiency * (1 + 0.03 * jitter(2 * id + 1));
    d.cycles = d.busy_cycles + 2500; /* filling and draining the GPU */
    d.end_ns = start_ns + whole(d.cycles / GHZ);
    d.resident_waves = 0.86 * MIN(d.waves, 32 * CUS);
    d.hbm_latency = 280 + 420 * hbm_cycles / d.cycles; /* queues grow with the load */
    d.l2_latency = 150 + d.hbm_latency * (1 - k->l2_reuse);
    return d;
}

static void put_compute_units(struct table *t, const struct dispatch *d)
{
    static const char *const operations[] = {"ADD", "MUL", "FMA", "TRANS"};
    const struct kernel *k = d->kernel;
    const double counts[] = {k->adds, k->muls, k->fmas, k->roots};
    char name[64];
    for (int bits = 16; bits <= 64; bits *= 2) {
        for (size_t i = 0; i < COUNT(operations); i++) {
            (void)snprintf(name, sizeof name, "SQ_INSTS_VALU_%s_F%d", operations[i], bits);
            put(t, name, bits == 8 * k->word_bytes ? d->waves * counts[i] : 0);
        }
    }
    put(t, "SQ_WAVES", d->waves);
    put(t, "SQ_INSTS", d->insts);
    put(t, "SQ_INSTS_VALU", d->valu);
    put(t, "SQ_INSTS_VALU_INT32", 0.75 * d->waves * k->integers);
    put(t, "SQ_INSTS_VALU_INT64", 0.25 * d->waves * k->integers);
    put(t, "SQ_INSTS_SALU", d->waves * k->scalars);
    put(t, "SQ_INSTS_SMEM", d->smem);
    put(t, "SQ_INSTS_VMEM", d->vmem);
    put(t, "SQ_INSTS_LDS", d->waves * k->lds);
    put(t, "SQ_INSTS_BRANCH", d->waves * k->branches);
    for (size_t i = 0; i < COUNT(unused); i++)
        put(t, unused[i], 0);

    /* Times are in quad-cycles, in each of which a wavefront can issue one instruction. */
    double alive = d->resident_waves * d->busy_cycles / 4;
    double issuing = d->insts - d->valu + d->valu_cycles;
    double valu_share = d->valu_cycles / (d->cus * d->cycles);
    put(t, "SPI_CSN_WAVE", d->waves);
    put(t, "SPI_CSN_NUM_THREADGROUPS", d->groups);
    put(t, "SQ_BUSY_CU_CYCLES", d->cus * d->busy_cycles);
    put(t, "SQ_WAVE_CYCLES", alive);
    put(t, "SQ_WAIT_ANY", (alive - issuing) * (1 - valu_share));
    put(t, "SQ_WAIT_INST_ANY", (alive - issuing) * valu_share);
    put(t, "SQ_ACTIVE_INST_ANY", issuing);
    put(t, "SQ_ACTIVE_INST_VALU", d->valu_cycles);
    put(t, "SQ_ACTIVE_INST_SCA", d->waves * k->scalars + d->smem);
    put(t, "SQ_ACTIVE_INST_FLAT", d->vmem);
    put(t, "SQ_ACTIVE_INST_MISC", d->waves * k->branches);
    put(t, "SQ_THREAD_CYCLES_VALU", d->valu_cycles * k->lanes);
    put(t, "SQ_LDS_IDX_ACTIVE", d->lds_cycles);
    put(t, "SQ_LDS_BANK_CONFLICT", d->lds_cycles * (1 - 1 / k->bank_ways));
}

static void put_first_level_caches(struct table *t, const struct dispatch *d)
{
    const struct kernel *k = d->kernel;
    put(t, "SQC_DCACHE_REQ", d->smem);
    put(t, "SQC_DCACHE_HITS", d->smem - 2 * d->smem_misses);
    put(t, "SQC_DCACHE_MISSES", d->smem_misses);
    put(t, "SQC_DCACHE_MISSES_DUPLICATE", d->smem_misses);
    put(t, "SQC_TC_DATA_READ_REQ", d->smem_misses);
    put(t, "SQC_ICACHE_REQ", d->fetches);
    put(t, "SQC_ICACHE_HITS", d->fetches - 2 * d->fetch_misses);
    put(t, "SQC_ICACHE_MISSES", d->fetch_misses);
    put(t, "SQC_ICACHE_MISSES_DUPLICATE", d->fetch_misses);
    put(t, "SQC_TC_INST_REQ", d->fetch_misses);
    put(t, "TA_TOTAL_WAVEFRONTS_sum", d->vmem);
    put(t, "TCP_TA_TCP_STATE_READ_sum", d->vmem);
    put(t, "TCP_TOTAL_ACCESSES_sum", 64 * (d->vmem - d->atomics) + d->atomics);
    put(t, "TCP_TOTAL_READ_sum", 64 * d->waves * k->loads);
    put(t, "TCP_TOTAL_WRITE_sum", 64 * d->waves * k->stores);
    put(t, "TCP_TOTAL_ATOMIC_WITHOUT_RET_sum", d->atomics);
    put(t, "TCP_TOTAL_CACHE_ACCESSES_sum", 16 * (d->vmem - d->atomics) + d->atomics);
    put(t, "TCP_TCP_LATENCY_sum", d->vmem * (90 + d->l2_latency * (1 - k->l1_reuse)));
    put(t, "TCP_GATE_EN1_sum", d->cus * d->cycles);
    put(t, "TCP_TCR_TCP_STALL_CYCLES_sum", 0.6 * (d->l2_reads + d->l2_writes));
    put(t, "TCP_TCC_READ_REQ_sum", d->l2_reads);
    put(t, "TCP_TCC_WRITE_REQ_sum", d->l2_writes);
    put(t, "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum", d->atomics);
    put(t, "TCP_TCC_READ_REQ_LATENCY_sum", d->l2_reads * d->l2_latency);
    put(t, "TCP_TCC_WRITE_REQ_LATENCY_sum", (d->l2_writes + d->atomics) * 0.6 * d->hbm_latency);
}

/* Puts a counter's sum and then its channels, which are a little uneven and add up exactly. */
static void put_channels(struct table *t, const char *counter, double total)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s_sum", counter);
    put(t, name, total);
    double dealt = 0;
    for (unsigned next = 1; next <= CHANNELS; next++) {
        double until = whole(total * (next + (next < CHANNELS) * 0.02 * jitter(next)) / CHANNELS);
        (void)snprintf(name, sizeof name, "%s[%u]", counter, next - 1);
        put(t, name, until - dealt);
        dealt = until;
    }
}

static void put_l2(struct table *t, const struct dispatch *d)
{
    double reads = d->l2_reads + d->smem_misses + d->fetch_misses;
    double writes = d->l2_writes + d->atomics; /* the fabric counts atomics among writes */
    /* The first write to a line of 128 bytes misses, and the second hits. */
    double misses = d->hbm_reads + d->l2_writes / 2 + d->atomics;
    put_channels(t, "TCC_REQ", reads + writes);
    put_channels(t, "TCC_READ", reads);
    put_channels(t, "TCC_WRITE", d->l2_writes);
    put_channels(t, "TCC_ATOMIC", d->atomics);
    put_channels(t, "TCC_HIT", reads + writes - misses);
    put_channels(t, "TCC_MISS", misses);
    put_channels(t, "TCC_EA_RDREQ", d->hbm_reads);
    put_channels(t, "TCC_EA_WRREQ", writes);
    put_channels(t, "TCC_EA_ATOMIC", d->atomics);
    put(t, "TCC_EA_WRREQ_64B_sum", d->l2_writes);
    put(t, "TCC_EA_RDREQ_DRAM_sum", d->hbm_reads);
    put(t, "TCC_EA_WRREQ_DRAM_sum", writes);
    put(t, "TCC_EA_RDREQ_LEVEL_sum", d->hbm_reads * d->hbm_latency);
    put(t, "TCC_EA_WRREQ_LEVEL_sum", writes * 0.5 * d->hbm_latency);
    put(t, "TCC_EA_ATOMIC_LEVEL_sum", d->atomics * 0.5 * d->hbm_latency);
}

/* A level counter's sum is a count times a latency. The rows are in the order of `passes`. */
static void put_level(struct table *t, const struct dispatch *d, size_t pass)
{
    const struct kernel *k = d->kernel;
    const struct {
        const char *name;
        double count, latency;
    } levels[COUNT(passes) - 1] = {
        {"SQ_WAVES", d->waves, d->busy_cycles * d->resident_waves / d->waves},
        {"SQ_IFETCH", d->fetches, 18 + d->l2_latency * d->fetch_misses / d->fetches},
        {"SQ_INSTS_LDS", d->waves * k->lds, 52 + 9 * k->bank_ways},
        {"SQ_INSTS_SMEM", d->smem, 42 + d->l2_latency * d->smem_misses / d->smem},
        {"SQ_INSTS_VMEM", d->vmem, 120 + d->l2_latency * (1 - k->l1_reuse)},
        {"SQC_DCACHE_REQ", d->smem, 30 + d->l2_latency * d->smem_misses / d->smem},
        {"SQC_ICACHE_REQ", d->fetches, 14 + d->l2_latency * d->fetch_misses / d->fetches}};
    put(t, levels[pass - 1].name, levels[pass - 1].count);
    put(t, "SQ_ACCUM_PREV_HIRES", levels[pass - 1].count * levels[pass - 1].latency);
}

static void put_row(struct table *t, unsigned id, const struct dispatch *d, size_t pass)
{
    const struct kernel *k = d->kernel;
    if (t->in_header)
        print(t, "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,"
                 "Scratch_Per_Workitem,Arch_VGPR,Accum_VGPR,SGPR,wave_size");
    else
        print(t, "%u,\"%s [clone .kd]\",2,%d,%d,%d,0,%d,%d,%d,64", id, k->name, k->grid,
              k->workgroup, k->lds_bytes, k->vgprs, k->vgprs % 8, k->sgprs);
    put(t, "GRBM_COUNT", d->cycles);
    put(t, "GRBM_GUI_ACTIVE", d->cycles);
    if (pass > 0) {
        put_level(t, d, pass);
    } else {
        put_compute_units(t, d);
        put_first_level_caches(t, d);
        put_l2(t, d);
    }
    put(t, "Start_Timestamp", d->start_ns);
    put(t, "End_Timestamp", d->end_ns);
    print(t, "\n");
}

/* Writes `text`, or without it the dispatches as seen by `pass`. */
static void write_file(const char *name, const char *text, size_t pass)
{
    struct table t = {.name = name, .file = fopen(name, "w"), .in_header = true};
    check(t.file != NULL, name);
    if (text) {
        print(&t, "%s", text);
    } else {
        static const int step[] = {0, 0, 1, 2, 3}; /* the kernels of one time step */
        struct dispatch d = launch(&kernels[0], 0, 1e12);
        put_row(&t, 0, &d, pass);
        t.in_header = false;
        for (unsigned id = 0; id < 12 * COUNT(step); id++) {
            d = launch(&kernels[step[id % COUNT(step)]], id, d.end_ns + 9000);
            put_row(&t, id, &d, pass);
        }
    }
    check(fclose(t.file) == 0, name);
}

static const char sysinfo[] =
    "workload_name,command,ip_blocks,version,hostname,compute_partition,memory_partition,gpu_model,"
    "gpu_arch,gpu_l1,gpu_l2,cu_per_gpu,simd_per_cu,se_per_gpu,wave_size,workgroup_max_size,"
    "max_waves_per_cu,max_sclk,max_mclk,cur_sclk,cur_mclk,total_l2_chan,lds_banks_per_cu,"
    "sqc_per_gpu,pipes_per_gpu,hbm_bw,num_xcd\n"
    "made-up sample,never run,SQ|LDS|SQC|TA|TCP|TCC|SPI|roofline,2,none,NA,NA,"
    "MI210,gfx90a,16,8192,104,4,8,64,1024,32,1700,1600,1700,1600,32,32,56,4,1638.4,1\n";

/* Round figures a little under the data sheet's. */
static const char roofline[] =
    "device,HBMBw,L2Bw,L1Bw,LDSBw,FP32Flops,FP64Flops,MFMABF16Flops,MFMAF16Flops,MFMAF32Flops,"
    "MFMAF64Flops,MFMAI8Ops\n"
    "0,1380,5200,9500,20000,21500,20500,170000,170000,42000,42000,170000\n";

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        (void)fputs("usage: make-sample DIRECTORY\n", stderr);
        return 2;
    }
    check((mkdir(argv[1], 0777) == 0 || errno == EEXIST) && chdir(argv[1]) == 0, argv[1]);
    write_file("sysinfo.csv", sysinfo, 0);
    write_file("roofline.csv", roofline, 0);
    for (size_t pass = 0; pass < COUNT(passes); pass++)
        write_file(passes[pass], NULL, pass);
    return 0;
}
