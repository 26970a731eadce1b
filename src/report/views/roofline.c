#include "report/views/roofline.h"

#include <assert.h>
#include <math.h>

#include "gpu/target_facts.h"
#include "report/number_format.h"
#include "report/render/roofline_plot.h"

enum {
    /* A terminal has room for every level of so many kernels. */
    FEW_KERNELS = 2,
    /* The points of other levels would be most of a report with thousands of kernels. */
    KERNELS_AT_EVERY_LEVEL = 500
};

static const char *const LANE_OPERATION = "lane-op";

_Static_assert((int)WP_PLOT_LEVELS == (int)WP_LEVELS, "each level has its marker");

struct scene {
    const struct wp_view *view;
    struct wp_document *doc;
    const struct wp_roofline *roofline;
    const struct wp_roofline_view *request;
    unsigned levels;
    size_t with_every_level;      /* the entries after so many have only their main level */
    bool has_rates, has_verdicts; /* in any entry */
};

static const char *name_of(const struct scene *scene, size_t roof)
{
    return wp_is_for_people(scene->view->style)
               ? wp_roof_label(&scene->roofline->profile->system, roof)
               : wp_roof_name(roof);
}

static bool has_point(const struct wp_roofline_entry *entry, size_t level)
{
    double intensity = entry->levels[level].intensity;
    return intensity > 0 && isfinite(intensity) && isfinite(entry->rate);
}

/*
 * Returns the level that stands for the entry, which is its nearest if that is drawn, or WP_LEVELS.
 */
static size_t main_level(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    size_t found = WP_LEVELS;
    for (size_t l = 0; l < WP_LEVELS; l++)
        if (scene->levels & 1U << l && has_point(entry, l) &&
            (found == WP_LEVELS || l == entry->level))
            found = l;
    return found;
}

static bool is_drawn(const struct scene *scene, const struct wp_roofline_entry *entry, size_t level)
{
    if ((size_t)(entry - scene->roofline->entries) >= scene->with_every_level)
        return level == main_level(scene, entry);
    return scene->levels & 1U << level && has_point(entry, level);
}

static size_t count_plotted(const struct scene *scene)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->roofline->count; i++)
        count += main_level(scene, &scene->roofline->entries[i]) < WP_LEVELS ? 1 : 0;
    return count;
}

/*
 * Returns a bit for each roof to show. People see those asked for, or else those that the entries
 * stand under. Programs get all that are known.
 */
static unsigned choose_roofs(const struct scene *scene)
{
    const struct wp_roofline *roofline = scene->roofline;
    unsigned used = 0;
    unsigned known = 0;
    for (size_t r = 0; r < WP_ROOFS; r++)
        known |= isnan(roofline->roofs[r].value) ? 0 : 1U << r;
    if (!wp_is_for_people(scene->view->style))
        return known;
    for (size_t i = 0; i < roofline->count; i++) {
        const struct wp_roofline_entry *entry = &roofline->entries[i];
        used |= 1U << entry->type | 1U << entry->roof;
        for (size_t l = 0; l < WP_LEVELS; l++)
            used |= is_drawn(scene, entry, l) ? 1U << l : 0;
    }
    unsigned levels =
        scene->request->levels ? scene->request->levels : (used & WP_EVERY_LEVEL) | 1U;
    unsigned types = used & ((1U << WP_ROOFS) - 1) & ~(unsigned)WP_EVERY_LEVEL;
    /* Roofs of FLOPs over points that are none would invite a false comparison. */
    if (roofline->is_of_instructions)
        return levels | (1U << WP_ROOF_VALU & (types | known));
    if (scene->request->types)
        return levels | (scene->request->types & known);
    return levels |
           (types || scene->view->style->format != WP_FORMAT_SVG ? types : 1U << WP_ROOF_FP32);
}

static void add_roofs(const struct scene *scene, unsigned chosen, const char *footer)
{
    struct wp_section *roofs = wp_doc_section(scene->doc, WP_SECTION_ROOFS, "roofs", NULL);
    wp_add_roof_columns(scene->doc, roofs);
    roofs->footer = footer;
    for (size_t r = 0; r < WP_ROOFS; r++) {
        const struct wp_ceiling *roof = &scene->roofline->roofs[r];
        const struct wp_cell cells[WP_ROOF_COLUMNS] = {
            wp_cell_text(name_of(scene, r)),
            wp_cell_number(roof->value),
            wp_cell_text(NULL),
            wp_cell_text(roof->origin),
            wp_cell_number(r < WP_LEVELS ? (double)r : NAN),
            wp_cell_number(roof->is_measured ? 1 : 0)};
        if (chosen & 1U << r)
            wp_doc_cells(scene->doc, roofs, cells, WP_COUNT(cells))->unit = wp_roof_unit(r);
    }
}

static const char *measure_text(const struct scene *scene, double value, const char *unit)
{
    return wp_doc_number(scene->doc, scene->view->style, WP_AS_MEASURE, value, unit);
}

static const char *text_or_none(struct wp_document *doc, struct wp_buffer *text)
{
    const char *taken = wp_doc_take(doc, text);
    return taken[0] ? taken : NULL;
}

static double kernel_index(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    return scene->roofline->profile->kernel_order[entry->kernel];
}

static double dispatch_id(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    const struct wp_roofline *roofline = scene->roofline;
    if (!roofline->is_by_dispatch)
        return NAN;
    uint64_t id = roofline->profile->dispatches.id[entry->dispatch];
    return (double)(id == WP_NO_ID ? entry->dispatch : id);
}

static double tag_of(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    return scene->roofline->is_by_dispatch ? dispatch_id(scene, entry) : kernel_index(scene, entry);
}

static const char *operation_name(const struct wp_roofline_entry *entry)
{
    if (entry->basis != WP_BY_OPERATIONS)
        return LANE_OPERATION;
    return wp_is_integer_roof(entry->type) ? "IOP" : "FLOP";
}

static const char *type_name(const struct wp_roofline_entry *entry)
{
    if (entry->type == WP_ROOF_VALU)
        return entry->basis == WP_BY_CYCLES ? "cycles" : "instructions";
    return entry->rate == 0 ? "none" : wp_roof_name(entry->type);
}

static const char *rate_note(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    const struct wp_missing *gap = entry->rate_gap;
    if (!gap && entry->most_matrix_percent > entry->percent)
        return wp_doc_printf(scene->doc,
                             "its matrix instructions count as one each, and keep the matrix "
                             "cores %.0f to %.0f %% busy, depending on their shape",
                             fmin(entry->least_matrix_percent, 100),
                             fmin(entry->most_matrix_percent, 100));
    if (!gap || isnan(entry->rate) || gap->reason == WP_MISSING_DEAD_COUNTER)
        return wp_missing_text(gap);
    return wp_doc_printf(scene->doc, "at least this, without a part (%s)", gap->text);
}

/* Says what makes the entry's points doubtful. Returns NULL if nothing does. */
static const char *warning_of(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    if (entry->doubt)
        return entry->doubt;
    return entry->excess ? entry->excess : rate_note(scene, entry);
}

static const char *describe_numbers(const struct scene *scene,
                                    const struct wp_roofline_entry *entry, size_t level)
{
    const struct wp_traffic *traffic = &entry->levels[level];
    const char *warning = warning_of(scene, entry);
    struct wp_buffer text = {0};
    wp_buffer_printf(
        &text, "at %s: %s %s/byte, %s (%s), %s", name_of(scene, level),
        measure_text(scene, traffic->intensity, NULL), operation_name(entry),
        measure_text(scene, entry->rate, wp_roof_unit(entry->type)),
        entry->type == WP_ROOF_VALU
            ? wp_doc_printf(scene->doc, "lanes of vector %s, not FLOPs", type_name(entry))
            : type_name(entry),
        measure_text(scene, traffic->gbs, "GB/s"));
    if (isfinite(traffic->percent))
        wp_buffer_printf(&text, ", %.1f %% of that level's roof", traffic->percent);
    if (warning)
        wp_buffer_printf(&text, "; %s", warning);
    return wp_doc_take(scene->doc, &text);
}

static const char *describe_bound(const struct scene *scene, enum wp_roof_id roof)
{
    if (roof == WP_ROOFS)
        return NULL;
    return wp_doc_printf(scene->doc, roof < WP_ROOF_FP32 ? "the %s bandwidth" : "the %s peak",
                         name_of(scene, roof));
}

/* Returns a rate with its roof, as in "1.20 TB/s of 1.41 TB/s". */
static const char *rate_of_roof(const struct scene *scene, double rate, size_t roof)
{
    double peak = scene->roofline->roofs[roof].value;
    const char *text = measure_text(scene, rate, wp_roof_unit(roof));
    return isnan(peak) ? text
                       : wp_doc_printf(scene->doc, "%s of %s", text,
                                       measure_text(scene, peak, wp_roof_unit(roof)));
}

/* Says which of its two roofs is the lower one at a level, and why. */
static const char *explain_bound(const struct scene *scene, const struct wp_roofline_entry *entry,
                                 size_t level)
{
    const struct wp_traffic *traffic = &entry->levels[level];
    const struct wp_ceiling *roofs = scene->roofline->roofs;
    const char *outcome = "The roof of bandwidth or of arithmetic is not known.";
    if (!isnan(roofs[level].value) && !isnan(roofs[entry->type].value))
        outcome = traffic->bound == level ? "Here bandwidth runs out before arithmetic."
                                          : "Here arithmetic runs out before bandwidth.";
    return wp_doc_printf(scene->doc, "%s At %s %s/byte, it moves %s and computes %s.", outcome,
                         measure_text(scene, traffic->intensity, NULL), operation_name(entry),
                         rate_of_roof(scene, traffic->gbs, level),
                         rate_of_roof(scene, entry->rate, entry->type));
}

static const char *describe_point(const struct scene *scene, const struct wp_roofline_entry *entry,
                                  const char *numbers)
{
    enum {
        MAX_NAME_BYTES = 400
    };
    const char *name = wp_intern_text(&scene->roofline->profile->kernels, entry->kernel);
    return wp_doc_printf(scene->doc, "%s%.0f %.*s%s %s",
                         scene->roofline->is_by_dispatch ? "dispatch " : "#", tag_of(scene, entry),
                         MAX_NAME_BYTES, name, strlen(name) > MAX_NAME_BYTES ? "…" : "", numbers);
}

static void add_points(const struct scene *scene, unsigned roofs)
{
    const struct wp_roofline *roofline = scene->roofline;
    struct wp_document *doc = scene->doc;
    for (size_t i = 0; i < roofline->count; i++)
        roofs |= 1U << roofline->entries[i].type;
    unsigned integers = (1U << WP_ROOF_VALU) - (1U << WP_ROOF_INT32);
    unsigned floats = (1U << WP_ROOF_INT32) - (1U << WP_ROOF_FP32);
    const char *operation = "FLOP";
    if (roofline->is_of_instructions)
        operation = LANE_OPERATION;
    else if (roofs & integers)
        operation = roofs & floats ? "OP" : "IOP";
    struct wp_section *points = wp_start_points(doc, operation, WP_AS_KERNEL);
    for (size_t i = 0; i < roofline->count && wp_is_for_people(scene->view->style); i++) {
        const struct wp_roofline_entry *entry = &roofline->entries[i];
        for (size_t l = 0; l < WP_LEVELS; l++) {
            if (!is_drawn(scene, entry, l))
                continue;
            const char *numbers = describe_numbers(scene, entry, l);
            bool is_main = l == main_level(scene, entry);
            struct wp_cell cells[WP_POINT_COLUMNS] = {
                wp_cell_number((double)i),
                is_main && scene->request->names_points
                    ? wp_cell_kernel(doc, roofline->profile, entry->kernel)
                    : wp_cell_text(NULL),
                wp_cell_number((double)l),
                wp_cell_number(entry->levels[l].intensity),
                wp_cell_number(entry->rate),
                wp_cell_number(is_main ? 1 : 0),
                wp_cell_text(describe_point(scene, entry, numbers)),
                wp_cell_text(explain_bound(scene, entry, l)),
                wp_cell_text(describe_bound(scene, entry->levels[l].bound)),
                wp_cell_number(entry->levels[l].bound_percent),
                wp_cell_number(entry->levels[l].percent)};
            cells[WP_POINT_TAG].text = wp_doc_printf(doc, "%.0f", tag_of(scene, entry));
            cells[WP_POINT_REACHED].is_rough = cells[WP_POINT_USE].is_rough = entry->is_estimate;
            cells[WP_POINT_RATE].note = warning_of(scene, entry);
            wp_doc_cells(doc, points, cells, WP_COUNT(cells));
        }
    }
}

/* One row with its columns. The first row gives the table its columns. */
struct line {
    struct wp_column columns[32];
    struct wp_cell cells[32];
    size_t count;
};

static void put(struct line *line, const char *name, enum wp_quantity quantity, unsigned flags,
                struct wp_cell cell)
{
    assert(line->count < WP_COUNT(line->columns));
    line->columns[line->count] = (struct wp_column){name, name, quantity, flags, NULL};
    line->cells[line->count++] = cell;
}

static struct wp_cell noted(struct wp_cell cell, const char *note)
{
    cell.note = note;
    return cell;
}

/* Returns a measure as text, since the measures of a row differ in their units. */
static struct wp_cell measure(const struct scene *scene, const struct wp_roofline_entry *entry,
                              double value, const char *unit, const char *note)
{
    const char *text = isnan(value) ? "–" : "∞";
    if (isfinite(value))
        text = wp_doc_printf(scene->doc, "%s%s", entry->is_estimate ? "~" : "",
                             measure_text(scene, value, unit));
    return noted(wp_cell_text(text), note || !isfinite(value) ? note : entry->doubt);
}

static const char *share_note(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    if (entry->doubt && entry->excess)
        return wp_doc_printf(scene->doc, "above its roof, and %s", entry->doubt);
    if (entry->doubt || entry->excess)
        return entry->doubt ? entry->doubt : entry->excess;
    bool has_gaps = isnan(entry->rate);
    for (size_t l = 0; l < WP_LEVELS; l++)
        has_gaps |= isnan(entry->levels[l].percent);
    if (entry->roof == WP_ROOFS)
        return has_gaps ? "no roof can be set against what was counted"
                        : "it neither computes nor moves data";
    return has_gaps ? "a roof that could not be checked may be nearer" : NULL;
}

static void describe_for_people(const struct scene *scene, const struct wp_roofline_entry *entry,
                                struct line *line)
{
    const struct wp_roofline *roofline = scene->roofline;
    const struct wp_traffic *memory = &entry->levels[WP_ROOF_HBM];
    struct wp_cell share = noted(wp_cell_number(entry->percent), share_note(scene, entry));
    share.is_rough = entry->is_estimate;
    if (roofline->is_by_dispatch)
        put(line, "Id", WP_AS_ID, WP_REPEATED, wp_cell_number(dispatch_id(scene, entry)));
    put(line, "#", WP_AS_ID, roofline->is_by_dispatch ? 0 : WP_REPEATED,
        wp_cell_number(kernel_index(scene, entry)));
    put(line, "Time", WP_AS_TIME_NS, WP_OPTIONAL, wp_cell_number(entry->time_ns));
    put(line, "Type", WP_AS_TEXT, WP_SECOND_HALF | WP_OPTIONAL, wp_cell_text(type_name(entry)));
    put(line, "Rate", WP_AS_MEASURE, WP_SECOND_HALF,
        measure(scene, entry, entry->rate, entry->rate == 0 ? NULL : wp_roof_unit(entry->type),
                rate_note(scene, entry)));
    put(line, wp_doc_printf(scene->doc, "%s traffic", name_of(scene, WP_ROOF_HBM)), WP_AS_MEASURE,
        WP_SECOND_HALF,
        measure(scene, entry, memory->gbs, "GB/s", wp_missing_text(memory->why_empty)));
    for (size_t l = 0; l < WP_LEVELS; l++) {
        const struct wp_traffic *traffic = &entry->levels[l];
        /* Without arithmetic the intensity is 0, even where there is no traffic either. */
        double intensity = entry->rate == 0 && !traffic->why_empty ? 0 : traffic->intensity;
        const struct wp_missing *why = isnan(entry->rate) ? entry->rate_gap : traffic->why_empty;
        if (scene->has_rates && scene->levels & 1U << l)
            put(line, wp_doc_printf(scene->doc, "AI %s", name_of(scene, l)), WP_AS_MEASURE,
                WP_SECOND_HALF | WP_OPTIONAL,
                measure(scene, entry, intensity, NULL, why ? why->text : entry->doubt));
    }
    put(line, "Roof", WP_AS_TEXT, 0, wp_cell_text(name_of(scene, entry->roof)));
    put(line, "Reached", WP_AS_PERCENT, 0, share);
    /* The verdict is aligned like a measure, so that a footnote's mark stands beside the word. */
    if (scene->has_verdicts)
        put(line, "Verdict", WP_AS_MEASURE, WP_OPTIONAL,
            noted(wp_cell_text(entry->verdict == WP_VERDICT_UNDETERMINED
                                   ? NULL
                                   : wp_verdict_name(entry->verdict)),
                  entry->discord ? entry->discord : entry->why_no_verdict));
    put(line, "Kernel", WP_AS_KERNEL, 0,
        wp_cell_kernel(scene->doc, roofline->profile, entry->kernel));
}

static bool is_same_reason(const struct wp_missing *why, const struct wp_missing *other)
{
    return other && other->reason == why->reason &&
           (!why->detail || strcmp(other->detail, why->detail) == 0);
}

/* Tells whether neither the rate nor an earlier level is missing for this level's reason. */
static bool has_own_reason(const struct wp_roofline_entry *entry, size_t level)
{
    const struct wp_missing *why = entry->levels[level].why_empty;
    if (!why || is_same_reason(why, entry->rate_gap))
        return false;
    for (size_t l = 0; l < level; l++)
        if (is_same_reason(why, entry->levels[l].why_empty))
            return false;
    return true;
}

/* Joins all notes of an entry into one cell, since csv has no other place for them. */
static const char *join_notes(const struct scene *scene, const struct wp_roofline_entry *entry)
{
    const char *notes[] = {entry->doubt, entry->excess, rate_note(scene, entry),
                           entry->is_estimate ? "an estimate" : NULL};
    struct wp_buffer text = {0};
    for (size_t i = 0; i < WP_COUNT(notes); i++)
        if (notes[i])
            wp_buffer_join(&text, "; ", notes[i]);
    for (size_t l = 0; l < WP_LEVELS; l++)
        if (has_own_reason(entry, l))
            wp_buffer_join(&text, "; ", entry->levels[l].why_empty->text);
    return text_or_none(scene->doc, &text);
}

static void describe_for_programs(const struct scene *scene, const struct wp_roofline_entry *entry,
                                  struct line *line)
{
    static const char *const keys[WP_LEVELS][3] = {{"hbm_intensity", "hbm_gbs", "hbm_percent"},
                                                   {"l2_intensity", "l2_gbs", "l2_percent"},
                                                   {"l1_intensity", "l1_gbs", "l1_percent"},
                                                   {"lds_intensity", "lds_gbs", "lds_percent"}};
    static const char *const bases[] = {[WP_BY_OPERATIONS] = "operations by type",
                                        [WP_BY_INSTRUCTIONS] =
                                            "lanes of vector instructions, not FLOPs",
                                        [WP_BY_CYCLES] = "lanes of vector cycles, not FLOPs"};
    const struct wp_roofline *roofline = scene->roofline;
    struct wp_ceiling roof =
        entry->roof < WP_ROOFS ? roofline->roofs[entry->roof] : (struct wp_ceiling){.value = NAN};
    put(line, "name", WP_AS_KERNEL, 0,
        wp_cell_kernel(scene->doc, roofline->profile, entry->kernel));
    put(line, "index", WP_AS_ID, 0, wp_cell_number(kernel_index(scene, entry)));
    put(line, "dispatch", WP_AS_ID, 0, wp_cell_number(dispatch_id(scene, entry)));
    put(line, "total_ns", WP_AS_TIME_NS, 0, wp_cell_number(entry->time_ns));
    put(line, "type", WP_AS_TEXT, 0, wp_cell_text(type_name(entry)));
    put(line, "gops", WP_AS_MEASURE, 0, wp_cell_number(entry->rate));
    put(line, "gflops", WP_AS_MEASURE, 0, wp_cell_number(entry->flop_rate));
    put(line, "giops", WP_AS_MEASURE, 0, wp_cell_number(entry->integer_rate));
    for (size_t l = 0; l < WP_LEVELS; l++) {
        const struct wp_traffic *traffic = &entry->levels[l];
        put(line, keys[l][0], WP_AS_MEASURE, 0, wp_cell_number(traffic->intensity));
        put(line, keys[l][1], WP_AS_MEASURE, 0, wp_cell_number(traffic->gbs));
        put(line, keys[l][2], WP_AS_PERCENT, 0, wp_cell_number(traffic->percent));
    }
    put(line, "roof", WP_AS_TEXT, 0, wp_cell_text(wp_roof_name(entry->roof)));
    put(line, "roof_value", WP_AS_MEASURE, 0, wp_cell_number(roof.value));
    put(line, "roof_origin", WP_AS_TEXT, 0, wp_cell_text(roof.origin));
    put(line, "roof_percent", WP_AS_PERCENT, 0, wp_cell_number(entry->percent));
    put(line, "verdict", WP_AS_TEXT, 0,
        wp_cell_text(roofline->is_by_dispatch ? NULL : wp_verdict_value(entry->verdict)));
    put(line, "note", WP_AS_PROSE, 0, wp_cell_text(join_notes(scene, entry)));
    put(line, "bound_by", WP_AS_TEXT, 0,
        wp_cell_text(roofline->is_by_dispatch ? NULL : wp_bound_by_value(entry->verdict)));
    put(line, "basis", WP_AS_TEXT, 0,
        wp_cell_text(isnan(entry->rate) ? NULL : bases[entry->basis]));
}

static const char *describe_table(const struct scene *scene)
{
    const struct wp_roofline *roofline = scene->roofline;
    struct wp_buffer text = {0};
    if (scene->has_rates)
        wp_buffer_printf(&text, "AI is %s for each byte at that level.",
                         roofline->is_of_instructions ? "lane-ops, not FLOPs," : "operations");
    if (roofline->count < roofline->candidates)
        wp_buffer_printf(&text, "%s%zu more: %s picks any, --max-stat-num 0 shows all.",
                         text.size > 0 ? " " : "", roofline->candidates - roofline->count,
                         roofline->is_by_dispatch ? "-d" : "-k");
    return text_or_none(scene->doc, &text);
}

static void add_table(const struct scene *scene)
{
    const struct wp_roofline *roofline = scene->roofline;
    struct wp_section *table = wp_doc_section(
        scene->doc, WP_SECTION_TABLE, roofline->is_by_dispatch ? "dispatches" : "kernels", NULL);
    for (size_t i = 0; i < roofline->count; i++) {
        struct line line = {.count = 0};
        (wp_is_for_people(scene->view->style) ? describe_for_people : describe_for_programs)(
            scene, &roofline->entries[i], &line);
        if (i == 0)
            wp_doc_columns(scene->doc, table, line.columns, line.count);
        wp_doc_cells(scene->doc, table, line.cells, line.count);
    }
    table->footer = describe_table(scene);
    scene->doc->csv_section = table;
}

/* Says what stands in for FLOPs, and what that leaves out. */
static void explain_lanes(const struct scene *scene, struct wp_buffer *text)
{
    const struct wp_roofline *roofline = scene->roofline;
    bool has_cycles = false;
    for (size_t i = 0; i < roofline->count; i++)
        has_cycles |= roofline->entries[i].basis == WP_BY_CYCLES;
    wp_buffer_join(text, " ",
                   "This GPU counts no FLOPs. A lane-op is one lane of any vector instruction, and "
                   "VALU is the rate at which they can be issued.");
    if (has_cycles)
        wp_buffer_puts(text, " With the type `cycles`, a slow instruction, such as a matrix one, "
                             "counts for as long as it takes.");
    if (scene->request->types)
        wp_buffer_puts(text, " So -R draws nothing here.");
}

static const char *describe_plot(const struct scene *scene, size_t plotted)
{
    const struct wp_roofline *roofline = scene->roofline;
    const struct wp_ceiling *memory = &roofline->roofs[WP_ROOF_HBM];
    struct wp_buffer text = {0};
    if (plotted == 0)
        wp_buffer_puts(&text, "Nothing is plotted: a point needs both arithmetic and traffic.");
    else if (plotted < roofline->count)
        wp_buffer_printf(&text, "%zu with no arithmetic or traffic to plot %s only in the table.",
                         roofline->count - plotted,
                         wp_plural(roofline->count - plotted, "is", "are"));
    if (plotted > 0 && roofline->is_of_instructions)
        explain_lanes(scene, &text);
    if (scene->with_every_level == 0)
        wp_buffer_join(&text, " ", "Each is shown at its busiest level; -m ALL shows every level.");
    else if (scene->with_every_level < roofline->count)
        wp_buffer_join(&text, " ",
                       wp_doc_printf(scene->doc,
                                     "Beyond the hottest %zu, a kernel is shown only at its "
                                     "busiest level; `-k` picks any, with all of its levels.",
                                     scene->with_every_level));
    if (!memory->is_measured && scene->levels & 1U &&
        memory->value > roofline->device->sustained_gbs)
        wp_buffer_join(&text, " ",
                       wp_doc_printf(scene->doc, "%s sustains about %s (%s).",
                                     name_of(scene, WP_ROOF_HBM),
                                     measure_text(scene, roofline->device->sustained_gbs, "GB/s"),
                                     roofline->device->sustained_origin));
    return text_or_none(scene->doc, &text);
}

static void note_gaps(const struct scene *scene)
{
    /* An Instinct GPU with few events has none for its caches, whatever is asked for. */
    struct wp_span target = wp_span_of(scene->roofline->profile->system.target);
    size_t countable_levels =
        wp_target_has_trait(target, WP_HAS_FEW_EVENTS) && !wp_target_has_trait(target, WP_HAS_WGPS)
            ? 1
            : WP_LEVELS;
    bool has_gaps = false;
    bool has_uncounted = false;
    for (size_t i = 0; i < scene->roofline->count; i++) {
        const struct wp_roofline_entry *entry = &scene->roofline->entries[i];
        has_uncounted |= wp_missing_reason(entry->rate_gap) == WP_MISSING_COUNTERS;
        has_gaps |= wp_missing_has(entry->rate_gap, WP_IS_UNCOLLECTED);
        for (size_t l = 0; l < countable_levels; l++)
            has_gaps |= wp_missing_has(entry->levels[l].why_empty, WP_IS_UNCOLLECTED);
    }
    if (has_gaps)
        wp_doc_note(
            scene->doc, WP_NOTE_MISSING_COUNTERS,
            wp_doc_printf(
                scene->doc,
                "Some counters of the roofline were not collected. `waveprof profile %s-- APP` "
                "collects them all, from ROCm 6.4 on.",
                has_uncounted ? "--cover 100 " : ""));
}

void wp_view_roofline(const struct wp_view *view, const struct wp_roofline *roofline,
                      const struct wp_roofline_view *request)
{
    struct scene scene = {.view = view,
                          .doc = view->doc,
                          .roofline = roofline,
                          .request = request,
                          .levels = request->levels ? request->levels : WP_EVERY_LEVEL,
                          .with_every_level = SIZE_MAX};
    for (size_t i = 0; i < roofline->count; i++) {
        scene.has_rates |= !isnan(roofline->entries[i].rate);
        scene.has_verdicts |= roofline->entries[i].verdict != WP_VERDICT_UNDETERMINED;
    }
    size_t plotted = count_plotted(&scene);
    if (view->style->format == WP_FORMAT_HTML)
        scene.with_every_level = KERNELS_AT_EVERY_LEVEL;
    else if (view->style->format == WP_FORMAT_TEXT && !request->levels && plotted > FEW_KERNELS)
        scene.with_every_level = 0;
    unsigned roofs = choose_roofs(&scene);
    add_roofs(&scene, roofs, describe_plot(&scene, plotted));
    add_points(&scene, roofs);
    add_table(&scene);
    note_gaps(&scene);
}
