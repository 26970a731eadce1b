#include "report/views/profile.h"

#include <math.h>

#include "base/io/directory.h"
#include "base/text/utf8.h"
#include "report/number_format.h"

static const char *describe_gpu(const struct wp_view *view, const struct wp_system *system)
{
    struct wp_document *doc = view->doc;
    const struct wp_system_constant *constants = system->constants;
    const char *model = wp_system_model(system);
    const char *vendor = wp_system_fact(system, "gpu_vendor");
    bool is_nvidia = strcmp(vendor, "NVIDIA") == 0;
    struct wp_buffer text = {0};
    if (is_nvidia && !model[0])
        model = system->target[0] ? vendor : "NVIDIA, model not recorded";
    if (model[0] && system->target[0])
        wp_buffer_printf(&text, "%s (%s)", model, system->target);
    else if (model[0] || system->target[0])
        wp_buffer_puts(&text, model[0] ? model : system->target);
    else
        wp_buffer_puts(&text, "not recorded");
    const char *units = wp_system_is_foreign(system) ? "compute units" : "CUs";
    if (!isnan(constants[WP_CU_PER_GPU].value))
        wp_buffer_printf(&text, ", %g %s", constants[WP_CU_PER_GPU].value,
                         is_nvidia ? "SMs" : units);
    if (constants[WP_NUM_XCD].value > 1)
        wp_buffer_printf(&text, " on %g XCDs", constants[WP_NUM_XCD].value);
    const char *compute_mode = wp_system_fact(system, "compute_partition");
    const char *memory_mode = wp_system_fact(system, "memory_partition");
    if (strncmp(memory_mode, "NPS", 3) == 0 &&
        (strcmp(compute_mode, "SPX") != 0 || strcmp(memory_mode, "NPS1") != 0))
        wp_buffer_printf(&text, " (%.8s, %.8s)", compute_mode, memory_mode);
    if (!isnan(constants[WP_MAX_SCLK].value))
        wp_buffer_printf(&text, ", %g MHz", constants[WP_MAX_SCLK].value);
    if (!isnan(constants[WP_HBM_BW].value))
        wp_buffer_printf(
            &text, ", memory %s",
            wp_doc_number(doc, view->style, WP_AS_MEASURE, constants[WP_HBM_BW].value, "GB/s"));
    if (wp_system_fact(system, "hip_version")[0])
        wp_buffer_printf(&text, ", HIP %.16s", wp_system_fact(system, "hip_version"));
    return wp_doc_take(doc, &text);
}

/* Counts the selected launches. A file of statistics has one dispatch for many launches. */
static double count_launches(const struct wp_selection *selection)
{
    const struct wp_dispatches *all = &selection->profile->dispatches;
    double count = all->totals ? 0 : (double)selection->count;
    for (size_t i = 0; all->totals && i < selection->count; i++)
        count += wp_dispatch_weight(all, wp_selected(selection, i));
    return count;
}

static double count_all_launches(const struct wp_profile *profile)
{
    return count_launches(&(struct wp_selection){profile, NULL, profile->dispatches.count, NULL}) +
           (double)profile->dropped_dispatches;
}

static const char *describe_selection(const struct wp_view *view,
                                      const struct wp_selection *selection, size_t kernel_count,
                                      double total_ns)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_buffer text = {0};
    if (profile->dispatches.count == 0)
        return "no kernel was recorded";
    wp_format_number(&text, view->style, WP_AS_COUNT, count_launches(selection));
    if (selection->count < profile->dispatches.count + profile->dropped_dispatches) {
        wp_buffer_puts(&text, " of ");
        wp_format_number(&text, view->style, WP_AS_COUNT, count_all_launches(profile));
    }
    wp_buffer_printf(&text, " %s, %zu %s",
                     wp_plural((size_t)count_all_launches(profile), "dispatch", "dispatches"),
                     kernel_count, wp_plural(kernel_count, "kernel", "kernels"));
    if (profile->ranks.count > 1)
        wp_buffer_printf(&text, ", %zu ranks", profile->ranks.count);
    if (!isnan(total_ns)) {
        wp_buffer_puts(&text, ", ");
        wp_format_number(&text, view->style, WP_AS_TIME_NS, total_ns);
        wp_buffer_puts(&text, " in kernels");
    }
    return wp_doc_take(view->doc, &text);
}

static size_t count_kernels(const struct wp_view *view, const struct wp_profile *profile,
                            const struct wp_kernel_stats *stats)
{
    bool *seen = WP_NEW(&view->doc->arena, bool, profile->kernels.keys.count);
    size_t count = 0;
    for (size_t i = 0; seen && i < stats->count; i++) {
        const struct wp_selection *part = &stats->rows[i].dispatches;
        for (size_t d = 0; d < (wp_has_named_groups(stats->by) ? part->count : 1); d++) {
            uint32_t kernel = wp_launch_config_of(profile, part->dispatches[d])->kernel;
            count += seen[kernel] ? 0 : 1;
            seen[kernel] = true;
        }
    }
    return count;
}

static void add_datum(struct wp_document *doc, struct wp_section *facts, const char *key,
                      struct wp_cell value)
{
    wp_doc_fact(doc, facts, (struct wp_column){key, key, WP_AS_TEXT, WP_FOR_PROGRAMS, NULL}, value);
}

/* Names the profile and its format, with as much of its command as fits on the line. */
static const char *describe_origin(const struct wp_view *view, const struct wp_profile *profile)
{
    enum {
        LABELS_WIDTH = 13,
        MIN_COMMAND_WIDTH = 12
    };
    const char *name = wp_system_fact(&profile->system, "workload_name");
    struct wp_span command = wp_span_of(wp_system_fact(&profile->system, "command"));
    const char *origin = wp_doc_printf(
        view->doc, "%.*s (%s)",
        WP_SPAN_BRIEF(name[0] ? wp_span_of(name) : wp_path_name(profile->path)), profile->format);
    size_t used = LABELS_WIDTH + strlen(origin);
    if (command.size == 0 || used + MIN_COMMAND_WIDTH > view->style->width)
        return origin;
    struct wp_span shown = wp_utf8_head(command, view->style->width - used);
    return wp_doc_printf(view->doc, "%s: %.*s%s", origin, WP_SPAN_ARGS(shown),
                         shown.size < command.size ? "…" : "");
}

void wp_view_origin(const struct wp_view *view, const struct wp_profile *profile)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "profile", NULL);
    wp_doc_line(doc, facts, "Profile", describe_origin(view, profile));
    wp_doc_line(doc, facts, "GPU", describe_gpu(view, &profile->system));
    add_datum(doc, facts, "path", wp_cell_text(profile->path));
    add_datum(doc, facts, "format", wp_cell_text(profile->format));
    add_datum(doc, facts, "gpu_model", wp_cell_text(wp_system_model(&profile->system)));
    add_datum(doc, facts, "gpu_arch", wp_cell_text(profile->system.target));
}

void wp_view_profile(const struct wp_view *view, const struct wp_selection *selection,
                     const struct wp_kernel_stats *stats, const char *label)
{
    struct wp_document *doc = view->doc;
    const struct wp_profile *profile = selection->profile;
    const struct wp_system *system = &profile->system;
    const char *name = wp_system_fact(system, "workload_name");
    size_t kernel_count = count_kernels(view, profile, stats);
    struct wp_section *facts =
        wp_doc_section(doc, WP_SECTION_FACTS, label ? "profiles" : "profile", NULL);
    facts->is_listed = label != NULL;

    wp_doc_line(doc, facts, label ? label : "Profile",
                label ? profile->path : describe_origin(view, profile));
    wp_doc_line(doc, facts,
                strcmp(wp_system_fact(system, "gpu_vendor"), WP_VENDOR_OF_CPU) == 0 ? "CPU" : "GPU",
                describe_gpu(view, system));
    wp_doc_line(doc, facts, "Work",
                describe_selection(view, selection, kernel_count, stats->total_ns));

    add_datum(doc, facts, "path", wp_cell_text(profile->path));
    add_datum(doc, facts, "format", wp_cell_text(profile->format));
    add_datum(doc, facts, "name", wp_cell_text(name));
    add_datum(doc, facts, "command", wp_cell_text(wp_system_fact(system, "command")));
    add_datum(doc, facts, "rocm_version", wp_cell_text(wp_system_fact(system, "rocm_version")));
    add_datum(doc, facts, "gpu_vendor",
              wp_cell_text(system->arch ? "AMD" : wp_system_fact(system, "gpu_vendor")));
    add_datum(doc, facts, "gpu_model", wp_cell_text(wp_system_model(system)));
    add_datum(doc, facts, "gpu_arch", wp_cell_text(system->target));
    for (size_t i = 0; i < WP_CONSTANT_COUNT; i++)
        add_datum(doc, facts, wp_constant_names[i], wp_cell_number(system->constants[i].value));
    add_datum(doc, facts, "ranks", wp_cell_number((double)profile->ranks.count));
    add_datum(doc, facts, "dispatches", wp_cell_number(count_all_launches(profile)));
    add_datum(doc, facts, "selected_dispatches", wp_cell_number(count_launches(selection)));
    add_datum(doc, facts, "selected_kernels", wp_cell_number((double)kernel_count));
    add_datum(doc, facts, "total_ns", wp_cell_number(stats->total_ns));
}

static struct wp_cell constant_cell(struct wp_document *doc,
                                    const struct wp_system_constant *constant)
{
    static const char *const notes[] = {
        [WP_ORIGIN_UNKNOWN] = "not recorded",
        [WP_ORIGIN_RECORDED] = NULL,
        [WP_ORIGIN_USER] = "set by --specs-correction",
        [WP_ORIGIN_DERIVED] = "not recorded; follows from the other figures",
        [WP_ORIGIN_ASSUMED] = "not recorded; from the chip's data sheet",
    };
    struct wp_cell cell = wp_cell_number(constant->value);
    if (!isnan(constant->value))
        cell.text = wp_doc_printf(doc, "%.10g", constant->value);
    cell.note = constant->origin == WP_ORIGIN_CORRECTED
                    ? wp_doc_printf(doc, "corrected; recorded as %g", constant->recorded)
                    : notes[constant->origin];
    return cell;
}

void wp_view_system(const struct wp_view *view, const struct wp_profile *profile)
{
    static const struct wp_column columns[] = {
        {"Name", "Name", WP_AS_TEXT, WP_NAMES_ROW, NULL},
        {"Info", "Value", WP_AS_PROSE, 0, NULL},
        {"", "Origin", WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
    };
    struct wp_document *doc = view->doc;
    const struct wp_system *system = &profile->system;
    struct wp_section *table = wp_doc_numbered_table(doc, "1.1", "System Info");
    bool is_for_people = wp_is_for_people(view->style);
    wp_doc_columns(doc, table, columns, is_for_people ? 3 : 2);
    for (size_t i = 0; i < system->facts.count; i++) {
        const struct wp_system_fact *fact = &system->facts.items[i];
        const struct wp_cell cells[] = {wp_cell_text(fact->key),
                                        wp_cell_text(fact->value[0] ? fact->value : NULL)};
        if (wp_constant_named(wp_span_of(fact->key)) == WP_CONSTANT_COUNT)
            (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    for (size_t i = 0; i < WP_CONSTANT_COUNT; i++) {
        struct wp_cell value = constant_cell(doc, &system->constants[i]);
        struct wp_cell cells[] = {wp_cell_text(wp_constant_names[i]), value,
                                  wp_cell_text(value.note)};
        cells[1].note = is_for_people ? NULL : value.note;
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}
