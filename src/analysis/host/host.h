/*
 * The program on the host: its framework, and the Python line and module behind each launch.
 *
 * Lines and modules need a profile that was read with WP_REQUEST_STACKS.
 */
#ifndef WP_ANALYSIS_HOST_HOST_H
#define WP_ANALYSIS_HOST_HOST_H

#include "analysis/host/host_names.h"
#include "analysis/host/nesting.h"
#include "model/digest_stream.h"

/*
 * A Python function. In frames, PyTorch records the line at which the function begins, or for one
 * that was running before the recording, the line that it had reached. Only the older call stacks
 * have the line of the call. So say "in FUNCTION (FILE:LINE)", which is true of all.
 */
struct wp_function {
    const char *file; /* NULL for a built-in function and for a module */
    const char *name;
    uint32_t line; /* 0 if not known */
    bool is_module, is_users;
    const struct wp_host_meaning *task; /* or NULL */
};

/* One instance of an nn.Module, at one place in the model. */
struct wp_module {
    uint32_t outer; /* a lower number, or WP_NONE */
    uint32_t name;  /* among the functions; it is like "Linear_3" */
};

/* Where in the program something was done. Each member may be WP_NONE. */
struct wp_code_origin {
    uint32_t function; /* the innermost that is the user's: not plumbing, and not built in */
    uint32_t module;   /* the innermost */
};

#define WP_NO_ORIGIN ((struct wp_code_origin){WP_NONE, WP_NONE})

struct wp_host {
    const struct wp_profile *profile;
    const struct wp_host_meaning *framework; /* or NULL */
    uint32_t traits;                         /* a bit for each, by its number */
    bool has_operators, has_stacks;
    /* The first are numbered like the names of the frames. */
    WP_ARRAY(struct wp_function) functions;
    WP_ARRAY(struct wp_module) modules;

    struct wp_host_names names;
    const struct wp_host_meaning **tasks_of_names; /* for each name of the activity; or NULL */

    /* The rest is only there if the trace has operators or frames. */
    struct wp_thread_nesting frames, scopes;
    struct wp_code_origin *frame_origins, *scope_origins;
    uint32_t *backward_scopes; /* for each scope, the backward operator around it; or WP_NONE */
};

/* Takes a time that is linear in the events. The result lives in the arena. */
wp_status wp_host_of(const struct wp_profile *profile, struct wp_arena *arena,
                     const struct wp_host **result, struct wp_error *err);
/*
 * Does the same with names that have been loaded, which the result borrows. With `is_of_model`, the
 * profile counts as one with operators even if it has none.
 */
wp_status wp_host_by_names(const struct wp_profile *profile, const struct wp_host_names *names,
                           bool is_of_model, struct wp_arena *arena, const struct wp_host **result,
                           struct wp_error *err);

/* Gives only what names tell. Nothing that is about a scope, a call or a frame may be asked of it.
 */
wp_status wp_host_without_events(const struct wp_profile *profile, struct wp_arena *arena,
                                 const struct wp_host **result, struct wp_error *err);

/* What a rank's host tells of the whole program. {0} tells nothing. */
struct wp_host_facts {
    uint32_t framework_plus_one, traits;
    bool has_operators;
};

struct wp_host_facts wp_host_facts_of(const struct wp_host *host);
void wp_add_host_facts(struct wp_host_facts *sum, struct wp_host_facts own);
void wp_carry_host_facts(struct wp_digest_stream *stream, struct wp_host_facts *facts);
/* Lets a host know the facts too. That of a profile without events may then say it has operators.
 */
void wp_take_host_facts(struct wp_host *host, struct wp_host_facts facts);

/*
 * Each of these takes a binary search at most. What a backward operator does has the origin of its
 * forward operator. `scope` and `call` may be WP_NONE.
 */
struct wp_code_origin wp_origin_of_scope(const struct wp_host *host, uint32_t scope);
struct wp_code_origin wp_origin_of_call(const struct wp_host *host, uint32_t call);
struct wp_code_origin wp_origin_of_dispatch(const struct wp_host *host, size_t dispatch);
/* Does the same for the innermost frame and scope of a moment. Either may be WP_NONE. */
struct wp_code_origin wp_origin_within(const struct wp_host *host, uint32_t frame, uint32_t scope);

/* Returns NULL for WP_NONE. */
static inline const struct wp_function *wp_function_at(const struct wp_host *host,
                                                       uint32_t function)
{
    return function == WP_NONE ? NULL : &host->functions.items[function];
}

/* These return NULL for WP_NONE. Their text lives in the arena, or in the host. */
/* Returns the module's own name, such as "Linear_3". */
const char *wp_module_name(const struct wp_host *host, uint32_t module);
/* Returns its class, such as "Linear". */
const char *wp_module_class(const struct wp_host *host, uint32_t module, struct wp_arena *arena);
/* Returns a path such as "Net_0/Block_1/Linear_3". A very deep one begins with "…/". */
const char *wp_module_path(const struct wp_host *host, uint32_t module, struct wp_arena *arena);
/*
 * Gives each module the path of its classes, such as "Net/Block/Linear", which the like parts of
 * all layers share. The arena remembers a failure.
 */
const char **wp_module_class_paths(const struct wp_host *host, struct wp_arena *arena);
/* Returns "forward (models/net.py:12)", with only the last parts of a long path. */
const char *wp_function_label(const struct wp_host *host, uint32_t number, struct wp_arena *arena);

/* An origin in words, which outlast its host's numbering. Each text may be NULL. */
struct wp_named_origin {
    const char *function, *module, *file;
    uint32_t line;
};

struct wp_named_origin wp_name_origin(const struct wp_host *host, struct wp_code_origin origin,
                                      struct wp_arena *arena);
void wp_carry_origin(struct wp_digest_stream *stream, struct wp_named_origin *origin);
/* Returns the task that a call, a range or an operator of this name is; or NULL. */
const struct wp_host_meaning *wp_task_named(const struct wp_host *host, const char *name);

#endif
