#include "collect/doctor/attach.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/collectors/collector.h"
#include "collect/process/process.h"
#include "gpu/probe.h"

#define OPT_IN "ROCP_TOOL_ATTACH=1"
#define LOWER_SCOPE "`sudo sysctl kernel.yama.ptrace_scope=0`"

/* The values of kernel.yama.ptrace_scope. */
enum {
    SCOPE_DESCENDANTS = 1, /* and processes that allow it */
    SCOPE_NOBODY = 3,
};

static bool may_trace_any_process(struct wp_arena *arena)
{
    static const char key[] = "CapEff:";
    const char *at = strstr(wp_read_small_file(arena, "%s/proc/self/status", wp_sysroot()), key);
    return at && strtoull(at + strlen(key), NULL, 16) >> CAP_SYS_PTRACE & 1;
}

struct wp_check wp_check_means_to_attach(const struct wp_installation *installation,
                                         struct wp_arena *arena)
{
    const struct wp_collector *collector = installation->collector;
    if (!collector || !collector->can_attach || !collector->can_attach(installation))
        return wp_fault(WP_BROKEN,
                        wp_arena_format(arena, "the collector is %s%s%s", installation->name,
                                        installation->version[0] ? " " : "", installation->version),
                        "rocprofv3 of ROCm 7.1 or later",
                        "start the program under waveprof, with --delay and --duration");
    long scope = strtol(
        wp_read_small_file(arena, "%s/proc/sys/kernel/yama/ptrace_scope", wp_sysroot()), NULL, 10);
    const char *found = wp_arena_format(arena, "kernel.yama.ptrace_scope is %ld", scope);
    if (scope >= SCOPE_NOBODY)
        return wp_fault(WP_BROKEN, found, "the right to trace a process",
                        "set it to 0 in /etc/sysctl.d, and restart the machine");
    if (scope >= SCOPE_DESCENDANTS && !may_trace_any_process(arena))
        return wp_fault(scope == SCOPE_DESCENDANTS ? WP_DOUBTFUL : WP_BROKEN, found,
                        "the right to trace a process",
                        LOWER_SCOPE
                        ", or run waveprof as root; in Docker, with --cap-add SYS_PTRACE");
    return wp_healthy("--pid works on programs that were started with " OPT_IN);
}

struct wp_check wp_check_process(pid_t pid, struct wp_arena *arena, wp_pids *ready)
{
    struct wp_process process;
    struct stat facts;
    const char *path = wp_arena_format(arena, "/proc/%d", (int)pid);
    if (!wp_read_process(pid, &process) || stat(path, &facts) != 0)
        return wp_fault(WP_BROKEN, wp_arena_format(arena, "there is no process %d", (int)pid),
                        "a program that runs", "`pgrep -a NAME` tells its number");
    wp_find_attachable(pid, arena, ready);
    if (ready->count > 0) {
        struct wp_buffer text = {0};
        wp_buffer_puts(&text, ready->count == 1 ? "process" : "processes");
        for (size_t i = 0; i < ready->count; i++)
            wp_buffer_printf(&text, "%s %d", i > 0 ? "," : "", (int)ready->items[i]);
        return wp_healthy(wp_arena_take(arena, &text));
    }
    if (facts.st_uid != geteuid() && !may_trace_any_process(arena))
        return wp_fault(WP_BROKEN, wp_arena_format(arena, "process %d is another user's", (int)pid),
                        "the right to trace it", "run waveprof as that user");
    if (wp_process_file_has(pid, "environ", OPT_IN))
        return wp_fault(WP_BROKEN,
                        wp_arena_format(arena,
                                        "process %d has " OPT_IN ", but neither it nor a "
                                        "descendant has loaded the library for attaching",
                                        (int)pid),
                        "a program that has begun to use the GPU, through ROCm 7.1 or later",
                        "wait for that, as with --delay; a PyTorch wheel may bring an older ROCm");
    return wp_fault(WP_BROKEN,
                    wp_arena_format(arena, "process %d is not prepared for attaching", (int)pid),
                    OPT_IN " in its environment", "start it again with that variable");
}

struct wp_check wp_check_attach(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    if (!input->installation->collector || (input->installation->tracer_count > 0 && !input->pid))
        return WP_NO_CHECK;
    struct wp_check means = wp_check_means_to_attach(input->installation, arena);
    if (input->pid == 0)
        return means.health == WP_HEALTHY
                   ? means
                   : wp_healthy(wp_arena_format(arena, "not for --pid, which needs %s: %s",
                                                means.needed, means.found));
    if (means.health == WP_BROKEN)
        return means;
    wp_pids ready = {0};
    struct wp_check process = wp_check_process(input->pid, arena, &ready);
    if (process.health != WP_HEALTHY)
        return process;
    return means.health != WP_HEALTHY
               ? means
               : wp_healthy(wp_arena_format(arena, "--pid will attach to %s", process.found));
}
