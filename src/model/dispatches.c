#include "model/dispatches.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* Lists each column with the flag that asks for it (0 if it is always there), and the byte that
 * means "not known". */
#define FOR_EACH_COLUMN(DO)                 \
    DO(id, 0, 0xff);                        \
    DO(config, 0, 0);                       \
    DO(queue, 0, 0);                        \
    DO(start_ns, 0, 0);                     \
    DO(duration_ns, 0, 0);                  \
    DO(correlation, WP_CORRELATIONS, 0xff); \
    DO(process, WP_PROCESSES, 0);           \
    DO(call, WP_LINKS, 0xff);               \
    DO(range_stack, WP_LINKS, 0xff);        \
    DO(scope, WP_SCOPES, 0xff);             \
    DO(attributes, WP_ATTRIBUTE_SETS, 0);   \
    DO(totals, WP_TOTALS, 0)

static void *resize(void *items, const struct wp_dispatches *all, size_t capacity, size_t item_size,
                    int blank, bool *failed)
{
    if (items && capacity == all->capacity)
        return items;
    /* A column that is large from the start has mostly been given its final size. */
    void *moved =
        items ? wp_resize_large(items, capacity, item_size) : wp_alloc_large(capacity, item_size);
    *failed |= !moved;
    if (moved && !items)
        memset(moved, blank, all->count * item_size);
    return moved ? moved : items;
}

wp_status wp_dispatches_reserve(struct wp_dispatches *all, size_t more, unsigned columns,
                                struct wp_error *err)
{
    if (more >= INT32_MAX - all->count)
        return wp_fail(err, WP_ERR_LIMIT, "there are more dispatches than the limit of %d",
                       INT32_MAX);
    size_t capacity = all->count + more < all->capacity
                          ? all->capacity
                          : WP_MAX(all->count + more + 1, all->capacity * 3 / 2);
    bool failed = false;
#define RESIZE(column, flag, blank)                       \
    if ((flag) == 0 || all->column || (columns & (flag))) \
    all->column = resize(all->column, all, capacity, sizeof *all->column, blank, &failed)
    FOR_EACH_COLUMN(RESIZE);
    if (failed)
        return wp_fail_memory(err);
    all->capacity = capacity;
#define CLEAR(column, flag, blank)                                          \
    if ((flag) & (WP_LINKS | WP_SCOPES | WP_ATTRIBUTE_SETS) && all->column) \
    memset(all->column + all->count, blank, more * sizeof *all->column)
    FOR_EACH_COLUMN(CLEAR);
    return WP_OK;
}

wp_status wp_dispatches_append(struct wp_dispatches *all, struct wp_dispatches *more,
                               struct wp_error *err)
{
    if (all->count == 0) {
        wp_dispatches_free(all);
        *all = *more;
        *more = (struct wp_dispatches){0};
        return WP_OK;
    }
    unsigned columns = 0;
#define LIST(column, flag, blank) columns |= more->column ? (unsigned)(flag) : 0U
    FOR_EACH_COLUMN(LIST);
    WP_TRY(wp_dispatches_reserve(all, more->count, columns, err));
#define APPEND(column, flag, blank)                                                        \
    if (more->column && all->column)                                                       \
        memcpy(all->column + all->count, more->column, more->count * sizeof *all->column); \
    else if (all->column)                                                                  \
    memset(all->column + all->count, blank, more->count * sizeof *all->column)
    FOR_EACH_COLUMN(APPEND);
    all->count += more->count;
    wp_dispatches_free(more);
    return WP_OK;
}

void wp_dispatches_move(struct wp_dispatches *all, size_t to, size_t from)
{
#define MOVE(column, flag, blank) \
    if (all->column)              \
    all->column[to] = all->column[from]
    FOR_EACH_COLUMN(MOVE);
}

void wp_dispatches_free(struct wp_dispatches *all)
{
#define FREE(column, flag, blank) free(all->column)
    FOR_EACH_COLUMN(FREE);
    *all = (struct wp_dispatches){0};
}
