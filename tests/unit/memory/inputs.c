/* Small profiles of each kind. */
#include "failing.h"
#include "scratch.h"
#include "small_messages.h"
#include "small_traces.h"

static const char SYSINFO[] =
    "workload_name,gpu_model,gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,total_l2_chan,max_sclk\n"
    "made-up,MI300X,gfx942,304,32,1,16,2100\n";

static const char WIDE[] =
    "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Start_Timestamp,End_Timestamp,SQ_WAVES,GRBM_GUI_"
    "ACTIVE,TCC_HIT[0],TCC_MISS[0],TCC_HIT[1],TCC_MISS[1]\n"
    "0,\"void k<float, 1>(float*)\",0,256,1000,3000,4,900,30,10,5,5\n"
    "1,\"void k<float, 2>(float*)\",0,512,4000,9000,8.0,5000000000,0,0,1,\n"
    "2,\"void k<float, 1>(float*)\",0,256,9500,9900,4,700.5,10,30,7,1\n"
    "3,\"say<\"\"hi\"\">\",0,64,9950,9990,1,80,1,1,1,1\n"
    "4,cut_short,0";

static const char LEVEL[] =
    "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,SQ_INSTS_LDS,SQ_ACCUM_PREV_HIRES\n"
    "0,_Z1kIfLi2EEvPT_.kd,0,512,10,640\n"
    "1,\"void k<float, 1>(float*)\",0,256,20,900\n";

static const char LONG[] = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_Value,"
                           "Start_Timestamp,End_Timestamp\n"
                           "1,2,256,_Z5scalePf.kd,SQ_WAVES,4.000000,1000,3000\n"
                           "1,2,256,_Z5scalePf.kd,TCC_HIT[0],30.000000,1000,3000\n"
                           "1,2,256,_Z5scalePf.kd,TCC_MISS[0],0.5,1000,3000\n"
                           "2,2,512,add,SQ_WAVES,8.000000,4000,9000\n"
                           "2,2,512,add,TCC_HIT[0],1.000000,4000,9000\n"
                           "1,2,256,_Z5scalePf.kd,SQ_WAVES,4.000000,1000,3000\n";

static const char SECOND_LONG[] = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_"
                                  "Value,Start_Timestamp,End_Timestamp\n"
                                  "1,2,512,add,GRBM_GUI_ACTIVE,900,100,600\n";

/* A small table of each shape: the time grows with the square of the allocations. */
static const char METRICS[] =
    "[variable hit_share]\nvalue = TCC_HIT / (TCC_HIT + TCC_MISS)\n"
    "[table 50.1]\nkind = peak\n"
    "[metric Waves]\nunit = waves per denom\nvalue = SQ_WAVES / denom\npeak = cu_per_gpu\n"
    "[metric Absent]\nvalue = NOT_RECORDED + NOR_THIS * roof(HBMBw)\n"
    "[table 50.2]\nkind = box\n"
    "[metric Latency]\nvalue = SQ_INST_LEVEL_LDS_ACCUM / SQ_INSTS_LDS\n"
    "[metric Busy]\nvalue = GRBM_GUI_ACTIVE / mean(duration) / (SQ_WAVES - 8)\n"
    "[table 50.3]\nkind = per_kernel\n"
    "[metric Hits]\nvalue = 100 * hit_share\n"
    "[table 50.4]\nkind = channel_mean\n"
    "[metric Channel hits]\nvalue = TCC_HIT[ch]\n";

static const char ARITHMETIC[] =
    "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_WAVES,SQ_INSTS_VALU_INT32,"
    "FETCH_SIZE,WRITE_SIZE\n"
    "0,hash,1000,3000,8,4000,100,50\n"
    "1,scan,4000,5000,0,9000,20,10\n";

static const char SAMPLES[] =
    "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,"
    "Wave_Issued_Instruction,Stall_Reason\n"
    "1500,255,1,\"ds_read_b32 v1, v2\",/moved/add.hip:1,1,0,WAITCNT\n"
    "1600,255,1,s_endpgm,,1,1,OTHER_WAIT\n"
    "1700,255,9,s_endpgm,gone.hip:2,9,1,OTHER_WAIT\n";

static const char SAMPLED_KERNEL[] =
    "Kind,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"
    "KERNEL_DISPATCH,1,add,1,1000,3000\n";

static const char SAMPLE_RECORDS[] =
    "{\"rocprofiler-sdk-tool\": [{\"strings\": {\"pc_sample_instructions\": [\"s_\\u0062arrier\"], "
    "\"pc_sample_comments\": [\"add.hip:1\"]}, \"buffer_records\": {\"kernel_dispatch\": "
    "[{\"start_timestamp\": 1000, \"end_timestamp\": 3000, \"dispatch_info\": {\"dispatch_id\": "
    "1}}], \"pc_sample_host_trap\": [{\"inst_index\": 0, \"record\": {\"exec_mask\": 255, "
    "\"dispatch_id\": 1}}, {\"inst_index\": -1, \"record\": {}}]}}]}";

#define SLICE(category, name, start, length, arguments)       \
    "{\"ph\":\"X\",\"cat\":\"" category "\",\"name\":\"" name \
    "\",\"pid\":1,\"tid\":1,\"ts\":" #start ",\"dur\":" #length ",\"args\":{" arguments "}}"

/* clang-format off */
static const char REPLAY[] = "["
    SLICE("user_annotation", "step[DECODE bs=8]", 10, 20, "") ","
    SLICE("cuda_runtime", "hipGraphLaunch", 12, 5, "\"correlation\":1") ","
    SLICE("kernel", "gemm", 20, 30, "\"correlation\":1") "]";

static const char CAPTURE[] = "["
    SLICE("cuda_runtime", "hipStreamBeginCapture", 10, 1, "") ","
    SLICE("python_function", "nn.Module: Mlp_0", 12, 9, "") ","
    SLICE("cpu_op", "my::mm", 13, 6, "\"Input Dims\":[[8,4]]") ","
    SLICE("cuda_runtime", "hipLaunchKernel", 14, 2, "\"correlation\":1,\"kernel\":\"gemm\"") ","
    SLICE("cuda_runtime", "hipStreamEndCapture", 30, 1, "") "]";

static const char LAUNCHING_OPERATOR[] = "%c"
    SLICE("cpu_op", "aten::%s", %zu00, 9, "") ","
    SLICE("cuda_runtime", "hipLaunchKernel", %zu01, 2, "\"correlation\":%zu") ","
    SLICE("kernel", "at::native::elementwise_kernel", %zu20, 90, "\"correlation\":%zu");
/* clang-format on */

/* Has more different chains of operators than the rule that follows theirs has subjects. */
static void write_chains(void)
{
    static const char *const last[] = {"exp", "neg", "sin", "cos", "abs", "log"};
    FILE *file = fopen("chains.json", "w");
    assert_non_null(file);
    for (size_t i = 0; i < 4 * WP_COUNT(last); i++) {
        const char *const names[] = {"mm", "add", "mul", last[i / 4]};
        assert_true(fprintf(file, LAUNCHING_OPERATOR, i ? ',' : '[', names[i % 4], i + 1, i + 1,
                            i + 1, i + 1, i + 1) > 0);
    }
    assert_true(fputs("]", file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void write_thread_trace(void)
{
    static const char *const files[][2] = {
        {"1_kernel_trace.csv", SAMPLED_KERNEL},
        {"1_pc_sampling_stochastic.csv", SAMPLES},
        {"stats.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall\n2,16,; k,0,0,0\n"
                      "2,16,\"ds_read_b32 v1, v2\",2,9,0\n2,24,s_waitcnt lgkmcnt(0),2,9,9\n"
                      "2,28,s_cbranch_scc1 65532,2,8,0\n2,32,s_endpgm,1,4,0\n"},
        {"ui_output_1/code.json",
         "{\"code\":[[\"; k\",0,0,\"\",2,16,0,0,0,0],"
         "[\"ds_read_b32 v1, v2\",0,1,\"/k.hip:1\",2,16,2,8,0,4],"
         "[\"s_waitcnt lgkmcnt(0)\",0,2,\"\",2,24,2,90,90,0],"
         "[\"s_cbranch_scc1 65532\",0,3,\"\",2,28,2,8,0,0],[\"s_endpgm\",0,4,\"\",2,32,1,4,0,0]]}"},
        {"ui_output_1/se0_sm0_sl0_wv0.json",
         "{\"wave\":{\"instructions\":[[9,5,0,4,1],[13,9,45,45,2]],\"timeline\":[[3,45]]}}"},
        {"ui_output_1/snapshots.json", "{\"/\":{\"k.hip\":\"source_0_k.hip\"}}"},
        {"ui_output_1/source_0_k.hip", "x = a[i];\n"}};
    assert_int_equal(mkdir("sampled-and-traced", 0700), 0);
    assert_int_equal(mkdir("sampled-and-traced/ui_output_1", 0700), 0);
    for (size_t i = 0; i < WP_COUNT(files); i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "sampled-and-traced/%s", files[i][0]);
        write_file(path, wp_span_of(files[i][1]));
    }
}

void write_inputs(void)
{
    static const char *const directories[] = {
        "wide", "long", "arithmetic", "sampled", "sampled-workload", "replayed"};
    for (size_t i = 0; i < WP_COUNT(directories); i++)
        assert_int_equal(mkdir(directories[i], 0700), 0);
    write_file("metrics.txt", wp_span_of(METRICS));
    write_file("wide/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("wide/pmc_perf.csv", wp_span_of(WIDE));
    write_file("wide/SQ_INST_LEVEL_LDS.csv", wp_span_of(LEVEL));
    write_file("wide/roofline.csv", wp_span_of("device,HBMBw\n0,4000\n"));
    write_file("long/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("long/results_pmc_perf_0.csv", wp_span_of(LONG));
    write_file("long/results_pmc_perf_1.csv", wp_span_of(SECOND_LONG));
    write_file("long/profiling_config.yaml", wp_span_of("join_type: kernel\n"));
    write_file("arithmetic/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("arithmetic/pmc_perf.csv", wp_span_of(ARITHMETIC));
    write_file("add.hip", wp_span_of("a[i] += b[i];\n"));
    write_file("sampled/1_kernel_trace.csv", wp_span_of(SAMPLED_KERNEL));
    write_file("sampled/1_pc_sampling_stochastic.csv", wp_span_of(SAMPLES));
    write_file("sampled-workload/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("sampled-workload/pmc_perf.csv", wp_span_of(ARITHMETIC));
    write_file("sampled-workload/ps_file_results.json", wp_span_of(SAMPLE_RECORDS));
    write_file("replayed/trace.json", wp_span_of(REPLAY));
    write_file("replayed/capture.json", wp_span_of(CAPTURE));
    write_small_traces();
    write_small_messages();
    write_thread_trace();
    write_chains();
}
