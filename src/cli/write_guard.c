#include "cli/write_guard.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/io/writing.h"
#include "base/text/utf8.h"

static const struct {
    int number;
    const char *crash; /* NULL for a signal that comes from outside */
} SIGNALS[] = {
    {SIGSEGV, " crashed with SIGSEGV\n"},
    {SIGBUS, " crashed with SIGBUS\n"},
    {SIGFPE, " crashed with SIGFPE\n"},
    {SIGILL, " crashed with SIGILL\n"},
    {SIGABRT, " crashed with SIGABRT\n"},
    {SIGINT, NULL},
    {SIGTERM, NULL},
    {SIGHUP, NULL},
    {SIGQUIT, NULL},
    {SIGPIPE, NULL},
    {SIGALRM, NULL},
    {SIGUSR1, NULL},
    {SIGUSR2, NULL},
    {SIGXCPU, NULL},
    {SIGXFSZ, NULL},
};

/* Signal handlers take no arguments of ours, so their state is global. */
static const struct wp_destination *guarded;
static struct wp_buffer complaint; /* empty unless an exporter writes */
static struct sigaction earlier[WP_COUNT(SIGNALS)];
static bool has_exit_handler;

static void give_up(const char *cause)
{
    wp_destination_abandon(guarded);
    (void)wp_write_all(STDERR_FILENO, wp_buffer_span(&complaint));
    (void)wp_write_all(STDERR_FILENO, wp_span_of(cause));
    _exit(EXIT_FAILURE);
}

static void on_exit_of_plugin(void)
{
    if (complaint.size > 0)
        give_up(" ended the program before its output was whole\n");
}

static void on_signal(int number)
{
    for (size_t i = 0; i < WP_COUNT(SIGNALS); i++)
        if (SIGNALS[i].number == number && SIGNALS[i].crash)
            give_up(SIGNALS[i].crash);
    wp_destination_abandon(guarded);
    (void)raise(number);
}

void start_guard(const struct wp_destination *destination, const char *exporter)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    guarded = destination;
    if (exporter) {
        wp_buffer_puts(&complaint, "waveprof: the exporter ");
        wp_utf8_add_printable(&complaint, wp_span_of(exporter));
    }
    if (!has_exit_handler)
        has_exit_handler = atexit(on_exit_of_plugin) == 0;
    for (size_t i = 0; i < WP_COUNT(SIGNALS); i++)
        if (sigaction(SIGNALS[i].number, NULL, &earlier[i]) == 0 &&
            earlier[i].sa_handler != SIG_IGN && (exporter || !SIGNALS[i].crash))
            (void)sigaction(SIGNALS[i].number, &action, NULL);
}

void abandon_guarded(void)
{
    if (guarded)
        wp_destination_abandon(guarded);
}

void close_guarded(struct wp_destination *destination)
{
    wp_destination_abandon(destination);
    for (size_t i = 0; i < WP_COUNT(SIGNALS); i++)
        (void)sigaction(SIGNALS[i].number, &earlier[i], NULL);
    guarded = NULL;
    wp_destination_close(destination);
    wp_buffer_free(&complaint);
}
