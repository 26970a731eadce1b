/*
 * Opens a job of many ranks through digests, so that no machine holds more than a rank's events.
 * Each rank is a task, which a thread or another machine turns into a small digest. Tasks and
 * digests are bytes that only the same release understands, and are not for keeping.
 */
#ifndef WAVEPROF_JOB_H
#define WAVEPROF_JOB_H

#include <waveprof/waveprof.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* The tasks of one job. They last until the runner returns. */
struct waveprof_tasks;

/*
 * Ends each task as done or as failed. If it leaves one undone, opening fails. It may be called a
 * second time, with new tasks for some of the ranks.
 */
typedef void waveprof_task_runner(void *user_data, struct waveprof_tasks *tasks);

/*
 * Opens a job for its kernels, operators, steps, collectives and findings, which are those that
 * waveprof_open_paths gives. It has no dispatches or other events. Without a runner, this machine's
 * threads do the tasks. What is no job of plain traces, or has a filter other than "rank", is read
 * whole on this machine; with a runner, a note then says so. Collectives are matched among all
 * ranks, so with "rank" the first call for them has this machine make the digests of all.
 */
enum waveprof_status waveprof_open_job(struct waveprof *wp, const char *const *paths, size_t count,
                                       waveprof_task_runner *runner, void *user_data);

size_t waveprof_task_count(const struct waveprof_tasks *tasks);
/* Gives the bytes for waveprof_digest. They name files by absolute paths. */
const void *waveprof_task(const struct waveprof_tasks *tasks, size_t task, size_t *size);
/* Gives the path of the task's main file. */
const char *waveprof_task_name(const struct waveprof_tasks *tasks, size_t task);

/* These copy what they are given. The rank of a task that failed is left out, with a note. */
void waveprof_task_done(struct waveprof_tasks *tasks, size_t task, const void *digest, size_t size);
void waveprof_task_failed(struct waveprof_tasks *tasks, size_t task, const char *why);

/*
 * Does a task. Of the handle's options only "threads" counts. Use one handle for many tasks, since
 * it keeps its parsed data files. A rank that cannot be read gives a digest that says so. The
 * digest lasts until the next call of this function, or until waveprof_free.
 */
enum waveprof_status waveprof_digest(struct waveprof *wp, const void *task, size_t size,
                                     const void **digest, size_t *digest_size);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
