/*
 * Shows a profile's hottest kernels and its findings, through libwaveprof:
 *
 *     cc summary.c $(pkg-config --cflags --libs waveprof) -o summary
 *     ./summary PATH
 */
#include <math.h>
#include <stdio.h>
#include <waveprof/waveprof.h>

enum {
    SHOWN_KERNELS = 5,
    NAME_BYTES = 60
};

/* Text from a profile may hold what would steer the terminal. */
static void show_text(const char *text, size_t most)
{
    for (size_t i = 0; text[i] && i < most; i++)
        putchar(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    putchar('\n');
}

static void show_kernel(struct waveprof *wp, size_t kernel)
{
    double longest_ns = 0;
    for (size_t d = 0; d < waveprof_dispatch_count(wp); d++)
        if (waveprof_dispatch_kernel(wp, d) == kernel &&
            waveprof_dispatch_duration_ns(wp, d) > longest_ns)
            longest_ns = waveprof_dispatch_duration_ns(wp, d);
    show_text(waveprof_kernel_name(wp, kernel), NAME_BYTES);
    printf("  %.1f %% of the time, longest dispatch %.0f ns, verdict %s\n",
           waveprof_kernel_figure(wp, kernel, WAVEPROF_PERCENT_OF_TIME), longest_ns,
           waveprof_kernel_verdict(wp, kernel));

    struct waveprof_metric *hits;
    if (waveprof_metric_new(wp, kernel, "17.1", "Hit Rate", &hits) == WAVEPROF_OK &&
        !isnan(waveprof_metric_value(hits, WAVEPROF_VALUE)))
        printf("  L2 hit rate %.1f %s\n", waveprof_metric_value(hits, WAVEPROF_VALUE),
               waveprof_metric_unit(hits));
    waveprof_metric_free(hits);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: summary PATH\n", stderr);
        return 2;
    }
    struct waveprof *wp = waveprof_new();
    if (!wp || waveprof_open(wp, argv[1]) != WAVEPROF_OK || waveprof_diagnose(wp) != WAVEPROF_OK) {
        show_text(wp ? waveprof_error(wp) : "out of memory", SIZE_MAX);
        waveprof_free(wp);
        return 1;
    }
    for (size_t k = 0; k < waveprof_kernel_count(wp) && k < SHOWN_KERNELS; k++)
        show_kernel(wp, k);
    for (size_t f = 0; f < waveprof_finding_count(wp); f++) {
        printf("%s: ", waveprof_finding_text(wp, f, WAVEPROF_RULE));
        show_text(waveprof_finding_text(wp, f, WAVEPROF_EVIDENCE), SIZE_MAX);
    }
    waveprof_free(wp);
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : 1;
}
