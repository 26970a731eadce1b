/*
 * The wheel's `waveprof` command. The program lies in the Python package, with its libraries and
 * tracers, and this finds it there without the time that starting Python takes.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where installers put packages, seen from their commands. The last is for pip's --target. */
static const char *const SITES[] = {"../lib/python*/*-packages", "../lib64/python*/*-packages",
                                    ".."};

/* Returns only if the file in that directory cannot be run, with errno set. */
static void run(const char *directory, const char *file, char **arguments)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", directory, file) < (int)sizeof path)
        execv(path, arguments);
    else
        errno = ENAMETOOLONG;
}

/* Several Pythons can share a prefix such as ~/.local, so only this very version will do. */
static void run_from_site(const char *commands, const char *site, char **arguments)
{
    char pattern[2 * PATH_MAX + 128];
    size_t size = 0;
    for (const char *letter = commands; *letter; letter++) {
        if (strchr("*?[\\", *letter))
            pattern[size++] = '\\';
        pattern[size++] = *letter;
    }
    (void)snprintf(pattern + size, sizeof pattern - size, "/%s/waveprof-%s.dist-info", site,
                   WAVEPROF_VERSION);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        *strrchr(found.gl_pathv[i], '/') = '\0';
        run(found.gl_pathv[i], "waveprof/bin/waveprof", arguments);
    }
    globfree(&found);
}

int main(int argc, char **argv)
{
    char own[PATH_MAX], commands[PATH_MAX];
    if (argc < 1 || !realpath("/proc/self/exe", own)) {
        (void)fputs("waveprof: cannot tell where it is installed; is /proc mounted?\n", stderr);
        return EXIT_FAILURE;
    }
    (void)snprintf(commands, sizeof commands, "%.*s", (int)(strrchr(own, '/') - own), own);
    argv[0] = own; /* The program looks for python-waveprof beside this. */
    for (size_t i = 0; i < sizeof SITES / sizeof *SITES; i++)
        run_from_site(commands, SITES[i], argv);

    /* In any other layout, Python still knows where its packages are. */
    run(commands, "python-waveprof", argv);
    (void)fprintf(
        stderr,
        "waveprof: the Python package of version %s was not found, and %s/python-waveprof "
        "cannot be run: %s; install the wheel again\n",
        WAVEPROF_VERSION, commands, strerror(errno));
    return EXIT_FAILURE;
}
