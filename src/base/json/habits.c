/*
 * A layout is a path through a tree of steps. A step is fixed text, and then a value of a known
 * kind. A record that leaves the tree, or that is damaged, is read again by the parser.
 */
#include "base/json/habits.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/json/scan.h"

enum {
    MAX_STEPS = 2048,
    MAX_ALTERNATIVES = 12,
    MAX_TREES = 8,
    MAX_LEVELS = 8, /* of the objects that fields are picked from */
    PAUSE = 32,     /* the records that are not learnt after one that could not be */
    /* A size is no longer guessed after so many changes, each so few records after the last. */
    MAX_CHANGES = 6,
    SOON = 8,
    NO_SLOT = UINT16_MAX
};

/* What comes after a step's text. */
enum kind {
    NUMBER,
    STRING,    /* the text ends with its opening quote */
    CONTAINER, /* the text ends with its opening bracket */
    WORD,      /* the text ends with all of it, as for true; `detail` is its size */
    MORE_TEXT,
    /* The text ends with the brace of an object that fields are picked from, at level `detail`. */
    OPENING,
    CLOSING,
    END
};

struct step {
    char text[WP_JSON_SCAN_SIZE];
    uint32_t mask; /* a bit for each byte of the text */
    uint16_t slot;
    uint8_t size, kind, detail;
    /* The size that the value last had, or 0 if it changes too often to be guessed. */
    uint8_t usual_size;
    uint8_t changes, changed_at;
    union {
        struct step *next;
        uint64_t filled; /* for END, as in struct wp_json_picked */
    };
    struct step *alternative;
};

struct tree {
    const struct wp_json_field *fields;
    struct step *first;
};

struct wp_json_habits {
    enum wp_simd simd;
    uint8_t clock; /* counts records */
    size_t pause, step_count;
    struct tree trees[MAX_TREES];
    struct step steps[MAX_STEPS];
};

struct wp_json_habits *wp_json_habits_new(enum wp_simd simd)
{
    struct wp_json_habits *habits = malloc(sizeof *habits);
    if (habits) {
        memset(habits, 0, offsetof(struct wp_json_habits, steps));
        habits->simd = simd;
    }
    return habits;
}

/* Returns the end of a container, or NULL if it is damaged. */
static const char *parse_container(const char *at, int depth)
{
    struct wp_json json = {.at = at, .depth = depth + MAX_LEVELS};
    (void)wp_json_value(&json);
    return json.fault ? NULL : json.at;
}

/* Moves from just inside the opening quote to just past the next one, or to NULL. */
WP_ALWAYS_INLINE const char *string_end(const struct wp_json_scanner *scan, const char *at,
                                        struct wp_json_picked *picked)
{
    for (;; at += 2) {
        at = scan->find_special(at);
        if (__builtin_expect(*at == '"', 1))
            return at + 1;
        if (at[0] == '\0' || at[1] == '\0')
            return NULL;
        picked->has_escapes = true;
    }
}

WP_ALWAYS_INLINE void note_change(struct step *step, size_t size, uint8_t clock)
{
    step->changes = (uint8_t)(clock - step->changed_at) < SOON ? (uint8_t)(step->changes + 1) : 0;
    step->changed_at = clock;
    step->usual_size =
        step->changes < MAX_CHANGES ? (uint8_t)WP_MAX(WP_MIN(size, UINT8_MAX), 1) : 0;
}

/*
 * Returns `end`. Most values are as long as they were last time. Taking the end from that size, and
 * only checking it, lets the processor go on to the next step before it has scanned this one.
 */
WP_ALWAYS_INLINE const char *guessed(struct step *step, const char *start, const char *end,
                                     uint8_t clock)
{
    size_t usual = step->usual_size;
    if (usual == 0)
        return end;
    const char *guess = start + usual;
    __asm__("" : "+r"(guess)); /* or the compiler would see that both are equal */
    if (__builtin_expect((size_t)(end - start) == usual, 1))
        return guess;
    note_change(step, (size_t)(end - start), clock);
    return end;
}

/*
 * Returns the end of the record, or NULL if it has no known layout. What follows a value is the
 * text of the next step, so that also proves that the value ended there.
 */
WP_ALWAYS_INLINE const char *follow_with(const struct wp_json_scanner *scan, struct step *step,
                                         const struct wp_json *json, uint8_t clock,
                                         struct wp_span *slots, struct wp_json_picked *picked)
{
    const char *openings[MAX_LEVELS];
    for (const char *at = json->at; step;) {
        if (!scan->begins_with(at, step->text, step->mask)) {
            step = step->alternative;
            continue;
        }
        const char *start = at + step->size;
        const char *end = start;
        if (step->kind == NUMBER) {
            end += scan->number_size(start);
            if (__builtin_expect(end == start, 0)) {
                step = step->alternative;
                continue;
            }
            end = guessed(step, start, end, clock);
        } else if (__builtin_expect(step->kind == STRING, 1)) {
            if (!(end = string_end(scan, start--, picked)))
                return NULL;
            end = guessed(step, start, end, clock);
        } else if (step->kind == END) {
            picked->filled = step->filled;
            return end;
        } else if (step->kind == CONTAINER) {
            end = *--start == '[' ? scan->array_end(start) : NULL;
            if (!end && !(end = parse_container(start, json->depth)))
                return NULL;
            end = guessed(step, start, end, clock);
        } else if (step->kind == OPENING) {
            openings[step->detail] = start - 1;
        } else {
            start = step->kind == CLOSING ? openings[step->detail] : start - step->detail;
        }
        if (step->slot != NO_SLOT)
            slots[step->slot] = wp_span_between(start, end);
        at = end;
        step = step->next;
    }
    return NULL;
}

#if WP_X86
WP_AVX2 static const char *follow_avx2(struct step *step, const struct wp_json *json, uint8_t clock,
                                       struct wp_span *slots, struct wp_json_picked *picked)
{
    return follow_with(&WP_JSON_AVX2, step, json, clock, slots, picked);
}
#endif

__attribute__((noinline)) static const char *follow_portable(struct step *step,
                                                             const struct wp_json *json,
                                                             uint8_t clock, struct wp_span *slots,
                                                             struct wp_json_picked *picked)
{
    return follow_with(&WP_JSON_PORTABLE, step, json, clock, slots, picked);
}

struct lesson {
    struct wp_json_habits *habits;
    struct wp_json json;
    struct wp_span *slots;
    const char *done; /* where the text of the next step begins */
    uint64_t filled;
    struct step **link; /* to the alternatives for that step; NULL once the record does not fit */
};

static void add_step(struct lesson *lesson, const char *end, struct step wanted)
{
    struct wp_json_habits *habits = lesson->habits;
    struct step **link = lesson->link;
    if (!link)
        return;
    wanted.size = (uint8_t)(end - lesson->done);
    wanted.mask = (uint32_t)(((uint64_t)1 << wanted.size) - 1);
    memcpy(wanted.text, lesson->done, wanted.size);
    lesson->done = end;
    lesson->link = NULL;
    for (size_t tried = 0; tried < MAX_ALTERNATIVES; tried++, link = &(*link)->alternative) {
        if (!*link && habits->step_count == MAX_STEPS)
            return;
        if (!*link) {
            *link = &habits->steps[habits->step_count++];
            **link = wanted;
            if (wanted.kind == END)
                (*link)->filled = lesson->filled;
        }
        const struct step *step = *link;
        if (step->size == wanted.size && step->kind == wanted.kind && step->slot == wanted.slot &&
            step->detail == wanted.detail && memcmp(step->text, wanted.text, wanted.size) == 0) {
            lesson->link = &(*link)->next;
            return;
        }
    }
}

static void add_steps(struct lesson *lesson, const char *end, enum kind kind, size_t slot,
                      size_t detail)
{
    while (lesson->link && end - lesson->done > WP_JSON_SCAN_SIZE)
        add_step(lesson, lesson->done + WP_JSON_SCAN_SIZE,
                 (struct step){.kind = MORE_TEXT, .slot = NO_SLOT});
    lesson->filled |= slot < 64 ? (uint64_t)1 << slot : 0;
    add_step(lesson, end,
             (struct step){.kind = (uint8_t)kind,
                           .slot = (uint16_t)slot,
                           .detail = (uint8_t)detail,
                           .usual_size = 1});
}

static void learn_value(struct lesson *lesson, struct wp_span value, size_t slot)
{
    const char *end = value.data + value.size;
    size_t number_size = WP_JSON_PORTABLE.number_size(value.data);
    if (value.data[0] == '"' || value.data[0] == '[' || value.data[0] == '{')
        add_steps(lesson, value.data + 1, value.data[0] == '"' ? STRING : CONTAINER, slot, 0);
    else if (number_size == value.size)
        add_steps(lesson, value.data, NUMBER, slot, 0);
    else if (number_size == 0 && value.size <= WP_JSON_SCAN_SIZE)
        add_steps(lesson, end, WORD, slot, value.size);
    else
        lesson->link = NULL;
    lesson->done = end;
}

/* Fills the slots as wp_json_pick does, since that tells which values go into them. */
static void learn_object(struct lesson *lesson, const struct wp_json_field *fields, size_t level)
{
    struct wp_json *json = &lesson->json;
    wp_json_enter(json, '{');
    for (struct wp_span key; lesson->link && wp_json_member(json, &key);) {
        const struct wp_json_field *field = wp_json_field_of(fields, key);
        const char *start = json->at;
        bool has_inner = field && field->inner && *start == '{';
        if (has_inner && level == MAX_LEVELS - 1) {
            lesson->link = NULL;
        } else if (has_inner) {
            add_steps(lesson, start + 1, OPENING, NO_SLOT, level);
            learn_object(lesson, field->inner, level + 1);
        } else {
            (void)wp_json_value(json);
        }
        struct wp_span value = wp_span_between(start, json->at);
        size_t slot = field && wp_json_put(field, value, lesson->slots) ? field->slot : NO_SLOT;
        if (!has_inner)
            learn_value(lesson, value, slot);
        else if (slot != NO_SLOT)
            add_steps(lesson, json->at, CLOSING, slot, level);
    }
}

/* Returns the tree for a list of fields, or a free one, or NULL. */
static struct tree *tree_of(struct wp_json_habits *habits, const struct wp_json_field *fields)
{
    for (struct tree *tree = habits->trees; tree < habits->trees + MAX_TREES; tree++)
        if (tree->fields == fields || !tree->fields)
            return tree;
    return NULL;
}

/* Learns the layout of a sound record. It leaves the slots in any state. */
static void learn(struct wp_json json, struct wp_json_habits *habits,
                  const struct wp_json_field *fields, struct wp_span *slots)
{
    struct tree *tree = tree_of(habits, fields);
    if (!tree || habits->step_count == MAX_STEPS) {
        memset(habits->trees, 0, sizeof habits->trees);
        habits->step_count = 0;
        tree = habits->trees;
    }
    size_t known = habits->step_count;
    struct lesson lesson = {habits, json, slots, json.at, 0, &tree->first};
    tree->fields = fields;
    learn_object(&lesson, fields, 0);
    add_steps(&lesson, lesson.json.at, END, NO_SLOT, 0);
    habits->pause = lesson.link && habits->step_count > known ? 0 : PAUSE;
}

__attribute__((noinline)) static void parse(struct wp_json *json, struct wp_json_habits *habits,
                                            const struct wp_json_field *fields,
                                            struct wp_span *slots, size_t slot_count)
{
    struct wp_json passed = *json;
    if (habits->pause > 0) {
        habits->pause--;
    } else if (wp_json_peek(&passed) == '{') {
        struct wp_json start = passed;
        (void)wp_json_value(&passed);
        memset(slots, 0, slot_count * sizeof *slots);
        if (!passed.fault && slot_count < NO_SLOT)
            learn(start, habits, fields, slots);
    }
    memset(slots, 0, slot_count * sizeof *slots);
    wp_json_pick(json, fields, slots);
}

void wp_json_pick_by_habit(struct wp_json *json, struct wp_json_habits *habits,
                           const struct wp_json_field *fields, struct wp_span *slots,
                           size_t slot_count, struct wp_json_picked *picked)
{
    const struct tree *tree = tree_of(habits, fields);
    const char *end = NULL;
    if (tree && json->depth < WP_JSON_MAX_DEPTH - MAX_LEVELS - WP_JSON_SCAN_DEPTH) {
        memset(slots, 0, slot_count * sizeof *slots);
        picked->has_escapes = false;
        habits->clock++;
#if WP_X86
        if (habits->simd != WP_SIMD_PORTABLE)
            end = follow_avx2(tree->first, json, habits->clock, slots, picked);
        else
#endif
            end = follow_portable(tree->first, json, habits->clock, slots, picked);
    }
    if (end) {
        json->at = end;
        return;
    }
    *picked = WP_JSON_PICKED_ANYTHING;
    parse(json, habits, fields, slots, slot_count);
}
