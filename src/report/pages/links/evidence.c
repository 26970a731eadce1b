#include "report/pages/links/evidence.h"

#include "report/pages/links/held.h"

wp_status wp_read_evidence(struct wp_arena *arena, const struct wp_stanza **evidence,
                           struct wp_error *err)
{
    WP_TRY(wp_stanzas_builtin("evidence.txt", arena, evidence, err));
    for (const struct wp_stanza *stanza = *evidence; stanza; stanza = stanza->next)
        WP_TRY(wp_stanza_check(stanza, "occupancy copies", "metrics launch", err));
    return WP_OK;
}

const char *wp_text_named(const struct wp_finding *finding, const char *name)
{
    const struct wp_finding_value *value = wp_finding_value(finding, wp_span_of(name));
    return value ? value->text : NULL;
}

wp_listed_items wp_listed_under(const struct wp_stanza *evidence, const struct wp_finding *finding,
                                const char *key, struct wp_arena *arena)
{
    const char *resource = wp_text_named(finding, "resource");
    wp_listed_items items = {0};
    for (const struct wp_stanza *stanza = evidence; stanza; stanza = stanza->next) {
        if (!wp_text_equal(stanza->name, finding->rule->id) &&
            !(resource && wp_text_equal(stanza->name, resource)))
            continue;
        for (const struct wp_entry *entry = stanza->entries; entry; entry = entry->next) {
            if (!wp_text_equal(entry->key, key) ||
                (entry->qualifiers[0] && !wp_finding_value(finding, wp_span_of(entry->qualifiers))))
                continue;
            struct wp_span rest = wp_span_of(entry->value);
            for (struct wp_span item; wp_span_next_word(&rest, "|", &item);)
                (void)WP_ARENA_PUSH(arena, &items, wp_span_trim(item));
        }
    }
    return items;
}

bool wp_is_listed_metric(wp_listed_items metrics, const struct wp_section *table,
                         const struct wp_row *row)
{
    for (size_t m = 0; m < metrics.count; m++)
        if (wp_is_measured_metric(table, row, metrics.items[m]))
            return true;
    return false;
}

static const char *const HOST_VALUES[] = {"call", "wait", "host"};

bool wp_names_host_row(const struct wp_finding *finding)
{
    for (size_t v = 0; v < WP_COUNT(HOST_VALUES); v++)
        if (wp_text_named(finding, HOST_VALUES[v]))
            return true;
    return false;
}

struct wp_row *wp_host_row_of(const struct wp_finding *finding, struct wp_section **table)
{
    struct wp_section *first = *table;
    for (size_t v = 0; v < WP_COUNT(HOST_VALUES); v++) {
        const char *name = wp_text_named(finding, HOST_VALUES[v]);
        for (*table = first; name && *table; *table = wp_next_on_page(*table)) {
            struct wp_row *row = wp_row_with_text(*table, name);
            if (row)
                return row;
        }
    }
    return NULL;
}
