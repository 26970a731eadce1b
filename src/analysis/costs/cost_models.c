#include "analysis/costs/cost_models.h"

#include <stdlib.h>

#include "base/io/source.h"
#include "base/text/spelling.h"

enum {
    MAX_FILE_BYTES = 1 << 20,
    MAX_MODELS = 4096
};

static const char *const KINDS[WP_KINDS] = {
    [WP_KIND_PLAIN] = "plain",
    [WP_KIND_SOFTMAX] = "softmax",
    [WP_KIND_SOFTMAX_BACKWARD] = "softmax_backward",
    [WP_KIND_DROPOUT] = "dropout",
    [WP_KIND_COPY] = "copy",
    [WP_KIND_CAST] = "cast",
    [WP_KIND_JOIN] = "join",
    [WP_KIND_FILL] = "fill",
    [WP_KIND_LOOKUP] = "lookup",
    [WP_KIND_FUSED] = "fused",
    [WP_KIND_OPTIMIZER] = "optimizer",
    [WP_KIND_SORT] = "sort",
};

/* Gives the place of a key's value among some words, and 0 if the model lacks the key. */
static wp_status choose(const struct wp_cost_model *model, const char *key,
                        const char *const *words, size_t count, size_t *choice,
                        struct wp_error *err)
{
    struct wp_inherited given = wp_inherited(&model->lineage, key);
    *choice = 0;
    if (!given.entry)
        return WP_OK;
    while (*choice < count && !wp_text_equal(words[*choice], given.entry->value))
        ++*choice;
    if (*choice < count)
        return WP_OK;
    wp_status status =
        wp_stanza_fail(given.stanza, given.entry->line, err,
                       "there is no %s \"%.60s\"; use one of:", key, given.entry->value);
    for (size_t i = 0; i < count; i++) {
        wp_error_append(err, " ");
        wp_error_append(err, words[i]);
    }
    return status;
}

static wp_status read_traits(struct wp_cost_model *model, struct wp_error *err)
{
    static const char *const bases[] = {"exact", "estimate", "most"};
    const char *classes[WP_CLASSES];
    for (enum wp_work_class i = 0; i < WP_CLASSES; i++)
        classes[i] = wp_class_name(i);
    size_t work_class;
    size_t kind;
    size_t basis;
    WP_TRY(choose(model, "class", classes, WP_CLASSES, &work_class, err));
    WP_TRY(choose(model, "kind", KINDS, WP_KINDS, &kind, err));
    WP_TRY(choose(model, "basis", bases, WP_COUNT(bases), &basis, err));
    model->work_class = (enum wp_work_class)work_class;
    model->kind = (enum wp_operator_kind)kind;
    model->is_estimate = basis >= 1;
    model->is_most = basis == 2;
    const struct wp_entry *depends = wp_inherited(&model->lineage, "depends_on").entry;
    model->depends_on = depends ? depends->value : NULL;
    return WP_OK;
}

/* Finds the nearest earlier stanza that `like` names. */
static wp_status inherit(const struct wp_cost_models *models, struct wp_cost_model *model,
                         struct wp_error *err)
{
    struct wp_lineage *lineage = &model->lineage;
    const struct wp_entry *like = wp_inherited(lineage, "like").entry;
    if (!like)
        return WP_OK;
    for (size_t f = models->files.count; f-- > 0;) {
        const struct wp_model_file *file = &models->files.items[f];
        for (size_t i = file->models.count; i-- > 0;) {
            const struct wp_lineage *other = &file->models.items[i]->lineage;
            if (!wp_text_equal(other->stanzas[0]->name, like->value))
                continue;
            if (other->count == WP_MAX_LINEAGE)
                return wp_stanza_fail(lineage->stanzas[0], like->line, err,
                                      "more than %d models are each like the next", WP_MAX_LINEAGE);
            for (size_t s = 0; s < other->count; s++)
                lineage->stanzas[lineage->count++] = other->stanzas[s];
            return WP_OK;
        }
    }
    struct wp_suggestions close = {.typed = wp_span_of(like->value)};
    for (size_t f = 0; f < models->files.count; f++)
        for (size_t i = 0; i < models->files.items[f].models.count; i++)
            wp_suggestions_offer(
                &close,
                wp_span_of(models->files.items[f].models.items[i]->lineage.stanzas[0]->name));
    wp_status status = wp_stanza_fail(lineage->stanzas[0], like->line, err,
                                      "no earlier heading has the name \"%.60s\"", like->value);
    wp_suggestions_tell(&close, "", err);
    return status;
}

static bool add_name(struct wp_arena *arena, struct wp_model_file *file,
                     struct wp_cost_model *model, const char *name)
{
    uint32_t place = (uint32_t)file->entries.count;
    struct wp_model_name entry = {name, model, WP_NONE, place};
    if (!WP_ARENA_PUSH(arena, &model->names, name))
        return false;
    if (strchr(name, '*'))
        return WP_ARENA_PUSH(arena, &file->patterns, entry);
    uint32_t id = wp_intern_add(&file->names, wp_span_of(name));
    if (id == WP_NONE || !WP_ARENA_PUSH(arena, &file->entries, entry))
        return false;
    if (id == file->firsts.count)
        return WP_ARENA_PUSH(arena, &file->firsts, place);
    struct wp_model_name *first = &file->entries.items[file->firsts.items[id]];
    file->entries.items[first->last].next = place;
    first->last = place;
    return true;
}

/* A name without a namespace has that of the name before it. */
static wp_status add_names(struct wp_arena *arena, struct wp_model_file *file,
                           struct wp_cost_model *model, struct wp_error *err)
{
    const struct wp_stanza *stanza = model->lineage.stanzas[0];
    const char *also = wp_stanza_get(stanza, "also");
    struct wp_span rest = wp_span_of(also ? also : "");
    struct wp_span space = wp_span_of("");
    struct wp_span word = wp_span_of(stanza->name);
    do {
        word = wp_span_trim(word);
        const char *colons = memmem(word.data, word.size, "::", 2);
        if (colons) {
            space = wp_span_between(word.data, colons + 2);
            word = wp_span_between(colons + 2, word.data + word.size);
        }
        char *name = WP_NEW(arena, char, space.size + word.size + 1);
        WP_TRY_ALLOC(name, err);
        memcpy(mempcpy(name, space.data, space.size), word.data, word.size);
        WP_TRY_ALLOC(word.size == 0 || add_name(arena, file, model, name), err);
    } while (wp_span_next_word(&rest, ",", &word));
    return WP_OK;
}

static wp_status add_model(struct wp_cost_models *models, const struct wp_stanza *stanza,
                           struct wp_error *err)
{
    struct wp_model_file *file = &models->files.items[models->files.count - 1];
    struct wp_cost_model *model = WP_NEW(&models->arena, struct wp_cost_model, 1);
    WP_TRY_ALLOC(model, err);
    model->lineage = (struct wp_lineage){1, {stanza}};
    model->is_template = wp_text_equal(stanza->kind, "template");
    if (!model->is_template && !wp_text_equal(stanza->kind, "operator"))
        return wp_stanza_fail(stanza, stanza->line, err,
                              "expected [operator NAME] or [template NAME]");
    if (file->models.count == MAX_MODELS)
        return wp_stanza_fail(stanza, stanza->line, err, "more than %d models", MAX_MODELS);
    WP_TRY(inherit(models, model, err));
    WP_TRY(read_traits(model, err));
    WP_TRY_ALLOC(WP_ARENA_PUSH(&models->arena, &file->models, model), err);
    return model->is_template ? WP_OK : add_names(&models->arena, file, model, err);
}

wp_status wp_model_recipe(struct wp_cost_models *models, struct wp_cost_model *model,
                          const struct wp_recipe **recipe, struct wp_error *err)
{
    if (!model->recipe)
        WP_TRY(wp_recipe_compile(&model->lineage, &models->arena, &model->recipe, err));
    *recipe = model->recipe;
    return WP_OK;
}

static wp_status start_file(struct wp_cost_models *models, struct wp_error *err)
{
    WP_TRY_ALLOC(WP_ARENA_PUSH(&models->arena, &models->files, (struct wp_model_file){0}), err);
    return WP_OK;
}

/* A user's models are checked in full at once. The tests do that for the built-in ones. */
wp_status wp_cost_models_add(struct wp_cost_models *models, const char *file, struct wp_span text,
                             struct wp_error *err)
{
    const struct wp_stanza *stanza;
    WP_TRY(wp_stanzas_parse(file, text, &models->arena, &stanza, err));
    WP_TRY(start_file(models, err));
    const struct wp_model_file *added = &models->files.items[models->files.count - 1];
    for (; stanza; stanza = stanza->next) {
        WP_TRY(add_model(models, stanza, err));
        WP_TRY(wp_stanza_check(
            stanza, "also like about class kind basis depends_on type result_type flops bytes",
            "inputs let require", err));
        struct wp_cost_model *model = added->models.items[added->models.count - 1];
        const struct wp_recipe *recipe;
        if (!model->is_template)
            WP_TRY(wp_model_recipe(models, model, &recipe, err));
    }
    return WP_OK;
}

static wp_status add_builtin(struct wp_cost_models *models, const char *name, struct wp_error *err)
{
    const struct wp_stanza *stanza;
    WP_TRY(wp_stanzas_builtin(name, &models->arena, &stanza, err));
    for (; stanza; stanza = stanza->next)
        WP_TRY(add_model(models, stanza, err));
    return WP_OK;
}

wp_status wp_cost_models_load(struct wp_cost_models *models, wp_strings files, struct wp_error *err)
{
    WP_TRY(start_file(models, err));
    WP_TRY(add_builtin(models, "operators.txt", err));
    WP_TRY(add_builtin(models, "ggml-operators.txt", err));
    wp_status status = add_builtin(models, "library-operators.txt", err);
    for (size_t i = 0; status == WP_OK && i < files.count; i++) {
        struct wp_buffer text = {0};
        status = wp_read_text_file(files.items[i], MAX_FILE_BYTES, &text, err);
        if (status == WP_OK)
            status = wp_cost_models_add(models, files.items[i], wp_buffer_span(&text), err);
        wp_buffer_free(&text);
    }
    return status;
}

void wp_cost_models_free(struct wp_cost_models *models)
{
    for (size_t i = 0; i < models->files.count; i++)
        wp_intern_free(&models->files.items[i].names);
    wp_arena_free(&models->arena);
    wp_buffer_free(&models->scratch);
    *models = (struct wp_cost_models){0};
}

/* Whether the name has the first two letters of a pattern side by side, if it begins with two. */
static bool has_pair(const char *name, const char *pattern)
{
    if (!pattern[0] || pattern[0] == '*' || !pattern[1] || pattern[1] == '*')
        return true;
    while ((name = strchr(name, pattern[0])))
        if (*++name == pattern[1])
            return true;
    return false;
}

/* The pattern has at least one star, and a NUL follows the name. */
static bool fits(const char *pattern, struct wp_span name)
{
    /* Most patterns fail at their first letters, and that is quick to see. */
    const char *letters = pattern + (pattern[0] == '*');
    if (letters == pattern ? pattern[0] != name.data[0] : !has_pair(name.data, letters))
        return false;
    for (bool is_first = true;; is_first = false) {
        const char *star = strchr(pattern, '*');
        if (!star)
            return wp_span_take_suffix(&name, pattern);
        size_t size = (size_t)(star - pattern);
        const char *at =
            memmem(name.data, is_first ? WP_MIN(size, name.size) : name.size, pattern, size);
        if (!at)
            return false;
        name = wp_span_between(at + size, name.data + name.size);
        pattern = star + 1;
    }
}

size_t wp_models_named(const struct wp_cost_models *models, const char *name,
                       struct wp_cost_model *found[WP_MAX_CANDIDATES])
{
    struct wp_span text = wp_span_of(name);
    size_t count = 0;
    for (size_t f = models->files.count; f-- > 0;) {
        const struct wp_model_file *file = &models->files.items[f];
        uint32_t id = wp_intern_find(&file->names, text);
        for (uint32_t at = id == WP_NONE ? WP_NONE : file->firsts.items[id];
             at != WP_NONE && count < WP_MAX_CANDIDATES; at = file->entries.items[at].next)
            found[count++] = file->entries.items[at].model;
        /* Of a file's patterns only the first that fits counts, though several models may have it.
         */
        const char *chosen = NULL;
        for (size_t i = 0; id == WP_NONE && i < file->patterns.count && count < WP_MAX_CANDIDATES;
             i++) {
            const struct wp_model_name *pattern = &file->patterns.items[i];
            if (chosen ? wp_text_equal(pattern->name, chosen) : fits(pattern->name, text)) {
                chosen = pattern->name;
                found[count++] = pattern->model;
            }
        }
    }
    return count;
}
