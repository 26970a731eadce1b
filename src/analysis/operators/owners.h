/*
 * Decides which of the nested operators around a launch gets the credit for it: the innermost that
 * has a cost model, so that each FLOP is counted once. Without one, it is the innermost of all.
 */
#ifndef WP_ANALYSIS_OPERATORS_OWNERS_H
#define WP_ANALYSIS_OPERATORS_OWNERS_H

#include "analysis/costs/costs.h"
#include "model/profile.h"

struct wp_nested_scope;

/* Starts out with its first three members. Free it after a failure too. */
struct wp_operator_owners {
    const struct wp_profile *profile;
    struct wp_cost_models *models;
    struct wp_slice covered; /* the scopes that it may be asked about */

    struct wp_nested_scope *scopes;
    WP_ARRAY(uint32_t) path;
    struct wp_intern cost_keys;
    WP_ARRAY(struct wp_cost) costs; /* numbered like their keys */
    struct wp_recent_cost {
        uint32_t name, attributes;
        uint32_t cost_plus_one;
    } recent[256];          /* of scopes, without hints; by a hash of the first two */
    uint32_t *length_names; /* for each range stack */
};

struct wp_owner {
    uint32_t scope; /* WP_NONE outside all operators */
    bool is_rest;   /* operators inside it have its cost, and this is what they leave */
};

/* Notes that a scope launched work. Call it for all work before asking for any owner. */
wp_status wp_note_work(struct wp_operator_owners *owners, uint32_t scope, struct wp_error *err);
/* Notes a launch whose kernel was not recorded. Call it after wp_note_work. */
wp_status wp_note_lost_work(struct wp_operator_owners *owners, uint32_t scope,
                            struct wp_error *err);

/* These take a scope that was noted, or an owner. */
struct wp_owner wp_owner_of(const struct wp_operator_owners *owners, uint32_t scope);
bool wp_has_lost_work(const struct wp_operator_owners *owners, uint32_t owner);
const struct wp_cost *wp_cost_of_scope(const struct wp_operator_owners *owners, uint32_t owner);

/*
 * Gives the index in `costs` of an owner's cost, with what the ranges around its work and one of
 * its kernels add to it. Owners that get the same index have the same name and attributes.
 */
wp_status wp_cost_with_hints(struct wp_operator_owners *owners, uint32_t owner,
                             uint32_t range_stack, uint32_t kernel, uint32_t *index,
                             struct wp_error *err);

/* Gives the cost that a file states in a set of attributes. Returns false if it states none. */
bool wp_stated_cost(const struct wp_attributes *attributes, uint32_t set, struct wp_cost *cost);

void wp_owners_free(struct wp_operator_owners *owners);

#endif
