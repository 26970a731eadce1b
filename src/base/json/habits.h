/*
 * The records of a file repeat a few layouts: the same keys and blanks, around values that differ.
 * Comparing a record with those that came before is several times as fast as parsing it.
 */
#ifndef WP_BASE_JSON_HABITS_H
#define WP_BASE_JSON_HABITS_H

#include "base/host_cpu.h"
#include "base/json/json.h"

/* What a reader need not look for in a record. Both members may say more than is there. */
struct wp_json_picked {
    uint64_t filled;  /* a bit for each of the first 64 slots that has a value */
    bool has_escapes; /* in a slot that holds a string */
};

#define WP_JSON_PICKED_ANYTHING ((struct wp_json_picked){UINT64_MAX, true})

/* The layouts that one thread has seen. */
struct wp_json_habits;

/* Returns NULL when memory runs out. Release the result with free. */
struct wp_json_habits *wp_json_habits_new(enum wp_simd simd);

/*
 * Empties the slots and does as wp_json_pick, with the same result for any text. The fields must
 * not change while the habits last.
 */
void wp_json_pick_by_habit(struct wp_json *json, struct wp_json_habits *habits,
                           const struct wp_json_field *fields, struct wp_span *slots,
                           size_t slot_count, struct wp_json_picked *picked);

#endif
