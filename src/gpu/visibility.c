#include "gpu/visibility.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text/number.h"
#include "gpu/probe.h"

/* The HSA runtime reads its list first, and HIP then numbers what is left, by other rules. */
enum runtime {
    HSA,
    HIP
};

/* The runtime passes over a GPU whose render node is absent, or barred by a container's rules. */
static void skip_withheld(struct wp_arena *arena, struct wp_node_gpu *gpus, size_t count)
{
    uint32_t skipped = 0;
    for (struct wp_node_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        int refusal =
            gpu->render_minor ? wp_refusal_of_device(wp_render_node(arena, gpu->render_minor)) : 0;
        gpu->is_withheld = refusal == ENOENT || refusal == EPERM;
        gpu->visible_index -= skipped;
        gpu->runtime_node -= skipped;
        skipped += gpu->is_withheld;
    }
}

/* Whether a word names the GPU: by its number so far, or by a prefix of GPU-<unique id in hex>. */
static bool is_meant(const struct wp_node_gpu *gpu, struct wp_span word, enum runtime runtime)
{
    uint64_t index;
    /* HIP takes no 0 before a number. */
    if (wp_parse_digits(word, &index))
        return index == gpu->visible_index &&
               (runtime == HSA || word.size == 1 || word.data[0] != '0');
    char id[24];
    (void)snprintf(id, sizeof id, "GPU-%016" PRIx64, gpu->unique_id);
    return gpu->unique_id && word.size > strlen("GPU-") &&
           (runtime == HSA ? strncasecmp : strncmp)(id, word.data, word.size) == 0;
}

/* Finds the GPU that a word names. If it fits several, HIP takes its first and HSA none. */
static struct wp_node_gpu *find_meant(struct wp_node_gpu *gpus, size_t count, struct wp_span word,
                                      enum runtime runtime)
{
    struct wp_node_gpu *found = NULL;
    for (struct wp_node_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        if (!gpu->is_visible || !is_meant(gpu, word, runtime))
            continue;
        if (found && runtime == HSA)
            return NULL;
        found = found && found->visible_index < gpu->visible_index ? found : gpu;
    }
    return found;
}

/*
 * Hides the GPUs that an environment variable does not list. The list ends at the first word that
 * names no GPU. A repeat ends it for HSA, and is passed over by HIP, which allows no blanks.
 */
static void keep_listed(struct wp_arena *arena, struct wp_node_gpu *gpus, size_t count,
                        const char *variable, enum runtime runtime)
{
    const char *list = getenv(variable);
    uint32_t *places = list ? WP_NEW(arena, uint32_t, count) : NULL; /* from 1 */
    if (!places)
        return;
    uint32_t kept = 0;
    while (*list) {
        struct wp_span word = {list, strcspn(list, ",")};
        list += word.size + (list[word.size] == ',');
        const struct wp_node_gpu *gpu =
            find_meant(gpus, count, runtime == HSA ? wp_span_trim(word) : word, runtime);
        if (!gpu || (places[gpu - gpus] && runtime == HSA))
            break;
        if (!places[gpu - gpus])
            places[gpu - gpus] = ++kept;
    }
    for (size_t i = 0; i < count; i++) {
        if (places[i])
            gpus[i].visible_index = places[i] - 1;
        else if (gpus[i].is_visible)
            gpus[i].hidden_by = variable;
        gpus[i].is_visible = places[i] > 0;
    }
}

void wp_apply_visibility(struct wp_arena *arena, struct wp_node_gpu *gpus, size_t count)
{
    skip_withheld(arena, gpus, count);
    for (size_t i = 0; i < count; i++)
        gpus[i].is_visible = !gpus[i].is_withheld;
    keep_listed(arena, gpus, count, "ROCR_VISIBLE_DEVICES", HSA);
    keep_listed(arena, gpus, count,
                getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES",
                HIP);
}
