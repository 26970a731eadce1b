/* What programs do to their process, and so to the tracer's file. */
#include "rig.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_success_of(pid_t child)
{
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* Needs a device without threads, since none survive a fork. */
void forks(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    launch(&rig, 2);
    expect_launches(&rig, 2);

    pid_t worker = fork();
    if (worker == 0) {
        launch(&rig, 5);
        expect_launches(&rig, 7);
        exit(0);
    }
    expect_success_of(worker);
    pid_t idler = fork();
    if (idler == 0)
        exit(0);
    expect_success_of(idler);
    pid_t unannounced = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* no fork handlers run */
    if (unannounced == 0)
        exit(0);
    expect_success_of(unannounced);

    launch(&rig, 100);
    expect_launches(&rig, 102);
}

void execs(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    launch(&rig, 2);
    OK(clFinish(rig.queue));
    EXPECT(execl("/proc/self/exe", "again", "launches", "3", (char *)NULL) == 0);
}

void closes_descriptors(char **words)
{
    struct rig rig = rig_open();
    struct stat status;

    launch(&rig, 1);
    OK(clFinish(rig.queue));
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        (void)close(descriptor);
    int own = open(words[0], O_RDWR | O_CREAT, 0666);
    launch(&rig, 2000);
    expect_launches(&rig, 2001);
    EXPECT(fstat(own, &status) == 0 && status.st_size == 0);
}

/* The limit comes after the first launch, for which the runtime writes files of its own. */
void limited(char **words)
{
    struct rig rig = rig_open();
    rlim_t bytes = strtoul(words[0], NULL, 10);

    launch(&rig, 1);
    OK(clFinish(rig.queue));
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) == 0);
    for (int i = 0; i < 200; i++) {
        launch(&rig, 10);
        OK(clFinish(rig.queue));
    }
    expect_launches(&rig, 2001);
}
