/* Opening a job through digests, and making those. */
#include <stdlib.h>
#include <unistd.h>
#include <waveprof/job.h>

#include "library/reading.h"

struct waveprof_tasks {
    struct wp_job_tasks *all;
};

struct callers_runner {
    struct waveprof *wp;
    waveprof_task_runner *run;
    void *user_data;
};

static wp_status run_callers(void *user_data, struct wp_job_tasks *all, struct wp_error *err)
{
    const struct callers_runner *runner = user_data;
    locale_t callers_locale = runner->wp->callers_locale;
    (void)err;
    (void)uselocale(callers_locale);
    runner->run(runner->user_data, &(struct waveprof_tasks){all});
    (void)uselocale(runner->wp->plain_locale);
    runner->wp->callers_locale = callers_locale;
    return WP_OK;
}

static bool has_relative_path(const char *const *paths, size_t count)
{
    for (size_t i = 0; paths && i < count; i++)
        if (paths[i] && paths[i][0] != '/')
            return true;
    return false;
}

enum waveprof_status waveprof_open_job(struct waveprof *wp, const char *const *paths, size_t count,
                                       waveprof_task_runner *runner, void *user_data)
{
    struct callers_runner callers = {wp, runner, user_data};
    char *directory = runner ? getcwd(NULL, 0) : NULL;
    struct wp_task_runner own = {run_callers, &callers, .directory = directory};
    enum waveprof_status status;
    if (runner && !directory && has_relative_path(paths, count)) {
        wp_enter_library(wp);
        status = wp_leave_library(
            wp, wp_fail(&wp->error, WP_ERR_IO,
                        "the working directory is not known, so give the job's absolute path"));
    } else {
        status = wp_open_once(wp, paths, count,
                              (struct wp_opening){.is_job = true, .runner = runner ? &own : NULL});
    }
    free(directory);
    return status;
}

size_t waveprof_task_count(const struct waveprof_tasks *tasks)
{
    return tasks->all->count;
}

const void *waveprof_task(const struct waveprof_tasks *tasks, size_t task, size_t *size)
{
    struct wp_span order =
        task < tasks->all->count ? tasks->all->items[task].order : (struct wp_span){0};
    *size = order.size;
    return order.data;
}

const char *waveprof_task_name(const struct waveprof_tasks *tasks, size_t task)
{
    return task < tasks->all->count ? tasks->all->items[task].path : NULL;
}

/* A later word on a task replaces an earlier one. */
static void end_task(struct waveprof_tasks *tasks, size_t index, struct wp_span digest,
                     const char *why)
{
    if (index >= tasks->all->count)
        return;
    struct wp_job_task *task = &tasks->all->items[index];
    wp_buffer_free(&task->digest);
    wp_buffer_free(&task->failure);
    if (why)
        wp_buffer_puts(&task->failure, why);
    else
        wp_buffer_add(&task->digest, digest);
}

void waveprof_task_done(struct waveprof_tasks *tasks, size_t task, const void *digest, size_t size)
{
    end_task(tasks, task, (struct wp_span){digest ? digest : "", digest ? size : 0}, NULL);
}

void waveprof_task_failed(struct waveprof_tasks *tasks, size_t task, const char *why)
{
    end_task(tasks, task, (struct wp_span){0}, why && why[0] ? why : "its task failed");
}

enum waveprof_status waveprof_digest(struct waveprof *wp, const void *task, size_t size,
                                     const void **digest, size_t *digest_size)
{
    wp_enter_library(wp);
    wp_buffer_free(&wp->digest);
    wp_status status = task ? wp_make_digest(&wp->digester, (struct wp_span){task, size},
                                             wp->settings.cpu, NULL, &wp->digest, &wp->error)
                            : wp_fail(&wp->error, WP_ERR_USAGE, "no task is given");
    *digest = status == WP_OK ? wp->digest.data : NULL;
    *digest_size = status == WP_OK ? wp->digest.size : 0;
    return wp_leave_library(wp, status);
}
