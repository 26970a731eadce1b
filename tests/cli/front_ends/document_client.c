/*
 * Writes the library's documents as the commands write them, with the notes on standard error.
 *
 *     PATH OTHER COMMAND [NAME VALUE]... [then COMMAND [NAME VALUE]...]...
 *
 * Only a diff uses OTHER. All commands take the same handles.
 */
#include <stdio.h>
#include <string.h>
#include <waveprof/waveprof.h>

static int show(struct waveprof *const sides[2], const char *const *words)
{
    struct waveprof_document *document;
    if (strcmp(words[0], "diff") == 0 ? waveprof_diff(sides[0], sides[1], words + 1, &document)
                                      : waveprof_show(sides[0], words[0], words + 1, &document)) {
        (void)fprintf(stderr, "waveprof: %s\n", waveprof_error(sides[0]));
        return 1;
    }
    (void)fputs(waveprof_document_text(document), stdout);
    for (size_t i = 0; i < waveprof_document_note_count(document); i++)
        (void)fprintf(stderr, "note: %s\n", waveprof_document_note(document, i));
    int status = waveprof_document_fails(document) ? 3 : 0;
    waveprof_document_free(document);
    return status;
}

int main(int argc, const char **argv)
{
    struct waveprof *const sides[] = {waveprof_new(), waveprof_new()};
    int status = argc < 4 || !sides[0] || !sides[1] ? 2 : 0;
    for (int side = 0; status == 0 && side < 2; side++)
        status = waveprof_open_paths(sides[side], argv + 1 + side, 1) == WAVEPROF_OK ? 0 : 2;
    for (int first = 3, end = 3; status == 0 && first < argc; first = ++end) {
        for (end++; end < argc && strcmp(argv[end], "then") != 0;)
            end++;
        argv[end] = NULL;
        status = show(sides, argv + first);
    }
    waveprof_free(sides[0]);
    waveprof_free(sides[1]);
    return status;
}
