/* Usage: measure OUTPUT COMMAND...
 * Runs COMMAND with its standard output in OUTPUT, and prints its wall time in nanoseconds and
 * its peak RSS in KiB.
 *
 * Linux starts a program's peak RSS at that of the process that launched it, so a child of the
 * Python interpreter can never seem smaller than the interpreter. A child of this program can. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: measure OUTPUT COMMAND...\n", stderr);
        return 2;
    }
    int output = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output < 0) {
        perror(argv[1]);
        return 1;
    }

    long long start_ns = now_ns();
    pid_t child = fork();
    if (child == 0) {
        if (dup2(output, STDOUT_FILENO) >= 0)
            execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("measure");
        return 1;
    }
    printf("%lld %ld\n", now_ns() - start_ns, usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
