#include "base/sqlite/page_scan.h"

#include <stdlib.h>

#include "base/host_cpu.h"

enum {
    PART_SIZE = 1 << 20,
    WINDOW_SIZE = 1 << 16, /* the size of the largest page */
    DEEPEST_TREE = 16,
    MAX_THREADS = 4 /* visiting is a third of the work, and cannot be shared */
};

struct worker {
    uint8_t *window;
    struct wp_db_rows rows;
    bool is_in_doubt; /* of the page after these rows */
    char apart[WP_THREADS_APART];
};

struct job {
    struct wp_db_page_scan *scan;
    struct wp_db_paging paging;
    wp_db_page_numbers leaves, children;
    uint64_t to_pass; /* rows */
    bool has_stopped;
    struct worker workers[MAX_THREADS];
};

/* Reads pages that follow each other. The file's first is in no table's tree. */
static wp_status read_pages(const struct job *job, struct worker *worker, uint64_t first,
                            size_t count, struct wp_error *err)
{
    if (first < 2 || first > job->paging.page_count - WP_MIN(count - 1, job->paging.page_count))
        return WP_ERR_FORMAT;
    if (!worker->window)
        worker->window = calloc(1, WINDOW_SIZE + WP_DB_PAGE_PADDING);
    WP_TRY_ALLOC(worker->window, err);
    return wp_database_file_read(job->scan->file, (first - 1) * job->paging.page_size,
                                 worker->window, count * job->paging.page_size, err);
}

/* Goes down the tree a level at a time. All its leaves lie equally deep. */
static wp_status find_leaves(struct job *job, struct wp_error *err)
{
    struct worker *worker = job->workers;
    WP_TRY(read_pages(job, worker, job->scan->root, 1, err));
    WP_TRY_ALLOC(WP_PUSH(&job->leaves, (uint32_t)job->scan->root), err);
    for (int depth = 0; depth < DEEPEST_TREE; depth++) {
        job->children.count = 0;
        for (size_t i = 0; i < job->leaves.count; i++) {
            WP_TRY(read_pages(job, worker, job->leaves.items[i], 1, err));
            if (i == 0 && wp_db_is_leaf(worker->window))
                return WP_OK;
            WP_TRY(wp_db_add_children(&job->scan->layout, worker->window, &job->children));
            if (job->children.count > job->paging.page_count)
                return WP_ERR_FORMAT;
        }
        wp_db_page_numbers parents = job->leaves;
        job->leaves = job->children;
        job->children = parents;
    }
    return WP_ERR_FORMAT;
}

static wp_status read_leaves(const struct job *job, struct worker *worker, size_t first, size_t end,
                             struct wp_error *err)
{
    const uint32_t *leaves = job->leaves.items;
    size_t page_size = job->paging.page_size;
    for (size_t count; first < end; first += count) {
        count = 1;
        while (first + count < end && (count + 1) * page_size <= WINDOW_SIZE &&
               leaves[first + count] == leaves[first] + count)
            count++;
        WP_TRY(read_pages(job, worker, leaves[first], count, err));
        for (size_t i = 0; i < count; i++)
            WP_TRY(
                wp_db_add_rows(&job->scan->layout, worker->window + i * page_size, &worker->rows));
    }
    return WP_OK;
}

static wp_status read_part(void *user_data, size_t number, size_t index, struct wp_error *err)
{
    struct job *job = user_data;
    struct worker *worker = &job->workers[number];
    size_t pages = PART_SIZE / job->paging.page_size;
    worker->rows.cells.count = 0;
    wp_arena_free(&worker->rows.texts);
    wp_status status = read_leaves(job, worker, index * pages,
                                   WP_MIN((index + 1) * pages, job->leaves.count), err);
    worker->is_in_doubt = status == WP_ERR_FORMAT;
    return status == WP_ERR_MEMORY ? wp_fail_memory(err) : worker->is_in_doubt ? WP_OK : status;
}

static wp_status visit_part(void *user_data, size_t number, size_t index, struct wp_error *err)
{
    struct job *job = user_data;
    struct wp_db_page_scan *scan = job->scan;
    const struct worker *worker = &job->workers[number];
    struct wp_db_row *row = scan->row;
    size_t count = worker->rows.cells.count / row->count;
    size_t passed = (size_t)WP_MIN(job->to_pass, count);
    (void)index;
    for (size_t r = passed; r < count && !row->is_last; r++) {
        row->cells = worker->rows.cells.items + r * row->count;
        WP_TRY(scan->visit(scan->user_data, row, err));
    }
    job->to_pass -= passed;
    scan->visited += count - passed;
    job->has_stopped = row->is_last || worker->is_in_doubt;
    return job->has_stopped ? WP_ERR_ENOUGH : WP_OK;
}

static wp_status run_job(struct job *job, struct wp_error *err)
{
    struct wp_db_page_scan *scan = job->scan;
    wp_status status = find_leaves(job, err);
    if (status != WP_OK)
        return status == WP_ERR_MEMORY   ? wp_fail_memory(err)
               : status == WP_ERR_FORMAT ? WP_OK
                                         : status;
    size_t parts = (job->leaves.count - 1) / (PART_SIZE / job->paging.page_size) + 1;
    status = wp_parallel_in_order(WP_MIN(scan->threads, MAX_THREADS), parts, read_part, visit_part,
                                  job, err);
    scan->is_done = status == WP_OK || scan->row->is_last;
    return job->has_stopped ? WP_OK : status;
}

wp_status wp_db_scan_pages(struct wp_db_page_scan *scan, struct wp_error *err)
{
    struct job job = {
        .scan = scan, .paging = wp_database_file_paging(scan->file), .to_pass = scan->visited};
    scan->layout.usable_size = job.paging.usable_size;
    wp_status status = run_job(&job, err);
    for (size_t w = 0; w < MAX_THREADS; w++) {
        free(job.workers[w].window);
        free(job.workers[w].rows.cells.items);
        wp_arena_free(&job.workers[w].rows.texts);
    }
    free(job.leaves.items);
    free(job.children.items);
    return status;
}
