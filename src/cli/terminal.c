#include "cli/terminal.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "base/io/writing.h"
#include "cli/console.h"

/* This header comes last, since it makes macros of such words as "lines". */
#include <term.h>

#define INSTEAD "`waveprof analyze` prints the findings as text"

enum {
    ACCENT_PAIR = 1,
    ESCAPE_DELAY_MS = 50,
    /* No signal tells of a change of size that came just before the wait, or after Ctrl-Z. */
    WAKE_MS = 250,
    CONTROL_L = 0x0c,
    SIGNAL_STACK_BYTES = 1 << 16
};

/* ncurses itself sees to Ctrl-Z, and ends its wait on SIGWINCH. */
static const int FATAL_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGSEGV, SIGBUS,
                                    SIGFPE,  SIGILL,  SIGABRT, SIGTRAP, SIGSYS,  SIGPIPE,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

static struct {
    SCREEN *screen;
    FILE *keyboard;
    bool has_colour;
    /* A signal handler cannot call ncurses, so all that it needs is made ready. */
    bool is_guarded;
    struct termios modes;
    struct wp_buffer farewell;
    struct sigaction earlier[WP_COUNT(FATAL_SIGNALS)];
} terminal;

/* Returns the terminal's code for a capability of terminfo, or NULL if it lacks that. */
static const char *capability(const char *name)
{
    const char *code = tigetstr(name);
    return (intptr_t)code == -1 ? NULL : code;
}

/* Opens the stream to read keys from. That is /dev/tty where standard input is the profile. */
static wp_status open_keyboard(FILE **keyboard, struct wp_error *err)
{
    *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return *keyboard ? WP_OK
                     : wp_fail(err, WP_ERR_USAGE,
                               "view has no terminal to read keys from (/dev/tty: %s); " INSTEAD,
                               strerror(errno));
}

static void close_keyboard(FILE *keyboard)
{
    if (keyboard && keyboard != stdin)
        (void)fclose(keyboard); /* it was only read */
}

wp_status terminal_check(struct wp_error *err)
{
    const char *name = getenv("TERM");
    int problem;
    if (!isatty(STDOUT_FILENO))
        return wp_fail(err, WP_ERR_USAGE,
                       "view needs a terminal, and standard output is not one; " INSTEAD);
    if (!name || !name[0] || setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return wp_fail(err, WP_ERR_USAGE,
                       "this machine does not know the terminal TERM=%.60s; try TERM=xterm, "
                       "or " INSTEAD,
                       name ? name : "");
    bool moves_cursor = capability("cup") != NULL;
    (void)del_curterm(cur_term);
    if (!moves_cursor)
        return wp_fail(err, WP_ERR_USAGE,
                       "view needs a terminal that can move its cursor, and TERM=%.60s "
                       "cannot; " INSTEAD,
                       name);
    FILE *keyboard;
    WP_TRY(open_keyboard(&keyboard, err));
    close_keyboard(keyboard);
    return WP_OK;
}

void terminal_abandon(void)
{
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    /* After Ctrl-Z the terminal is already restored, and belongs to the shell. */
    if (terminal.is_guarded && (foreground < 0 || foreground == getpgrp())) {
        (void)tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
        (void)wp_write_all(STDOUT_FILENO, wp_buffer_span(&terminal.farewell));
    }
}

/* Handles a fatal signal: restores the terminal, and raises the signal for its earlier handler. */
static void restore_and_pass_on(int number)
{
    int saved_errno = errno;
    terminal_abandon();
    for (size_t i = 0; i < WP_COUNT(FATAL_SIGNALS); i++)
        if (FATAL_SIGNALS[i] == number)
            (void)sigaction(number, &terminal.earlier[i], NULL);
    (void)raise(number);
    errno = saved_errno;
}

static int add_to_farewell(int c)
{
    wp_buffer_putc(&terminal.farewell, (char)c);
    return c;
}

/* Saves the terminal's modes and the codes that restore its screen, for the signal handler. */
static wp_status prepare_farewell(struct wp_error *err)
{
    int problem;
    if (tcgetattr(STDOUT_FILENO, &terminal.modes) != 0 ||
        setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return wp_fail(err, WP_ERR_IO, "cannot set up the terminal; " INSTEAD);
    const char *undoings[] = {"sgr0", "rmkx", "cnorm", capability("rmcup") ? "rmcup" : "clear"};
    for (size_t i = 0; i < WP_COUNT(undoings); i++)
        if (capability(undoings[i]))
            (void)tputs(capability(undoings[i]), 1, add_to_farewell);
    (void)del_curterm(cur_term);
    return terminal.farewell.failed ? wp_fail_memory(err) : WP_OK;
}

/*
 * Installs the handler for the fatal signals that are not ignored. Returns false with errno set if
 * it cannot.
 */
static bool guard(void)
{
    /* The handler needs a stack of its own where the crash is a stack overflow. */
    static char own_stack[SIGNAL_STACK_BYTES];
    struct sigaction action = {.sa_handler = restore_and_pass_on, .sa_flags = SA_ONSTACK};
    stack_t stack;
    if (sigfillset(&action.sa_mask) != 0 || sigaltstack(NULL, &stack) != 0 ||
        (stack.ss_flags & SS_DISABLE &&
         sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL) != 0))
        return false;
    for (size_t i = 0; i < WP_COUNT(FATAL_SIGNALS); i++)
        if (sigaction(FATAL_SIGNALS[i], NULL, &terminal.earlier[i]) != 0)
            return false;
    terminal.is_guarded = true;
    for (size_t i = 0; i < WP_COUNT(FATAL_SIGNALS); i++)
        if (terminal.earlier[i].sa_handler != SIG_IGN &&
            sigaction(FATAL_SIGNALS[i], &action, NULL) != 0)
            return false;
    return true;
}

wp_status terminal_open(struct wp_error *err)
{
    /* Only the locale's encoding is taken, so numbers keep their point. A failure leaves ASCII. */
    (void)setlocale(LC_CTYPE, "");
    use_env(FALSE); /* see follow_size */
    WP_TRY(open_keyboard(&terminal.keyboard, err));
    WP_TRY(prepare_farewell(err));
    if (!guard())
        return wp_fail(err, WP_ERR_IO, "cannot handle signals: %s", strerror(errno));
    terminal.screen = newterm(NULL, stdout, terminal.keyboard);
    if (!terminal.screen || cbreak() == ERR || noecho() == ERR || keypad(stdscr, TRUE) == ERR)
        return wp_fail(err, WP_ERR_IO, "cannot set up the terminal; " INSTEAD);
    (void)curs_set(0); /* not every terminal can hide its cursor */
    (void)set_escdelay(ESCAPE_DELAY_MS);
    wtimeout(stdscr, WAKE_MS);
    terminal.has_colour = terminal_has_colour(STDOUT_FILENO) && has_colors() &&
                          start_color() == OK && use_default_colors() == OK &&
                          init_pair(ACCENT_PAIR, COLOR_CYAN, -1) == OK;
    return WP_OK;
}

void terminal_close(void)
{
    if (terminal.screen) {
        (void)endwin(); /* fails only if the terminal is gone */
        delscreen(terminal.screen);
    }
    for (size_t i = 0; terminal.is_guarded && i < WP_COUNT(FATAL_SIGNALS); i++)
        (void)sigaction(FATAL_SIGNALS[i], &terminal.earlier[i], NULL);
    close_keyboard(terminal.keyboard);
    wp_buffer_free(&terminal.farewell);
    memset(&terminal, 0, sizeof terminal);
}

/*
 * Tells ncurses the terminal's size, and returns whether that changed. Left to itself, ncurses
 * would let an exported COLUMNS freeze the size.
 */
static bool follow_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0 ||
        !is_term_resized(size.ws_row, size.ws_col))
        return false;
    (void)clearok(curscr, TRUE);
    return resize_term(size.ws_row, size.ws_col) == OK;
}

void terminal_size(size_t *width, size_t *height)
{
    (void)follow_size();
    *width = (size_t)WP_MAX(COLS, 0);
    *height = (size_t)WP_MAX(LINES, 0);
}

static attr_t attributes_of(unsigned look)
{
    attr_t attributes = 0;
    if (look & WP_LOOK_BOLD)
        attributes |= A_BOLD;
    if (look & WP_LOOK_FAINT)
        attributes |= A_DIM;
    if (look & WP_LOOK_REVERSE)
        attributes |= A_REVERSE;
    if (look & WP_LOOK_UNDERLINE)
        attributes |= A_UNDERLINE;
    return attributes;
}

/*
 * Draws a glyph. Where the locale gives it another width, ASCII stands in for it, so that the rest
 * of the line does not shift.
 */
static void show_glyph(int y, int x, const struct wp_glyph *glyph, int width)
{
    wchar_t text[] = {(wchar_t)glyph->character, (wchar_t)glyph->combining, 0};
    int count = 1;
    if (wcwidth(text[0]) != width) {
        text[0] = (wchar_t)wp_ascii_for(glyph->character);
        count = width;
    }
    if (wcwidth(text[1]) != 0)
        text[1] = 0;
    short pair = terminal.has_colour && glyph->look & WP_LOOK_ACCENT ? ACCENT_PAIR : 0;
    cchar_t cell;
    if (setcchar(&cell, text, attributes_of(glyph->look), pair, NULL) == ERR)
        return;
    /* The last cell is drawn, and reported as an error: the cursor cannot move on from it. */
    for (int i = 0; i < count; i++)
        (void)mvwadd_wch(stdscr, y, x + i, &cell);
}

/* Draws the frame. Errors are ignored: the next wait for a key notices a terminal that is gone. */
void terminal_show(const struct wp_frame *frame)
{
    (void)werase(stdscr);
    for (size_t y = 0; y < frame->height; y++) {
        const struct wp_glyph *line = &frame->glyphs.items[y * frame->width];
        for (size_t x = 0; x < frame->width; x++)
            if (line[x].character != 0)
                show_glyph((int)y, (int)x, &line[x],
                           x + 1 < frame->width && line[x + 1].character == 0 ? 2 : 1);
    }
    (void)wrefresh(stdscr);
}

void terminal_show_message(const char *ascii)
{
    (void)mvwaddnstr(stdscr, LINES - 1, 0, ascii, COLS - 1);
    (void)wclrtoeol(stdscr);
    (void)wrefresh(stdscr);
}

static uint32_t key_of(int kind, wint_t code)
{
    static const struct {
        wint_t code;
        uint32_t key;
    } named[] = {
        {KEY_UP, WP_KEY_UP},         {KEY_DOWN, WP_KEY_DOWN},
        {KEY_LEFT, WP_KEY_LEFT},     {KEY_RIGHT, WP_KEY_RIGHT},
        {KEY_PPAGE, WP_KEY_PAGE_UP}, {KEY_NPAGE, WP_KEY_PAGE_DOWN},
        {KEY_HOME, WP_KEY_HOME},     {KEY_END, WP_KEY_END},
        {KEY_BTAB, WP_KEY_BACK_TAB}, {KEY_BACKSPACE, WP_KEY_BACKSPACE},
        {KEY_ENTER, WP_KEY_ENTER},   {KEY_F(1), '?'},
    };
    if (kind != KEY_CODE_YES)
        return code == '\r' ? WP_KEY_ENTER : code == '\b' ? WP_KEY_BACKSPACE : code;
    for (size_t i = 0; i < WP_COUNT(named); i++)
        if (named[i].code == code)
            return named[i].key;
    return 0;
}

wp_status terminal_wait_for_key(uint32_t *key, struct wp_error *err)
{
    for (;;) {
        wint_t code;
        struct termios modes;
        int kind = wget_wch(stdscr, &code);
        if (kind != ERR) {
            *key = key_of(kind, code);
            if (*key == CONTROL_L)
                (void)clearok(curscr, TRUE);
            return WP_OK;
        }
        *key = 0;
        if (follow_size())
            return WP_OK;
        /* Where SIGHUP is ignored, nothing else would end the wait. */
        if (tcgetattr(fileno(terminal.keyboard), &modes) != 0)
            return wp_fail(err, WP_ERR_IO, "the terminal is gone: %s", strerror(errno));
    }
}
