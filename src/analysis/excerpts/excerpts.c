#include "analysis/excerpts/excerpts.h"

#include "analysis/diagnosis/finding_location.h"
#include "analysis/diagnosis/rules/binary/code_that_ran.h"
#include "analysis/excerpts/making.h"
#include "analysis/hotspots/source_lines.h"
#include "analysis/hotspots/source_text.h"

enum {
    MAX_ROWS_AND_LINES = 24000, /* of all excerpts */
    MIN_ROWS = 150,
    MAX_UNMEASURED_KERNELS = 20
};

struct gathering {
    struct wp_excerpts *excerpts;
    struct wp_arena *arena;
    size_t size;              /* the rows and lines so far */
    struct wp_excerpt *begun; /* by the number that a reader of code gives its visitor */
};

/* Each kernel may have a third of what is left, so that the later ones still get their hot part. */
static wp_status add_excerpt(struct gathering *all, struct wp_excerpt excerpt,
                             const struct wp_listing *listing, const struct wp_hot_kernel *hot,
                             struct wp_error *err)
{
    if (all->excerpts->list.count == WP_MAX_EXCERPTS || all->size >= MAX_ROWS_AND_LINES) {
        all->excerpts->left_out++;
        return WP_OK;
    }
    size_t max_rows = WP_MIN((MAX_ROWS_AND_LINES - all->size) / 3, WP_MAX_EXCERPT_ROWS);
    WP_TRY(wp_excerpt_of(listing, hot, WP_MAX(max_rows, MIN_ROWS), all->arena, &excerpt, err));
    for (size_t e = 0; e < all->excerpts->list.count; e++)
        excerpt.ordinal += all->excerpts->list.items[e].number == excerpt.number ? 1 : 0;
    all->size += excerpt.rows.count + excerpt.lines.count;
    if (excerpt.rows.count > 0)
        WP_TRY_ALLOC(WP_ARENA_PUSH(all->arena, &all->excerpts->list, excerpt), err);
    return WP_OK;
}

static wp_status take_code(void *user_data, size_t worker, size_t index,
                           const struct wp_listing *listing, const struct wp_code_result *result,
                           struct wp_error *err)
{
    struct gathering *all = user_data;
    (void)worker;
    return result->outcome == WP_CODE_READ ? add_excerpt(all, all->begun[index], listing, NULL, err)
                                           : WP_OK;
}

static wp_status find_texts(struct gathering *all, struct wp_source_search search,
                            struct wp_error *err)
{
    search.keeps_indentation = true;
    for (size_t e = 0; e < all->excerpts->list.count; e++) {
        const struct wp_excerpt *excerpt = &all->excerpts->list.items[e];
        for (size_t i = 0; i < excerpt->lines.count; i++) {
            struct wp_excerpt_line *line = &excerpt->lines.items[i];
            WP_TRY(wp_want_source_text(&search, line->place.file, line->place.number, &line->text,
                                       all->arena, err));
        }
    }
    return wp_find_source_texts(&search, all->arena, err);
}

/* A finding that names no instruction itself is marked where its kernel's measurements put it. */
static void add_mark(struct wp_excerpt *excerpt, const struct wp_finding *finding,
                     const struct wp_hotspots *hotspots, struct wp_arena *arena)
{
    struct wp_excerpt_mark mark = {finding,
                                   {finding->file, finding->line},
                                   finding->offset,
                                   .instruction = finding->instruction};
    if (!finding->instruction) {
        const struct wp_hot_instruction *found =
            wp_locate_finding(hotspots, excerpt->number, finding->rule).instruction;
        if (!found)
            return;
        mark = (struct wp_excerpt_mark){finding,
                                        {found->line->file, found->line->number},
                                        found->offset,
                                        .instruction = found->text};
    }
    (void)WP_ARENA_PUSH(arena, &excerpt->marks, mark);
}

static void add_marks_of_run(struct wp_excerpt *excerpt, const struct wp_profile *profile,
                             const struct wp_diagnosis *diagnosis, struct wp_arena *arena)
{
    for (size_t c = 0; c < diagnosis->cause_count; c++) {
        struct wp_cause cause = wp_unexplained(diagnosis->causes[c]);
        for (size_t i = 0; cause.kind != WP_CAUSE_SET_APART && i < cause.count; i++) {
            uint32_t kernel = cause.findings[i].kernel;
            if (kernel != WP_NONE && profile->kernel_order[kernel] == excerpt->number)
                add_mark(excerpt, &cause.findings[i], diagnosis->hotspots, arena);
        }
    }
}

/* Gives what the findings rest on: a trace rather than samples, and of several the hottest. */
static const struct wp_hot_kernel *measured_kernel(const struct wp_hotspots *hotspots,
                                                   uint32_t number)
{
    const struct wp_hot_kernel *traced = hotspots ? wp_traced_kernel(hotspots, number) : NULL;
    return traced || !hotspots ? traced : wp_sampled_kernel(hotspots, number);
}

static wp_status add_measured(struct gathering *all, const struct wp_profile *profile,
                              const struct wp_diagnosis *diagnosis, bool are_marked,
                              struct wp_error *err)
{
    const struct wp_hotspots *hotspots = diagnosis->hotspots;
    for (size_t k = 0; hotspots && k < hotspots->traced_count + hotspots->count; k++) {
        const struct wp_hot_kernel *hot = k < hotspots->traced_count
                                              ? &hotspots->traced[k]
                                              : &hotspots->kernels[k - hotspots->traced_count];
        struct wp_excerpt excerpt = {.number = hot->top_index,
                                     .name = hotspots->profile->kernels.keys.items[hot->kernel]};
        if (hot == measured_kernel(hotspots, hot->top_index))
            add_marks_of_run(&excerpt, profile, diagnosis, all->arena);
        if (are_marked == (excerpt.marks.count > 0))
            WP_TRY(add_excerpt(all, excerpt, &hotspots->listing, hot, err));
    }
    return WP_OK;
}

static wp_status add_unmeasured(struct gathering *all, const struct wp_profile *profile,
                                const struct wp_kernel_stats *kernels,
                                const struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    uint32_t chosen[MAX_UNMEASURED_KERNELS];
    struct wp_excerpt begun[MAX_UNMEASURED_KERNELS];
    size_t count = 0;
    for (size_t i = 0; profile->code_files && i < kernels->count; i++) {
        uint32_t kernel = kernels->rows[i].kernel;
        uint32_t number = profile->kernel_order[kernel];
        if (!wp_has_own_code(profile, kernel) || measured_kernel(diagnosis->hotspots, number))
            continue;
        if (count == MAX_UNMEASURED_KERNELS) {
            all->excerpts->left_out++;
            continue;
        }
        begun[count] = (struct wp_excerpt){number, .name = profile->kernels.keys.items[kernel],
                                           .target = profile->code_files[kernel].target};
        add_marks_of_run(&begun[count], profile, diagnosis, all->arena);
        chosen[count++] = kernel;
    }
    struct wp_unread_code unread = {0}; /* the diagnosis tells of it */
    all->begun = begun;
    wp_status status =
        wp_read_code_that_ran(&(struct wp_code_request){profile, chosen, count, take_code, all},
                              all->arena, &unread, err);
    all->begun = NULL;
    return status;
}

wp_status wp_excerpts_of_run(const struct wp_profile *profile,
                             const struct wp_kernel_stats *kernels,
                             const struct wp_diagnosis *diagnosis,
                             const wp_strings *source_directories, struct wp_arena *arena,
                             struct wp_excerpts *excerpts, struct wp_error *err)
{
    struct gathering all = {.excerpts = excerpts, .arena = arena};
    *excerpts = (struct wp_excerpts){0};
    WP_TRY(add_measured(&all, profile, diagnosis, true, err));
    WP_TRY(add_unmeasured(&all, profile, kernels, diagnosis, err));
    WP_TRY(add_measured(&all, profile, diagnosis, false, err));
    WP_TRY(wp_arena_status(arena, err));
    return find_texts(&all, wp_search_with_copies(&profile->thread_traces, source_directories),
                      err);
}

wp_status wp_excerpts_of_binary(const struct wp_inspection *inspection,
                                const wp_strings *source_directories, struct wp_arena *arena,
                                struct wp_excerpts *excerpts, struct wp_error *err)
{
    struct gathering all = {excerpts, arena, 0, WP_NEW(arena, struct wp_excerpt, WP_MAX_EXCERPTS)};
    const struct wp_inspected **first =
        WP_NEW(arena, const struct wp_inspected *, inspection->names.keys.count);
    uint32_t kernels[WP_MAX_EXCERPTS];
    size_t count = 0;
    *excerpts = (struct wp_excerpts){0};
    WP_TRY_ALLOC(all.begun && first, err);
    for (size_t r = 0; r < 2 * inspection->count; r++) {
        bool is_first_round = r < inspection->count;
        const struct wp_inspected *row =
            &inspection->rows[is_first_round ? r : r - inspection->count];
        if (row->reading && !first[row->name])
            first[row->name] = row;
        if (!row->reading || is_first_round != (row == first[row->name]))
            continue;
        if (count == WP_MAX_EXCERPTS) {
            excerpts->left_out += is_first_round ? 1 : 0;
            continue;
        }
        all.begun[count] = (struct wp_excerpt){inspection->kernel_order[row->name],
                                               .name = inspection->names.keys.items[row->name],
                                               .target = row->target};
        for (size_t f = 0; f < row->reading->finding_count; f++)
            add_mark(&all.begun[count], &row->reading->findings[f], NULL, arena);
        kernels[count++] = row->kernel;
    }
    WP_TRY(wp_arena_status(arena, err));
    if (count > 0)
        WP_TRY(wp_read_kernels(&inspection->binary, kernels, count, 1, take_code, &all, err));
    return find_texts(&all, (struct wp_source_search){.directories = source_directories}, err);
}
