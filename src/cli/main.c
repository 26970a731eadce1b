/* Parses the command line, runs the command, and turns how that went into the exit status. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "base/io/memory_watch.h"
#include "base/io/writing.h"
#include "base/text/spelling.h"
#include "cli/command_table.h"
#include "cli/commands/browsing.h"
#include "cli/compat.h"
#include "cli/console.h"
#include "cli/help/completion.h"
#include "cli/help/help.h"
#include "cli/help/manual.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "cli/scheduler.h"
#include "cli/terminal.h"
#include "cli/write_guard.h"
#include "session/out_of_memory.h"

/* Commands of other profilers. */
static const struct {
    const char *name, *advice;
} FOREIGN_COMMANDS[] = {
    {"database", "`waveprof export PATH --to sqlite -o FILE` makes one, and `--to csv` tables to "
                 "load into any other"},
};

static wp_status print_version(struct wp_error *err)
{
    char line[] = "waveprof " WAVEPROF_VERSION "\n";
    return print_text(&(struct wp_buffer){.data = line, .size = sizeof line - 1}, err);
}

/*
 * Fails if a first word that is no path looks like a misspelt command, or like one of another tool.
 */
static wp_status check_not_command(const char *word, struct wp_error *err)
{
    if (word[0] == '-' || strpbrk(word, "/.") || wp_path_exists(word))
        return WP_OK;
    for (size_t i = 0; i < WP_COUNT(FOREIGN_COMMANDS); i++)
        if (strcmp(word, FOREIGN_COMMANDS[i].name) == 0)
            return wp_fail(err, WP_ERR_USAGE, "there is no command \"%s\": %s", word,
                           FOREIGN_COMMANDS[i].advice);
    struct wp_suggestions close = {.typed = wp_span_of(word)};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        wp_suggestions_offer(&close, wp_span_of(COMMANDS[i].name));
    wp_error_set(err, "\"%.200s\" is neither a command nor a path that exists", word);
    wp_suggestions_tell(&close, "; --help lists the commands", err);
    return WP_ERR_USAGE;
}

/* Says what the kernel would not, and ends. The other threads are at work, so it frees nothing. */
static void end_for_lack_of_memory(void *facts, uint64_t limit_bytes)
{
    struct wp_error err;
    abandon_guarded();
    terminal_abandon();
    wp_error_set(&err, "out of memory, of which this process may have %.0f MiB",
                 (double)limit_bytes / (1 << 20));
    wp_explain_lack_of_memory(facts, &err);
    wp_error_prefix(&err, "%swaveprof: ", isatty(STDERR_FILENO) ? "\n" : "");
    wp_error_append(&err, "\n");
    (void)wp_write_all(STDERR_FILENO, wp_span_of(err.message));
    _exit(EXIT_FAILURE);
}

/* Runs a command that reads a profile, and says what to do if memory runs out. */
static wp_status run_watched(const struct command *command, struct options *options,
                             struct cli *cli, struct wp_error *err)
{
    /* The watch outlives the options. */
    static struct wp_narrowing_facts facts;
    static struct wp_memory_watch watch = {end_for_lack_of_memory, &facts};
    for (size_t i = 0; i < options->input_count; i++)
        options->inputs[i].facts = &facts;
    facts.path = options->inputs->paths.items[0];
    wp_watch_memory(&watch);
    wp_status status = command->run(cli, err);
    if (status == WP_OK && !cli->is_silent)
        status = emit(cli, err);
    if (status == WP_ERR_MEMORY)
        wp_explain_lack_of_memory(&facts, err);
    facts.path = NULL;
    return status;
}

/* Finishes the options for the command that does the work. From then on they are constant. */
static wp_status run_command(const struct command *typed, struct options *options, struct cli *cli,
                             struct wp_error *err)
{
    struct route route;
    WP_TRY(pick_route(typed->bit, options, &route, err));
    const struct command *command = command_with_bit(route.command);
    if (command->settle)
        WP_TRY(command->settle(options, err));

    WP_TRY(cli_start(cli, options, route.is_binary_analyzed ? command->name : typed->name, err));
    WP_TRY(check_implied_output(options, err));
    if (options->wants_view)
        WP_TRY(check_browsing(options, err));
    note_route(typed->bit, options, route, &cli->doc);
    if (options->inputs->paths.count > 0 && command->bit != FOR_PROFILE)
        return run_watched(command, options, cli, err);
    WP_TRY(command->run(cli, err));
    return cli->is_silent ? WP_OK : emit(cli, err);
}

static wp_status run(int argc, char **argv, struct options *options, struct cli *cli,
                     struct wp_error *err)
{
    int count = argc - 1;
    char **arguments = argv + 1;
    if (count == 0) {
        WP_TRY(print_help(NULL, err));
        return wp_fail(err, WP_ERR_USAGE, "give the path of a profile, or a command");
    }
    if (strcmp(arguments[0], "help") == 0)
        return print_help(count > 1 ? find_command(arguments[1]) : NULL, err);
    if (strcmp(arguments[0], "__complete") == 0)
        return print_completions((size_t)count - 1, arguments + 1, err);
    if (strcmp(arguments[0], "__manual") == 0 && count == 2)
        return write_manual(arguments[1], err);

    const struct command *named = find_command(arguments[0]);
    const struct command *typed = named ? named : COMMANDS;
    int skipped = named ? 1 : 0;
    if (!named)
        WP_TRY(check_not_command(arguments[0], err));
    WP_TRY(
        parse_options(count - skipped, arguments + skipped, typed->bit, typed->name, options, err));
    if (options->wants_help)
        return print_help(named, err);
    if (options->wants_version)
        return print_version(err);
    return options->scheduler ? hand_to_python(argv, err) : run_command(typed, options, cli, err);
}

int main(int argc, char **argv)
{
    struct options options = default_options();
    struct cli cli = {0};
    struct wp_error err;
#ifdef M_TOP_PAD
    /* Else the heap is given back after each small rank, and the next takes its pages anew. */
    (void)mallopt(M_TOP_PAD, 4 << 20);
#endif
    wp_status status = run(argc, argv, &options, &cli, &err);
    if (status != WP_OK)
        print_error(err.message);
    int exit_status = cli.exit_status;
    cli_free(&cli);
    wp_arena_free(&options.arena);
    if (status == WP_OK || exit_status != 0)
        return exit_status;
    return status == WP_ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
