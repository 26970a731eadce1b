#include "cli/help/completion.h"

#include "cli/command_table.h"
#include "cli/console.h"
#include "cli/option_table.h"
#include "export/plugins.h"

struct offers {
    struct wp_span lead; /* "--option=", where that begins the word */
    struct wp_span typed;
    bool takes_files;
    struct wp_buffer lines;
    struct wp_catalogues catalogues;
    struct wp_arena arena;
};

static void offer(struct offers *offers, struct wp_span word, const char *meaning)
{
    if (word.size < offers->typed.size ||
        memcmp(word.data, offers->typed.data, offers->typed.size) != 0)
        return;
    /* A shell would need such a word quoted, and a plugin's name may be anything. */
    for (size_t i = 0; i < word.size; i++)
        if (!wp_is_digit(word.data[i]) && !strchr("-_.", word.data[i]) &&
            (wp_to_lower(word.data[i]) < 'a' || wp_to_lower(word.data[i]) > 'z'))
            return;
    wp_buffer_printf(&offers->lines, "%.*s%.*s\t%.*s\n", WP_SPAN_ARGS(offers->lead),
                     WP_SPAN_ARGS(word), meaning ? (int)strcspn(meaning, ";") : 0,
                     meaning ? meaning : "");
}

static void offer_each(struct offers *offers, struct wp_span words, const char *meaning)
{
    for (struct wp_span word; wp_span_next_word(&words, "| ", &word);)
        offer(offers, word, meaning);
}

static void offer_commands(struct offers *offers)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        offer(offers, wp_span_of(COMMANDS[i].name), COMMANDS[i].summary);
}

static wp_status offer_gpus(struct offers *offers, struct wp_error *err)
{
    const struct wp_hardware *hardware = &offers->catalogues.hardware;
    (void)err;
    for (size_t i = 0; i < hardware->chip_count; i++)
        offer(offers, wp_span_of(hardware->chips[i].name), hardware->chips[i].target);
    for (size_t i = 0; i < hardware->core_count; i++)
        offer_each(offers, wp_span_of(hardware->cores[i].targets), hardware->cores[i].name);
    return WP_OK;
}

static wp_status offer_tables(struct offers *offers, struct wp_error *err)
{
    const struct wp_catalogue *catalogue;
    WP_TRY(wp_metric_catalogue(&offers->catalogues, &catalogue, err));
    for (const struct wp_panel *panel = catalogue->panels; panel; panel = panel->next)
        offer_each(offers, wp_span_of(panel->aliases ? panel->aliases : ""), panel->title);
    const char *last = NULL;
    for (const struct wp_metric_table *table = catalogue->tables; table; table = table->next) {
        /* A Radeon's table follows the other one of its id, which is offered only once. */
        if (!last || strcmp(last, table->id) != 0)
            offer(offers, wp_span_of(table->id), table->title);
        last = table->id;
    }
    return WP_OK;
}

static wp_status offer_of_glossary(struct offers *offers, bool only_counters, struct wp_error *err)
{
    const struct wp_glossary *glossary;
    WP_TRY(wp_glossary_of(&offers->catalogues, &glossary, err));
    for (size_t i = 0; i < glossary->count; i++)
        if (!only_counters || glossary->terms[i].kind == WP_TERM_COUNTER)
            offer(offers, wp_span_of(glossary->terms[i].name), NULL);
    return WP_OK;
}

static wp_status offer_counters(struct offers *offers, struct wp_error *err)
{
    return offer_of_glossary(offers, true, err);
}

static wp_status offer_plugins(struct offers *offers, struct wp_error *err)
{
    wp_found_plugins found;
    WP_TRY(wp_plugins_list(&offers->arena, &found, err));
    for (size_t i = 0; i < found.count; i++)
        offer(offers, wp_span_of(found.items[i].name), NULL);
    return WP_OK;
}

/* Options whose values the table of options does not spell out. */
static const struct {
    const char *options;
    wp_status (*offer)(struct offers *offers, struct wp_error *err);
    const char *words;
} VALUES[] = {
    {"--gpu --arch --list-metrics", offer_gpus, NULL},
    {"--block", offer_tables, NULL},
    {"--pmc", offer_counters, NULL},
    {"--plugin", offer_plugins, NULL},
    {"--collector", NULL, "rocprofv3 rocprofv2 rocprof hip opencl"},
    {"--kernel-verbose", NULL, "1 2 3 4 5"},
    {"--wave-size", NULL, "32 64"},
    {"--pc-sampling-method", NULL, "host_trap stochastic"},
    {"--pc-sampling-unit", NULL, "time cycles"},
};

static wp_status offer_values(struct offers *offers, const struct option *option,
                              struct wp_error *err)
{
    offers->takes_files = wp_words_have("FILE DIR PATH", wp_span_of(option->value)) ||
                          (strstr(option->value, "|PATH") && offers->typed.size > 0 &&
                           strchr("./~", offers->typed.data[0]));
    if (option->type == OPTION_WORD || option->type == OPTION_WORDS ||
        (option->type == OPTION_SETTING && wp_setting_words(setting_of(option))))
        offer_each(offers, wp_span_of(option->value), NULL);
    for (size_t i = 0; i < WP_COUNT(VALUES); i++) {
        struct wp_span rest = shown_names(option);
        for (struct wp_span name; wp_span_next_word(&rest, " ", &name);) {
            if (!wp_words_have(VALUES[i].options, name))
                continue;
            if (VALUES[i].offer)
                return VALUES[i].offer(offers, err);
            offer_each(offers, wp_span_of(VALUES[i].words), NULL);
        }
    }
    return WP_OK;
}

static wp_status offer_arguments(struct offers *offers, unsigned command, size_t position,
                                 struct wp_error *err)
{
    if (command == FOR_OCCUPANCY || (command == FOR_LIST && position == 1))
        return offer_gpus(offers, err);
    if (command == FOR_EXPLAIN && position == 0)
        return offer_of_glossary(offers, false, err);
    if (command == FOR_LIST)
        offer_each(offers, wp_span_of(LIST_WORDS), NULL);
    else
        offers->takes_files = !(command & (FOR_DEVICES | FOR_ROOFS));
    return WP_OK;
}

static const struct option *option_with_value(unsigned command, struct wp_span name)
{
    const struct option *option =
        name.size > 1 && name.data[0] == '-' ? find_option(command, name) : NULL;
    return option && option->commands & command && option->value ? option : NULL;
}

static wp_status find_offers(struct offers *offers, size_t count, char **words,
                             struct wp_error *err)
{
    const struct command *named = count > 1 ? find_command(words[0]) : NULL;
    unsigned command = named ? named->bit : COMMANDS->bit;
    const struct option *awaited = NULL;
    size_t position = 0;
    bool has_options = true;
    for (size_t i = named ? 1 : 0; i + 1 < count; i++) {
        bool is_option = has_options && !awaited && words[i][0] == '-';
        position += !is_option && !awaited ? 1 : 0;
        has_options &= strcmp(words[i], "--") != 0 && (command != FOR_PROFILE || position == 0);
        awaited = is_option ? option_with_value(command, wp_span_of(words[i])) : NULL;
    }
    const char *last = words[count - 1];
    struct wp_span name = {last, strcspn(last, "=")};
    offers->typed = wp_span_of(last);
    if (has_options && !awaited && last[name.size] &&
        (awaited = option_with_value(command, name))) {
        offers->lead = (struct wp_span){last, name.size + 1};
        offers->typed = wp_span_of(last + name.size + 1);
    }
    if (awaited)
        return offer_values(offers, awaited, err);
    if (has_options && last[0] == '-') {
        for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
            if (option->commands & command && option->help)
                offer_each(offers, shown_names(option), option->help);
        return WP_OK;
    }
    bool follows_help = count == 2 && strcmp(words[0], "help") == 0;
    if (count == 1 || follows_help)
        offer_commands(offers);
    return follows_help ? WP_OK : offer_arguments(offers, command, position, err);
}

wp_status print_completions(size_t count, char **words, struct wp_error *err)
{
    if (count == 0)
        return wp_fail(err, WP_ERR_USAGE, "there is no word to complete");
    struct offers offers = {.lead = wp_span_of("")};
    struct wp_buffer text = {0};
    wp_status status = wp_catalogues_open(&offers.catalogues, NULL, err);
    if (status == WP_OK)
        status = find_offers(&offers, count, words, err);
    wp_buffer_printf(&text, "%s\n%s", offers.takes_files ? "files" : "words",
                     wp_buffer_text(&offers.lines));
    text.failed |= offers.lines.failed;
    if (status == WP_OK)
        status = print_text(&text, err);
    wp_buffer_free(&text);
    wp_buffer_free(&offers.lines);
    wp_catalogues_close(&offers.catalogues);
    wp_arena_free(&offers.arena);
    return status;
}
