
#include "read/join/join.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text/short_list.h"
#include "read/join/join_match.h"
#include "read/join/join_times.h"
#include "read/join/reconcile.h"
#include "read/sink/sieve.h"

struct join {
    struct wp_read_state *state;
    struct wp_raw_pass *passes;
    size_t pass_count;
    size_t first; /* the index in the profile of the rank's first dispatch */
    struct wp_matches matches;
};

/* Fills in the registers, and the sizes and GPU if need be, which older traces lack. */
static wp_status complete_site(const struct join *join, size_t dispatch,
                               struct wp_site_numbers *site, struct wp_error *err)
{
    struct wp_profile *profile = join->state->profile;
    struct wp_launch_config launch = *wp_launch_config_at(profile, site->config);
    for (size_t p = 0; p < join->pass_count && launch.vgprs == WP_NONE; p++) {
        uint32_t row = wp_row_in(&join->matches, p, dispatch);
        const struct wp_dispatches *records = &join->passes[p].records;
        const struct wp_launch_config *other =
            row == WP_NONE ? NULL : wp_launch_config_at(profile, records->config[row]);
        if (!other ||
            (other->vgprs == WP_NONE && (launch.grid != WP_NO_GRID || other->grid == WP_NO_GRID)))
            continue;
        launch = launch.grid == WP_NO_GRID ? *other : launch;
        launch.vgprs = other->vgprs;
        launch.agprs = other->agprs;
        launch.sgprs = other->sgprs;
        site->config = wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch));
        if (wp_queue_at(profile, site->queue)->gpu == WP_NONE)
            site->queue = records->queue[row];
    }
    return site->config == WP_NONE ? wp_fail_memory(err) : WP_OK;
}

/* A dispatch takes its attributes from the first pass that has any for it. */
static wp_status take_attributes(const struct join *join, struct wp_error *err)
{
    struct wp_dispatches *all = &join->state->profile->dispatches;
    for (size_t p = 0; p < join->pass_count; p++) {
        const uint32_t *sets = join->passes[p].records.attributes;
        if (!sets)
            continue;
        WP_TRY(wp_dispatches_reserve(all, 0, WP_ATTRIBUTE_SETS, err));
        for (size_t d = 0; d < join->matches.dispatches.count; d++) {
            uint32_t row = wp_row_in(&join->matches, p, d);
            if (row != WP_NONE && all->attributes[join->first + d] == WP_NO_ATTRIBUTES)
                all->attributes[join->first + d] = sets[row];
        }
    }
    return WP_OK;
}

/* Correlations come from the first pass, which is the one that the host's calls belong to. */
static wp_status add_dispatches(const struct join *join, struct wp_error *err)
{
    struct wp_dispatches *all = &join->state->profile->dispatches;
    const struct wp_dispatches *first = &join->passes->records;
    WP_TRY(wp_dispatches_reserve(all, join->matches.dispatches.count,
                                 first->correlation ? WP_CORRELATIONS : 0, err));
    for (size_t d = 0; d < join->matches.dispatches.count; d++) {
        struct wp_joined known = join->matches.dispatches.items[d];
        uint32_t first_row = wp_row_in(&join->matches, 0, d);
        if (join->passes->role == WP_FILE_TRACE && first_row != WP_NONE)
            known = (struct wp_joined){0, first_row, WP_NONE};
        const struct wp_dispatches *records = &join->passes[known.pass].records;
        struct wp_site_numbers site = {.config = records->config[known.row],
                                       .queue = records->queue[known.row]};
        struct wp_record record = {
            .id = records->id[known.row] == WP_NO_ID ? d : records->id[known.row],
            .correlation = first->correlation && first_row != WP_NONE
                               ? first->correlation[first_row]
                               : WP_NO_ID};
        if (join->passes->role == WP_FILE_TRACE)
            WP_TRY(complete_site(join, d, &site, err));
        wp_put_record(all, &record, site);
    }
    return take_attributes(join, err);
}

/* Moves the counters of a pass to the profile. `rows` is as in struct wp_pass. */
static wp_status move_counters(struct join *join, size_t number, const uint32_t *rows,
                               struct wp_error *err)
{
    struct wp_profile *profile = join->state->profile;
    struct wp_raw_pass *raw = &join->passes[number];
    if (raw->values_per_record == 0 || (raw->records.count == 0 && join->pass_count > 1))
        return WP_OK;
    struct wp_pass pass = {.name = raw->name,
                           .first_dispatch = join->first,
                           .dispatch_count = profile->dispatches.count - join->first,
                           .rows = rows,
                           .store = raw->store};
    uint32_t id = (uint32_t)profile->passes.count;
    if (!WP_PUSH(&profile->passes, pass))
        return wp_fail_memory(err);
    raw->store = (struct wp_counter_store){0};
    for (size_t c = 0; c < raw->counter_count; c++) {
        const struct wp_pass_counter *counter = &raw->counters[c];
        WP_TRY(wp_profile_add_counter(profile, wp_span_of(counter->name),
                                      counter->column == WP_NONE ? WP_NONE : id, counter->column,
                                      err));
    }
    return WP_OK;
}

/* Tells whether it is a loss if this pass lacks a dispatch. A merged file that lacks a dispatch
 * costs nothing while the files of its passes have it. */
static bool must_have_all(const struct join *join, size_t pass)
{
    enum wp_file_role role = join->passes[pass].role;
    bool has_own_passes = role == WP_FILE_MERGED && pass + 1 < join->pass_count &&
                          join->passes[pass + 1].role == WP_FILE_PASS;
    return role != WP_FILE_TIMESTAMPS && role != WP_FILE_TRACE && !has_own_passes;
}

static wp_status note_unmatched(const struct join *join, struct wp_error *err)
{
    struct wp_short_list names = {.max_shown = 3};
    for (size_t p = 0; p < join->pass_count; p++)
        if (must_have_all(join, p) &&
            join->passes[p].records.count < join->matches.dispatches.count)
            (void)wp_short_list_add(&names, join->passes[p].name);
    if (names.count == 0)
        return WP_OK;

    size_t lacking = 0;
    const struct wp_dispatches *all = &join->state->profile->dispatches;
    const uint64_t *ids = all->id + all->count - join->matches.dispatches.count;
    uint64_t example = 0;
    for (size_t d = 0; d < join->matches.dispatches.count; d++) {
        size_t p = 0;
        while (p < join->pass_count &&
               (wp_row_in(&join->matches, p, d) != WP_NONE || !must_have_all(join, p)))
            p++;
        if (p < join->pass_count && lacking++ == 0)
            example = ids[d];
    }
    struct wp_read_state *state = join->state;
    const char *listed = wp_short_list_finish(&names, &state->scratch);
    WP_TRY(wp_arena_status(&state->scratch, err));
    return wp_profile_note(state->profile, err, WP_NOTE_UNMATCHED_DISPATCHES,
                           "%zu of %zu dispatches %s counters (%sid %" PRIu64
                           "): not found in %s. The passes did not all record the same launches.",
                           lacking, join->matches.dispatches.count, lacking == 1 ? "lacks" : "lack",
                           lacking == 1 ? "" : "the first has ", example, listed);
}

static wp_status note_missing_times(const struct join *join, struct wp_error *err)
{
    struct wp_profile *profile = join->state->profile;
    size_t count = profile->dispatches.count - join->first + wp_dropped_count(join->state);
    size_t untimed = 0;
    for (size_t d = join->first; d < profile->dispatches.count; d++)
        untimed += isnan(profile->dispatches.duration_ns[d]) ? 1 : 0;
    if (untimed <= join->state->false_times)
        return WP_OK;
    const char *cause = "no file has start and end times (rocprof needs --timestamp on)";
    for (size_t p = 0; p < join->pass_count; p++) {
        if (join->passes[p].has_times)
            cause = "the timestamps are empty, or the end does not follow the start";
        if (join->passes[p].has_rounded_times) {
            cause = "the timestamps were rounded to a few digits, as a spreadsheet does when it "
                    "saves a file; use the original";
            break;
        }
    }
    return wp_profile_note(profile, err, WP_NOTE_UNUSABLE_TIMES,
                           "%zu of %zu dispatches %s no usable time: %s. Times and rates leave "
                           "%s out.",
                           untimed, count, untimed == 1 ? "has" : "have", cause,
                           untimed == 1 ? "it" : "them");
}

/* With nothing to match it to, a pass's columns become the profile's as they are. */
static wp_status adopt_only_pass(struct join *join, struct wp_error *err)
{
    struct wp_dispatches *records = &join->passes->records;
    if (records->count == 0)
        return WP_OK;
    for (size_t r = 0; !join->passes->has_own_ids && r < records->count; r++)
        records->id[r] = records->id[r] == WP_NO_ID ? r : records->id[r];
    WP_TRY(wp_dispatches_append(&join->state->profile->dispatches, records, err));
    WP_TRY(move_counters(join, 0, NULL, err));
    return join->passes->bounds.are_known ? WP_OK : note_missing_times(join, err);
}

static wp_status note_untraced(const struct join *join, struct wp_error *err)
{
    size_t untraced = join->matches.dispatches.count - join->passes->records.count;
    /* A file with a trace and counters is two passes, and has its own note if it is cut short. */
    if (join->passes->role != WP_FILE_TRACE || untraced == 0 ||
        strcmp(join->passes[0].name, join->passes[join->pass_count - 1].name) == 0)
        return WP_OK;
    return wp_profile_note(join->state->profile, err, WP_NOTE_UNTRACED_DISPATCHES,
                           "%zu of %zu dispatches are not in %s. They count towards their kernels "
                           "with the times of another run, and are not on the timeline.",
                           untraced, join->matches.dispatches.count, join->passes->name);
}

/* Where launches were left out on purpose, only a pairing that may be wrong is worth a note. */
static wp_status note_guess(const struct join *join, struct wp_error *err)
{
    if (!join->matches.guessed)
        return WP_OK;
    return wp_profile_note(join->state->profile, err, WP_NOTE_UNMATCHED_DISPATCHES,
                           "%s has only some launches of a kernel, and their ids do not fit the "
                           "trace. They are taken for the first ones, which they may not be.",
                           join->matches.guessed);
}

static wp_status run_join(struct join *join, bool by_grid, struct wp_error *err)
{
    if (join->pass_count == 1 && !join->state->is_workload)
        return adopt_only_pass(join, err);
    WP_TRY(wp_reconcile_passes(join->state, err));
    WP_TRY(wp_match_passes(join->state, by_grid, &join->matches, err));
    if (join->matches.dispatches.count == 0)
        return WP_OK;
    WP_TRY(add_dispatches(join, err));
    for (size_t p = 0; p < join->pass_count; p++)
        WP_TRY(move_counters(join, p, join->matches.rows[p], err));
    WP_TRY(wp_join_times(join->state, &join->matches, join->first, err));
    WP_TRY(join->state->is_sampled ? note_guess(join, err) : note_unmatched(join, err));
    WP_TRY(note_untraced(join, err));
    return note_missing_times(join, err);
}

wp_status wp_join_passes(struct wp_read_state *state, bool by_grid, struct wp_error *err)
{
    struct join join = {.state = state,
                        .passes = state->passes.items,
                        .pass_count = state->passes.count,

                        .first = state->profile->dispatches.count};
    wp_status status = join.pass_count > 0 ? run_join(&join, by_grid, err) : WP_OK;
    free(join.matches.dispatches.items);
    return status;
}
