/* What the commands that show counters say about those that cannot be trusted. */
#include "analysis/launch_audit.h"
#include "cli/commands.h"

wp_status want_audited_counters(struct context *context, struct wp_error *err)
{
    return wp_want_witnesses(&context->counters) && wp_want_compared_counters(&context->counters)
               ? WP_OK
               : wp_fail_memory(err);
}

static void note_faults(struct wp_document *doc, const struct wp_profile *profile,
                        const struct wp_launch_audit *audit)
{
    const struct wp_finding *first = audit->faults;
    const uint32_t *places = profile->kernel_places;
    for (size_t i = 1; i < audit->count; i++)
        first = places[audit->faults[i].kernel] < places[first->kernel] ? &audit->faults[i] : first;
    wp_doc_note(doc, "doubtful-counters",
                wp_doc_printf(doc, "Kernel %u: %s %s%s", places[first->kernel], first->evidence,
                              first->advice,
                              audit->count > 1 ? " `waveprof analyze` has more such faults." : ""));
}

wp_status audit_counters(struct context *context, const struct loaded *loaded,
                         struct wp_tables *tables, struct wp_error *err)
{
    struct wp_document *doc = &context->doc;
    struct wp_dead_counters dead =
        wp_mark_uncounted(&loaded->selection, context->machine.simd, tables);
    if (dead.dead > 0)
        wp_doc_note(doc, "dead-counters",
                    wp_doc_printf(
                        doc, "%s is 0 in %zu of %zu dispatches that ran: they were not counted. %s",
                        dead.witness, dead.dead, dead.counted,
                        wp_dead_counter_remedy(loaded->profile)));
    struct wp_launch_audit audit;
    WP_TRY(wp_audit_launches(&loaded->selection, &loaded->device, context->machine, &context->arena,
                             &audit, err));
    if (audit.count > 0)
        note_faults(doc, loaded->profile, &audit);
    if (audit.is_tainted)
        wp_cast_doubt(tables, "doubtful: it includes dispatches whose counters are out of line");
    return WP_OK;
}
