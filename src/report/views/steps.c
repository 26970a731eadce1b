#include "report/views/steps.h"

#include <math.h>

#include "report/cells.h"
#include "report/number_format.h"

enum {
    MAX_SLOW = 3
};

static const double NOTICEABLE = 0.01; /* of the GPU time */

const char wp_unmarked_steps_text[] =
    "No step is marked, so these are the longest runs of kernels that repeat. They may be layers, "
    "and the last may be incomplete; --names-file names your markers.";

static const char *number_text(const struct wp_view *view, enum wp_quantity quantity, double value)
{
    return wp_doc_number(view->doc, view->style, quantity, value, NULL);
}

/* People need not be told that steps of no known kind are "other", where there are no others. */
struct wp_cell wp_step_kind_cell(const struct wp_view *view, const struct wp_steps *steps,
                                 enum wp_step_kind kind)
{
    bool is_plain = steps->kinds[WP_STEP_OTHER].count == steps->selected_count;
    return wp_cell_text(is_plain && wp_is_for_people(view->style) ? NULL
                                                                  : wp_step_kind_words[kind]);
}

struct wp_cell wp_step_phase_cell(const struct wp_view *view, const struct wp_steps *steps,
                                  uint32_t phase)
{
    bool is_plain = steps->count == 0 || steps->items[steps->count - 1].phase == 1;
    return wp_cell_number_if(phase > 0 && !(is_plain && wp_is_for_people(view->style)), phase);
}

static struct wp_cell rate_cell(const struct wp_view *view, double per_s)
{
    return wp_cell_number(wp_is_for_people(view->style) ? round(per_s) : per_s);
}

static void add_group(const struct wp_view *view, const struct wp_steps *steps,
                      const struct wp_step_group *group, struct wp_section *table)
{
    const struct wp_cell cells[] = {
        wp_step_kind_cell(view, steps, group->kind),
        wp_step_phase_cell(view, steps, group->phase),
        wp_cell_of_uint(group->batch),
        wp_cell_number((double)group->count),
        wp_cell_number(group->wall_ns),
        wp_cell_number(group->median_ns),
        wp_cell_number(group->max_ns),
        wp_cell_number(group->gpu_ns),
        wp_cell_number(group->idle_ns),
        wp_cell_number(100 * group->idle_ns / group->wall_ns),
        wp_cell_number(group->tokens),
        rate_cell(view, group->tokens_per_s),
        wp_cell_number_if(group->layer_count > 0, (double)group->layer_count),
        wp_cell_number(group->layer_kernels),
        wp_cell_number(group->layer_ns)};
    (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
}

static struct wp_section *start_groups(const struct wp_view *view, const char *key,
                                       const char *title)
{
    static const struct wp_column columns[] = {
        {"kind", "Kind", WP_AS_TEXT, 0, NULL},
        {"phase", "Phase", WP_AS_ID, 0, NULL},
        {"batch", "Batch", WP_AS_COUNT, 0, NULL},
        {"steps", "Steps", WP_AS_COUNT, 0, NULL},
        {"wall_ns", "Total", WP_AS_TIME_NS, 0, NULL},
        {"median_ns", "Median", WP_AS_TIME_NS, 0, NULL},
        {"max_ns", "Max", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"gpu_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"idle_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"", "Idle", WP_AS_PERCENT, WP_FOR_PEOPLE, NULL},
        {"tokens", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        {"tokens_per_s", "Tokens/s", WP_AS_COUNT, 0, NULL},
        {"layers", "Layers", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"layer_kernels", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        {"layer_ns", "A layer", WP_AS_TIME_NS, WP_OPTIONAL, NULL}};
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, key, title);
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    return table;
}

static void say_left_out(const struct wp_view *view, struct wp_section *table, size_t count)
{
    if (count <= table->rows.count)
        return;
    table->left_out = wp_doc_printf(view->doc, "and %zu more", count - table->rows.count);
    table->footer = wp_doc_printf(view->doc, "%s; --max-stat-num 0 shows all", table->left_out);
}

void wp_view_step_groups(const struct wp_view *view, const struct wp_steps *steps)
{
    struct wp_section *table = start_groups(view, "step_kinds", NULL);
    for (size_t k = 0; k < WP_STEP_KINDS; k++)
        if (steps->kinds[k].count > 0)
            add_group(view, steps, &steps->kinds[k], table);
    wp_hide_empty_columns(table);
    if (wp_is_for_people(view->style) && table->rows.count == steps->group_count)
        return;
    table = start_groups(view, "step_batches", steps->are_marked ? "By batch" : "By phase");
    for (size_t g = 0; g < wp_rows_shown(view, steps->group_count); g++)
        add_group(view, steps, &steps->groups[g], table);
    wp_hide_empty_columns(table);
    say_left_out(view, table, steps->group_count);
}

static void list_steps(const struct wp_view *view, const struct wp_profile *profile,
                       const struct wp_steps *steps)
{
    bool is_for_people = wp_is_for_people(view->style);
    static const struct wp_column columns[] = {
        {"step", "Step", WP_AS_ID, 0, NULL},
        {"name", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"kind", "Kind", WP_AS_TEXT, 0, NULL},
        {"wall_ns", "Wall", WP_AS_TIME_NS, 0, NULL},
        {"gpu_ns", "GPU time", WP_AS_TIME_NS, 0, NULL},
        {"idle_ns", "Idle", WP_AS_TIME_NS, 0, NULL},
        {"host_ns", "Host time", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"kernels", "Kernels", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"batch", "Batch", WP_AS_COUNT, 0, NULL},
        {"tokens", "Tokens", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"tokens_per_s", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        {"rank", "Slowest rank", WP_AS_ID, 0, NULL},
        {"phase", "Phase", WP_AS_ID, 0, NULL},
        {"from_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"usual_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"is_slow", "", WP_AS_FLAG, WP_FOR_PROGRAMS, NULL},
        {"", "Marker", WP_AS_TEXT, WP_FOR_PEOPLE | WP_OPTIONAL, NULL}};
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, "steps", NULL);
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    view->doc->csv_section = table;
    size_t shown = wp_rows_shown(view, steps->selected_count);
    for (size_t s = 0; s < steps->count && shown > 0; s++) {
        const struct wp_job_step *step = &steps->items[s];
        if (!step->is_selected)
            continue;
        shown--;
        const struct wp_cell cells[] = {
            wp_cell_number(step->number), wp_cell_text(step->name),
            wp_step_kind_cell(view, steps, step->marker.kind), wp_cell_number(step->times.wall_ns),
            wp_cell_number(step->times.gpu_ns), wp_cell_number(step->times.idle_ns),
            wp_cell_number(step->times.host_ns), wp_cell_number(step->times.kernel_count),
            wp_cell_of_uint(step->marker.batch), wp_cell_of_uint(step->marker.tokens),
            wp_cell_number(wp_tokens_per_s(step)),
            wp_cell_number_if(!is_for_people || profile->ranks.count > 1, step->rank),
            wp_step_phase_cell(view, steps, step->phase), wp_cell_number(step->times.from_ns),
            wp_cell_number(step->usual_ns), wp_cell_flag(step->is_slow),
            /* An engine's marker says no more than the columns do. */
            wp_cell_text(step->marker.batch == WP_NONE ? step->name : NULL)};
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_empty_columns(table);
    say_left_out(view, table, steps->selected_count);
}

static double excess_of(const struct wp_job_step *step)
{
    return step->times.wall_ns - step->usual_ns;
}

/* Gives the slowest of the slow steps, and returns how many there are in all. */
static size_t find_slowest(const struct wp_steps *steps,
                           const struct wp_job_step *slowest[MAX_SLOW])
{
    size_t count = 0;
    for (size_t s = 0; s < steps->count; s++) {
        const struct wp_job_step *step = &steps->items[s];
        if (!step->is_slow)
            continue;
        size_t at = WP_MIN(count, (size_t)MAX_SLOW);
        for (count++; at > 0 && excess_of(slowest[at - 1]) < excess_of(step); at--)
            if (at < MAX_SLOW)
                slowest[at] = slowest[at - 1];
        if (at < MAX_SLOW)
            slowest[at] = step;
    }
    return count;
}

/* Names the largest part of a slow step's excess. */
static const char *describe_excess(const struct wp_view *view, const struct wp_job_step *step)
{
    double excess_ns = excess_of(step);
    /* Totals have no idle time, so all of their excess is work. */
    double idle_ns = isnan(step->times.idle_ns) ? 0 : step->times.idle_ns - step->usual_idle_ns;
    double unrecorded_ns = step->times.unrecorded_ns - step->usual_unrecorded_ns;
    double work_ns = excess_ns - idle_ns - unrecorded_ns;
    const char *most = number_text(view, WP_AS_TIME_NS,
                                   fmin(fmax(fmax(idle_ns, work_ns), unrecorded_ns), excess_ns));
    if (unrecorded_ns > fmax(idle_ns, work_ns))
        return wp_doc_printf(view->doc, "the trace lacks kernels for %s longer", most);
    return wp_doc_printf(view->doc, "the GPU %s %s longer", idle_ns > work_ns ? "idles" : "works",
                         most);
}

const char *wp_slow_step_text(const struct wp_view *view, const struct wp_profile *profile,
                              const struct wp_job_step *step)
{
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "takes %s", number_text(view, WP_AS_TIME_NS, step->times.wall_ns));
    if (profile->ranks.count > 1)
        wp_buffer_printf(&text, " on rank %u", step->rank);
    wp_buffer_printf(&text, " and its likes %s: %s%s",
                     number_text(view, WP_AS_TIME_NS, step->usual_ns), describe_excess(view, step),
                     step->compiles ? ", and the host compiles" : "");
    return wp_doc_take(view->doc, &text);
}

const char *wp_step_options(const struct wp_view *view, const struct wp_steps *steps,
                            const struct wp_job_step *step)
{
    return isnan(wp_step_phase_cell(view, steps, step->phase).number)
               ? wp_doc_printf(view->doc, "--step %u", step->number)
               : wp_doc_printf(view->doc, "--phase %u --step %u", step->phase, step->number);
}

static void describe_slowest(const struct wp_view *view, const struct wp_profile *profile,
                             const struct wp_steps *steps, size_t most)
{
    const struct wp_job_step *slowest[MAX_SLOW] = {0};
    size_t count = find_slowest(steps, slowest);
    size_t shown = WP_MIN(count, most);
    for (size_t i = 0; i < shown; i++) {
        const char *text =
            wp_doc_printf(view->doc, "%s %s", wp_step_options(view, steps, slowest[i]),
                          wp_slow_step_text(view, profile, slowest[i]));
        if (i + 1 == shown && count > shown)
            text = wp_doc_printf(view->doc, "%s; %zu more %s slow", text, count - shown,
                                 wp_plural(count - shown, "is", "are"));
        wp_doc_line(view->doc, wp_brief_facts(view), i == 0 ? "Slow" : "", text);
    }
}

void wp_view_steps(const struct wp_view *view, const struct wp_profile *profile,
                   const struct wp_steps *steps)
{
    if (!steps->are_marked)
        wp_doc_note(view->doc, WP_NOTE_UNMARKED_STEPS, wp_unmarked_steps_text);
    wp_view_step_groups(view, steps);
    list_steps(view, profile, steps);
    if (!wp_is_for_people(view->style))
        return;
    describe_slowest(view, profile, steps, MAX_SLOW);
    wp_view_work_outside_steps(view, steps);
}

void wp_view_work_outside_steps(const struct wp_view *view, const struct wp_steps *steps)
{
    if (steps->outside_ns > NOTICEABLE * steps->gpu_ns)
        wp_doc_line(view->doc, wp_brief_facts(view), "Outside",
                    wp_doc_printf(
                        view->doc, "%s of the GPU time was launched in no step",
                        number_text(view, WP_AS_PERCENT, 100 * steps->outside_ns / steps->gpu_ns)));
}

static const char *describe_kind(const struct wp_view *view, const struct wp_step_group *kind)
{
    struct wp_buffer text = {0};
    bool has_kind = kind->kind != WP_STEP_OTHER;
    const char *word = kind->kind == WP_STEP_TRAIN ? "training" : wp_step_kind_words[kind->kind];
    wp_buffer_printf(&text, "%zu%s%s %s of %s%s", kind->count, has_kind ? " " : "",
                     has_kind ? word : "", wp_plural(kind->count, "step", "steps"),
                     number_text(view, WP_AS_TIME_NS, kind->median_ns),
                     kind->count > 1 ? " (median)" : "");
    if (kind->batch != WP_NONE)
        wp_buffer_printf(&text, ", batch %u", kind->batch);
    if (!isnan(kind->tokens_per_s))
        wp_buffer_printf(&text, ", %s tokens/s",
                         number_text(view, WP_AS_COUNT, round(kind->tokens_per_s)));
    /* A marker that tells no kind may as well lie around several passes through a model. */
    if (kind->layer_count > 0)
        wp_buffer_printf(&text, "; %zu %s of %.0f kernels, %s each", kind->layer_count,
                         has_kind ? "layers" : "layers or passes", kind->layer_kernels,
                         number_text(view, WP_AS_TIME_NS, kind->layer_ns));
    return wp_doc_take(view->doc, &text);
}

void wp_view_step_kinds(const struct wp_view *view, const struct wp_profile *profile,
                        const struct wp_steps *steps)
{
    if (!wp_is_for_people(view->style)) {
        wp_view_step_groups(view, steps);
        return;
    }
    const char *label = "Steps";
    for (size_t k = 0; k < WP_STEP_KINDS; k++) {
        if (steps->kinds[k].count == 0)
            continue;
        wp_doc_line(view->doc, wp_brief_facts(view), label, describe_kind(view, &steps->kinds[k]));
        label = "";
    }
    describe_slowest(view, profile, steps, 1);
}
