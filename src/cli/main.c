/* Finds the command, runs it, and turns how it went into the exit status. */
#include <stdlib.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/output.h"

enum {
    EXIT_USAGE = 2
};

struct command {
    const char *name, *arguments;
    unsigned bit;
    wp_status (*run)(struct context *context, struct wp_error *err);
    const char *summary;
};

/* The first is what a bare path means. */
static const struct command COMMANDS[] = {
    {"analyze", "PATH", FOR_ANALYZE, run_analyze,
     "one screen: where the time goes, why, and what a fix could gain"},
    {"profile", "-- APP", FOR_PROFILE, run_profile,
     "why a program is slow, after running it under AMD's collector or our own OpenCL tracer"},
    {"kernels", "PATH", FOR_KERNELS, run_kernels, "time and launch resources of each kernel"},
    {"metrics", "PATH", FOR_METRICS, run_metrics, "the metric tables"},
    {"hotspots", "PATH", FOR_HOTSPOTS, run_hotspots,
     "the hottest source lines and instructions of each kernel, from PC samples"},
    {"view", "PATH", FOR_VIEW, run_view,
     "findings, kernels and their metrics in a terminal UI, to browse, sort and search"},
    {"diff", "BASE NEW", FOR_DIFF, run_diff,
     "what changed between two profiles or two binaries, and whether that is more than noise"},
    {"roofline", "PATH", FOR_ROOFLINE, run_roofline,
     "the kernels under the GPU's roofs of bandwidth and arithmetic, in the terminal or as SVG"},
    {"report", "PATH", FOR_REPORT, run_report,
     "findings, kernels, tables, roofline and timeline as one HTML file that opens offline"},
    {"export", "PATH", FOR_EXPORT, run_export,
     "a profile in another tool's format: perfetto, chrome, csv, sqlite, hatchet, or a plugin's"},
    {"query", "PATH SQL", FOR_QUERY, run_query,
     "the answer to a SELECT over the kernels, dispatches, counters, metrics, calls and copies"},
    {"roofs", "", FOR_ROOFS, run_roofs,
     "a device's bandwidths and arithmetic peaks, measured with OpenCL and kept in a roofline.csv"},
    {"inspect", "BINARY", FOR_INSPECT, run_inspect,
     "the registers, LDS, spills and occupancy of a program's or a library's kernels, with no GPU"},
    {"occupancy", "GPU", FOR_OCCUPANCY, run_occupancy,
     "how many waves fit with given registers and LDS, and what would fit more"},
    {"devices", "", FOR_DEVICES, run_devices, "this machine's GPUs, their partitions and peaks"},
    {"doctor", "[PROGRAM]", FOR_DOCTOR, run_doctor,
     "whether collecting will work here, and how to mend what will not"},
    {"explain", "TERM [PATH]", FOR_EXPLAIN, run_explain,
     "what a metric, counter, column, rule or word means; with a profile, its values too"},
    {"list", "WHAT [ARCH]", FOR_LIST, run_list,
     "the metrics, tables, counters, terms, rules, gpus or plugins that waveprof knows"},
};

/* Commands of other profilers. */
static const struct {
    const char *name, *advice;
} FOREIGN_COMMANDS[] = {
    {"database", "`waveprof export PATH --to sqlite -o FILE` makes one, and `--to csv` tables to "
                 "load into any other"},
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < WP_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    return NULL;
}

/* With no command, the overview. */
static wp_status print_help(const struct command *command, struct wp_error *err)
{
    size_t width = terminal_width(STDOUT_FILENO);
    struct wp_buffer text = {0};
    if (command) {
        wp_buffer_printf(&text,
                         command->bit == FOR_PROFILE
                             ? "Usage: waveprof %s [OPTIONS]%s%s [ARGUMENTS]\n"
                             : "Usage: waveprof %s%s%s [OPTIONS]\n",
                         command->name, command->arguments[0] ? " " : "", command->arguments);
        wp_add_wrapped(&text, "Shows ", command->summary, width);
        wp_buffer_puts(&text, "\nOptions; of several words, the first is the default:\n");
        describe_options(command->bit, width, &text);
    } else {
        wp_buffer_puts(&text,
                       "Usage: waveprof PATH\n       waveprof COMMAND [ARGUMENTS] [OPTIONS]\n\n");
        wp_add_wrapped(&text, "",
                       "Profiles programs on AMD GPUs, and analyses their profiles. PATH is a file "
                       "or a directory that "
                       "rocprofv3, rocprofv2, rocprof, rocprof-compute, Omniperf, rocmProfileData, "
                       "PyTorch or Nsight wrote.",
                       width);
        wp_buffer_puts(&text, "\nCommands:\n");
        for (size_t i = 0; i < WP_COUNT(COMMANDS); i++) {
            struct wp_buffer lead = {0};
            wp_buffer_printf(&lead, "  %-10s%-13s", COMMANDS[i].name, COMMANDS[i].arguments);
            wp_add_wrapped(&text, wp_buffer_text(&lead), COMMANDS[i].summary, width);
            text.failed |= lead.failed;
            wp_buffer_free(&lead);
        }
        wp_buffer_puts(&text, "\n`waveprof COMMAND --help` lists a command's options.\n");
    }
    wp_status status = print_text(&text, err);
    wp_buffer_free(&text);
    return status;
}

static wp_status print_version(struct wp_error *err)
{
    char line[] = "waveprof " WAVEPROF_VERSION "\n";
    return print_text(&(struct wp_buffer){line, sizeof line - 1, sizeof line, false}, err);
}

/* A first word that is neither a command nor a path may be a slip for a command. */
static wp_status check_not_command(const char *word, struct wp_error *err)
{
    if (word[0] == '-' || strpbrk(word, "/.") || wp_path_exists(word))
        return WP_OK;
    for (size_t i = 0; i < WP_COUNT(FOREIGN_COMMANDS); i++)
        if (strcmp(word, FOREIGN_COMMANDS[i].name) == 0)
            return wp_fail(err, WP_ERR_USAGE, "there is no command \"%s\": %s", word,
                           FOREIGN_COMMANDS[i].advice);
    struct wp_suggestions close = {.typed = wp_span_of(word)};
    for (size_t i = 0; i < WP_COUNT(COMMANDS); i++)
        wp_suggestions_offer(&close, wp_span_of(COMMANDS[i].name));
    wp_error_set(err, "\"%.200s\" is neither a command nor a path that exists", word);
    wp_suggestions_tell(&close, "; --help lists the commands", err);
    return WP_ERR_USAGE;
}

static wp_status run(int count, char **arguments, struct context *context, struct wp_error *err)
{
    if (count == 0) {
        WP_TRY(print_help(NULL, err));
        return wp_fail(err, WP_ERR_USAGE, "give the path of a profile, or a command");
    }
    if (strcmp(arguments[0], "help") == 0)
        return print_help(count > 1 ? find_command(arguments[1]) : NULL, err);
    const struct command *named = find_command(arguments[0]);
    const struct command *command = named ? named : COMMANDS;
    int skipped = named ? 1 : 0;
    if (!named)
        WP_TRY(check_not_command(arguments[0], err));
    WP_TRY(parse_options(count - skipped, arguments + skipped, command->bit, command->name,
                         &context->options, err));
    if (context->options.wants_help)
        return print_help(named, err);
    if (context->options.wants_version)
        return print_version(err);

    context->doc.command = command->name;
    WP_TRY(context_start(context, err));
    if (command->bit != FOR_ROOFLINE)
        note_roofline_options(context);
    WP_TRY(command->run(context, err));
    return context->is_silent ? WP_OK : emit(context, err);
}

int main(int argc, char **argv)
{
    struct context context = {0};
    struct wp_error err;
    wp_status status = run(argc - 1, argv + 1, &context, &err);
    if (status != WP_OK)
        print_error(err.message);
    int exit_status = context.exit_status;
    context_free(&context);
    return status == WP_OK || exit_status != 0 ? exit_status
           : status == WP_ERR_USAGE            ? EXIT_USAGE
                                               : EXIT_FAILURE;
}
