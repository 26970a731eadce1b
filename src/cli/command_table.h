/* What commands there are, and the help, manual pages and completion that follow from the tables.
 */
#ifndef WP_CLI_COMMAND_TABLE_H
#define WP_CLI_COMMAND_TABLE_H

#include "cli/context.h"

struct command {
    const char *name, *arguments;
    unsigned bit;
    wp_status (*run)(struct context *context, struct wp_error *err);
    const char *summary; /* follows "Shows" or "Writes" */
};

/* The first is what a bare path means. */
extern const struct command COMMANDS[];
extern const size_t COMMAND_COUNT;

const struct command *find_command(const char *name); /* or NULL */

/* With no command, the overview. */
wp_status print_help(const struct command *command, struct wp_error *err);

/* Splits an example of data/commands.txt into its command line and what that does. */
void split_example(const char *example, struct wp_span *line, const char **purpose);
/* The stanza of a command there; NULL if it has none. */
const struct wp_stanza *stanza_of_command(const struct wp_stanza *first, const char *name);

/* For the build, as `waveprof __manual DIRECTORY`. */
wp_status write_manual(const char *directory, struct wp_error *err);

/*
 * For the shells, as `waveprof __complete WORD...`, whose last word is the one being typed. Prints
 * "files" if paths fit there too and else "words", and then a line for each candidate: the word, a
 * tab, and what it means.
 */
wp_status print_completions(size_t count, char **words, struct wp_error *err);

#endif
