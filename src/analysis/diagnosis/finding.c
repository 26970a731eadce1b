#include "analysis/diagnosis/finding.h"

#include <math.h>

struct wp_finding wp_empty_finding(const struct wp_rule *rule, uint32_t kernel,
                                   struct wp_arena *arena)
{
    return (struct wp_finding){.rule = rule,
                               .bound_ns = NAN,
                               .kernel = kernel,
                               .rank = WP_NONE,
                               .launch = WP_NONE,
                               .collective_row = WP_NONE,
                               .arena = arena};
}

void wp_put_value(struct wp_finding *finding, struct wp_finding_value value)
{
    if (finding->arena && !wp_finding_value(finding, wp_span_of(value.name)))
        (void)WP_ARENA_PUSH(finding->arena, &finding->values, value);
}

void wp_put_number(struct wp_finding *finding, const char *name, double number)
{
    if (!isnan(number))
        wp_put_value(finding, (struct wp_finding_value){name, WP_VALUE_NUMBER, .number = number});
}

void wp_put_text(struct wp_finding *finding, const char *name, const char *text)
{
    if (text)
        wp_put_value(finding, (struct wp_finding_value){name, WP_VALUE_TEXT, .text = text});
}

void wp_put_flag(struct wp_finding *finding, const char *name, bool is_set)
{
    if (is_set)
        wp_put_value(finding, (struct wp_finding_value){name, .type = WP_VALUE_FLAG});
}

void wp_put_sum(struct wp_finding *finding, const char *name, enum wp_way_of_adding adding,
                double sum)
{
    wp_put_value(finding, (struct wp_finding_value){name, WP_VALUE_NUMBER, sum, .adding = adding});
}

void wp_put_ratio(struct wp_finding *finding, const char *name, const char *about, double sum,
                  double base)
{
    wp_put_value(finding, (struct wp_finding_value){name, WP_VALUE_NUMBER, sum, about, base,
                                                    .adding = WP_RATIO});
}

void wp_put_percent(struct wp_finding *finding, const char *name, const char *of, double part,
                    double whole)
{
    const struct wp_finding_value *named = wp_finding_value(finding, wp_span_of(of));
    if (!isnan(part))
        wp_put_ratio(finding, name, named ? named->text : NULL, 100 * part, whole);
}

const struct wp_finding_value *wp_finding_value(const struct wp_finding *finding,
                                                struct wp_span name)
{
    for (size_t i = 0; i < finding->values.count; i++) {
        const struct wp_finding_value *value = &finding->values.items[i];
        if (strncmp(value->name, name.data, name.size) == 0 && !value->name[name.size])
            return value;
    }
    return NULL;
}

const char *wp_certainty_of(const struct wp_finding *finding)
{
    if (finding->is_hint)
        return "hint";
    return finding->is_estimate ? "estimate" : "measured";
}

struct wp_finding *wp_add_finding(struct wp_findings *findings, uint32_t kernel, double bound_ns)
{
    struct wp_finding finding = wp_empty_finding(findings->rule, kernel, findings->arena);
    finding.bound_ns = bound_ns;
    return WP_ARENA_PUSH(findings->arena, findings, finding) ? &findings->items[findings->count - 1]
                                                             : wp_no_finding(findings);
}

struct wp_finding *wp_no_finding(struct wp_findings *findings)
{
    findings->spare = wp_empty_finding(findings->rule, WP_NONE, NULL);
    return &findings->spare;
}
