/* Finds the time that a language model spends on sorting its vocabulary to choose a token. */
#include <math.h>
#include <stdlib.h>

#include "analysis/diagnosis/rules/operators/operator_rules.h"
#include "analysis/operators/shape_text.h"

/* Returns the length of the rows that a piece sorts, or 0 if it is no sort of rows. */
static double sorted_length(const struct wp_piece *piece)
{
    const struct wp_operator_row *row = piece->row;
    if (row->part != WP_PART_WORK || row->cost.kind != WP_KIND_SORT)
        return 0;
    struct wp_input_size input = wp_largest_input(row->input_dims);
    const char *comma = memrchr(input.text.data, ',', input.text.size);
    return input.dimensions == 2 && comma ? (double)strtoull(comma + 1, NULL, 10) : 0;
}

/* Returns the N of the widest product, which in a language model gives the scores of the tokens. */
static double widest_product(const struct wp_operators *operators)
{
    double widest = 0;
    for (size_t r = 0; r < operators->count; r++)
        if (operators->rows[r].work_class == WP_CLASS_MATRIX)
            widest = fmax(widest, operators->rows[r].cost.form.n);
    return widest;
}

void wp_check_sampling(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    struct wp_gain gain = {0};
    const struct wp_host_meaning *framework = context->host->framework;
    /* An engine's last product may be in a graph, or be spread over several GPUs. */
    bool is_engine = framework && wp_words_have("is_vllm is_sglang", wp_span_of(framework->flag));
    double widest = widest_product(all->operators);
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        double length = sorted_length(one);
        if (length < WP_LIMIT(VOCABULARY) || (!is_engine && length != widest))
            continue;
        one->subject = 0;
        one->saving_ns = one->share_ns;
        one->saves_launch = false;
    }
    wp_settle_savings(all, wp_operator_leniency(context) * WP_SHARE(SAMPLING_SHARE), &gain);
    if (!wp_is_offered(context, &gain))
        return;
    struct wp_finding *finding = wp_add_gain(
        context, (struct wp_gain_subject){0, WP_SHARE(SAMPLING_SHARE)}, &gain, gain.worst);
    wp_put_text(finding, "name", gain.worst->row->name);
    wp_put_number(finding, "vocabulary", sorted_length(gain.worst));
    wp_put_sum(finding, "calls", WP_WHOLE_PER_GPU, gain.calls);
}
