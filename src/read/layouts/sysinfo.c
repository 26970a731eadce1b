#include "read/layouts/sysinfo.h"

#include <math.h>

#include "base/csv/csv.h"
#include "base/io/directory.h"
#include "read/sink/read_notes.h"

typedef wp_status row_reader(struct wp_csv_cursor *cursor, void *user_data, struct wp_error *err);

/* Calls `read` with the cursor on the first row, or past the end if there is none. */
static wp_status with_first_row(const char *path, const struct wp_csv_layout *layout,
                                row_reader *read, void *user_data, struct wp_error *err)
{
    struct wp_csv *csv;
    struct wp_csv_cursor cursor = {0};
    WP_TRY(wp_csv_open(path, layout, WP_SIMD_PORTABLE, &csv, err));
    wp_status status = wp_csv_begin(csv, 0, &cursor, err);
    if (status == WP_OK && csv->column_count > 0)
        status = wp_csv_next(&cursor, err);
    if (status == WP_OK && cursor.dropped_last_row)
        status = wp_csv_fail(&cursor, err, WP_ERR_FORMAT, "the file ends in the middle of a row");
    if (status == WP_OK)
        status = read(&cursor, user_data, err);
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
    return status;
}

struct system_target {
    struct wp_system *system;
    struct wp_arena *arena;
};

enum {
    MAX_FACTS = 1000
};

static wp_status read_facts(struct wp_csv_cursor *cursor, void *user_data, struct wp_error *err)
{
    struct system_target *target = user_data;
    if (cursor->row.count > MAX_FACTS)
        return wp_csv_fail(cursor, err, WP_ERR_LIMIT, "more columns than the limit of %d",
                           MAX_FACTS);
    for (size_t i = 0; i < cursor->row.count; i++) {
        struct wp_span key = wp_span_of(cursor->csv->columns[i]);
        struct wp_span value;
        WP_TRY(wp_csv_text(cursor, i, &value, err));
        wp_status status = key.size > 0
                               ? wp_system_add_fact(target->system, key, value, target->arena, err)
                               : WP_OK;
        if (status != WP_OK) {
            wp_error_prefix(err, "%s:%zu: ", cursor->csv->path, wp_csv_line_number(cursor));
            return status;
        }
    }
    return WP_OK;
}

wp_status wp_read_sysinfo(const char *path, struct wp_system *system, struct wp_arena *arena,
                          struct wp_error *err)
{
    static const struct wp_csv_layout layout = {
        "gpu_arch|gpu_soc|gpu_model|cu_per_gpu|numCU|workload_name"};
    return with_first_row(path, &layout, read_facts, &(struct system_target){system, arena}, err);
}

/* Tells whether a column is a roof, and not a bound of one's confidence interval or a user's
 * addition. */
static bool is_roof_name(struct wp_span name)
{
    return name.size > 3 &&
           (wp_span_ends_with_nocase(name, "bw") || wp_span_ends_with_nocase(name, "ops"));
}

struct roof_target {
    struct wp_profile *profile;
    uint32_t device;
};

/* Moves the cursor to the device's row. */
static wp_status find_device(struct wp_csv_cursor *cursor, uint32_t device, struct wp_error *err)
{
    size_t column = 0;
    while (column < cursor->row.count &&
           !wp_span_is_nocase(wp_span_of(cursor->csv->columns[column]), "device"))
        column++;
    while (column < cursor->row.count) {
        double number;
        WP_TRY(wp_csv_real(cursor, column, &number, err));
        if (number == device)
            return WP_OK;
        WP_TRY(wp_csv_next(cursor, err));
    }
    return wp_fail(err, WP_ERR_EMPTY, "%s has no roofs for device %u", cursor->csv->path, device);
}

static wp_status read_roofs(struct wp_csv_cursor *cursor, void *user_data, struct wp_error *err)
{
    struct roof_target *target = user_data;
    struct wp_profile *profile = target->profile;
    if (target->device != WP_NONE)
        WP_TRY(find_device(cursor, target->device, err));
    for (size_t i = 0; i < cursor->row.count; i++) {
        struct wp_span name = wp_span_of(cursor->csv->columns[i]);
        if (!is_roof_name(name))
            continue;
        struct wp_roof roof = {wp_arena_text(&profile->arena, name), NAN};
        WP_TRY(wp_csv_real(cursor, i, &roof.value, err));
        /* The benchmark writes 0 for what the GPU cannot do. */
        if (roof.value > 0)
            WP_TRY_ALLOC(WP_PUSH(&profile->roofs, roof), err);
    }
    return wp_arena_status(&profile->arena, err);
}

wp_status wp_read_roofs(const char *path, uint32_t device, struct wp_profile *profile,
                        struct wp_error *err)
{
    static const struct wp_csv_layout layout = {"device|HBMBw"};
    wp_status status =
        with_first_row(path, &layout, read_roofs, &(struct roof_target){profile, device}, err);
    if (status != WP_OK)
        profile->roofs.count = 0;
    return wp_leave_out(status, profile, err);
}

wp_status wp_read_roofs_in(const char *directory, uint32_t device, struct wp_profile *profile,
                           struct wp_error *err)
{
    if (!directory || profile->roofs.count > 0)
        return WP_OK;
    const char *path = wp_arena_format(&profile->arena, "%s/roofline.csv", directory);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_path_is_file(path) ? wp_read_roofs(path, device, profile, err) : WP_OK;
}
