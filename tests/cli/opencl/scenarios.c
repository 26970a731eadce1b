/* Usage: opencl-scenarios NAME [WORD...] */
#include "rig.h"

#include <string.h>

static const struct {
    const char *name;
    scenario *run;
} scenarios[] = {
    {"kernels", kernels},
    {"transfers", transfers},
    {"images", images},
    {"shared_memory", shared_memory},
    {"builds", builds},
    {"threads", threads},
    {"devices", devices},
    {"launches", launches},
    {"churn", churn},
    {"ending", ending},
    {"stuck", stuck},
    {"failed", failed},
    {"overtaking", overtaking},
    {"late_work", late_work},
    {"appearances", appearances},
    {"reused_queues", reused_queues},
    {"forks", forks},
    {"execs", execs},
    {"closes_descriptors", closes_descriptors},
    {"limited", limited},
    {"replays", replays},
    {"slow_replay", slow_replay},
    {"recordings", recordings},
};

int main(int argc, char **argv)
{
    EXPECT(argc > 1);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(argv + 2);
            return 0;
        }
    }
    fail("no such scenario", __FILE__, __LINE__);
}
