#include "analysis/diagnosis/rules/recorded_parts.h"

/* A note on a whole run, or one that an export has kept, does not say which ranks it is about. */
static bool may_any_lack_work(const struct wp_profile *profile)
{
    bool is_known = false;
    for (size_t r = 0; r < profile->ranks.count; r++)
        is_known |= profile->ranks.items[r].may_lack_work;
    for (size_t n = 0; n < profile->notes.count; n++) {
        const struct wp_note *note = &profile->notes.items[n];
        if (is_known ? note->kind == WP_NOTE_UNFINISHED_RUN : wp_note_tells_of_lost_work(note))
            return true;
    }
    return false;
}

/* Ranks that were all cut at the same point, as when the job was killed, can still be compared. */
static void leave_out_cut_ranks(const struct wp_rule_context *context, double *parts)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    bool is_any_suspect = may_any_lack_work(profile);
    bool has_suspects = is_any_suspect;
    for (size_t r = 0; r < profile->ranks.count; r++)
        has_suspects |= profile->ranks.items[r].may_lack_work;
    double *launches = has_suspects ? WP_NEW(context->arena, double, profile->ranks.count) : NULL;
    double most = 0;
    for (size_t i = 0, r = 0; launches && i < context->selection->count; i++) {
        size_t d = wp_selected(context->selection, i);
        r = wp_rank_of_dispatch_from(profile, d, r);
        launches[r] += isnan(all->duration_ns[d]) ? 0 : wp_dispatch_weight(all, d);
        most = fmax(most, launches[r]);
    }
    for (size_t r = 0; launches && r < profile->ranks.count; r++)
        if ((is_any_suspect || profile->ranks.items[r].may_lack_work) &&
            launches[r] < WP_SHARE(WHOLE_RECORDING) * most)
            parts[r] = 0;
}

const double *wp_recorded_parts(const struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_rank_track *tracks = context->totals.tracks.items;
    size_t count = context->totals.tracks.count;
    double *parts = WP_NEW(context->arena, double, profile->ranks.count);
    double most_steps = 0;
    double longest_ns = 0;
    if (!parts)
        return NULL;
    for (size_t t = 0; t < count; t++) {
        most_steps = fmax(most_steps, tracks[t].step_count);
        longest_ns = fmax(longest_ns, (double)tracks[t].end_ns - (double)tracks[t].start_ns);
    }
    /* Servers that were recorded for equally long may well take different numbers of steps. */
    for (size_t t = 0; t < count; t++) {
        double *part = &parts[wp_rank_index(profile, tracks[t].rank)];
        bool is_shorter = (double)tracks[t].end_ns - (double)tracks[t].start_ns <
                          WP_SHARE(WHOLE_RECORDING) * longest_ns;
        *part = fmax(
            *part, is_shorter && tracks[t].step_count > 0 ? tracks[t].step_count / most_steps : 1);
    }
    leave_out_cut_ranks(context, parts);
    return parts;
}
