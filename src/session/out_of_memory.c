#include "session/out_of_memory.h"

void wp_explain_lack_of_memory(const struct wp_input *input, struct wp_error *err)
{
    if (input->paths.count == 0)
        return;
    /* A failure in a reader names its file already. */
    bool is_named = false;
    for (size_t i = 0; i < input->paths.count; i++)
        is_named |= strstr(err->message, input->paths.items[i]) != NULL;
    if (!is_named)
        wp_error_prefix(err, "%.500s: ", input->paths.items[0]);
    if (input->filter.times.count > 0)
        wp_error_append(err, "; try a shorter --time, or --rank. Pipes and profiles with several "
                             "passes are read whole");
    else
        wp_error_append(err, "; read a part of it with --time 0-1s, --range or --rank, or for "
                             "`kernels` and `metrics` also with -k or -d");
}
