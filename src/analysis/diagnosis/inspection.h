/* The kernels of a binary, each with its occupancy and its findings, worst first. */
#ifndef WP_ANALYSIS_DIAGNOSIS_INSPECTION_H
#define WP_ANALYSIS_DIAGNOSIS_INSPECTION_H

#include "analysis/diagnosis/rule_table.h"
#include "analysis/diagnosis/rules/code_rules.h"
#include "binary/binary.h"
#include "gpu/target.h"
#include "model/filter.h"
#include "model/selection.h"

struct wp_kernel_figures;

/* What reading a kernel's instructions has given. */
struct wp_kernel_reading {
    struct wp_finding *findings; /* all of the kernel's, the gravest first */
    size_t finding_count;
    const struct wp_kernel_figures *figures;
};

/* One kernel for one target. */
struct wp_inspected {
    const struct wp_assessment *assessment;
    const char *target;
    const struct wp_kernel_reading *reading; /* NULL unless its code was read */
    uint32_t kernel;                         /* for wp_binary_kernel */
    uint32_t symbol, name;
    uint64_t rules;  /* the rules that apply: bit i stands for wp_first_code_rule()[i] */
    bool is_at_hand; /* a GPU of the request runs it */
};

/* A finding on a binary as a whole: it cannot run on one of the GPUs. */
struct wp_target_finding {
    const char *target;
    struct wp_finding finding;
};

struct wp_inspection_request {
    const struct wp_hardware *hardware;
    struct wp_host_cpu cpu;
    const char *arch;      /* the only target to read; or NULL */
    wp_strings gpus;       /* the targets of the GPUs that are to run the binary */
    bool is_only_for_gpus; /* leave out other code, unless that is all there is */
    uint32_t workgroup;    /* 0 for the best of each kernel */
    /* If the path is a profile's: its kernels, which are then read from where they are kept. */
    const struct wp_kept_kernel *kept;
    size_t kept_count;
};

/* How far the code of the rows was read. All is 0 until wp_judge_code has been called. */
struct wp_code_coverage {
    size_t read, left_for_later, without_disassembler, damaged;
    size_t with_lines;
    unsigned lacks;           /* a set of enum wp_code_lack */
    const char *disassembler; /* that of the first row that was read */
    /* Of the first row without a disassembler, and of the first that is damaged. */
    const char *why_no_disassembler, *why_damaged;
    uint32_t damaged_name;
    const char *newer_source; /* the first file of a finding that is newer than the binary */
};

/* Starts out as {0}. */
struct wp_inspection {
    const char *path;
    struct wp_binary binary;
    struct wp_intern names;    /* whole */
    uint32_t *kernel_order;    /* the index that -k knows each name by: that of its first row */
    struct wp_inspected *rows; /* the code that a GPU at hand runs comes first */
    size_t count;
    struct wp_gpu_at_hand *gpus;
    size_t gpu_count;
    WP_ARRAY(struct wp_target_finding) target_findings;
    uint32_t workgroup;
    struct wp_code_coverage coverage;
    struct wp_arena arena;
};

/* Reads a binary, which may have no kernels. Free the inspection even after a failure. */
wp_status wp_inspect(const char *path, const struct wp_inspection_request *request,
                     struct wp_inspection *inspection, struct wp_error *err);
/* Does the rest of wp_inspect for an inspection that has its path and its binary already. */
wp_status wp_inspect_kernels(const struct wp_inspection_request *request,
                             struct wp_inspection *inspection, struct wp_error *err);
/* Keeps the rows of the filter's kernels. */
wp_status wp_inspection_select(struct wp_inspection *inspection, const struct wp_filter *filter,
                               struct wp_error *err);
/* Returns an inspection that borrows all from another, but has room for rows of its own. */
struct wp_inspection wp_part_of_inspection(const struct wp_inspection *whole, size_t room,
                                           struct wp_arena *arena);
void wp_inspection_free(struct wp_inspection *inspection);

/* The kernels to which one rule applies. */
struct wp_code_cause {
    const struct wp_rule *rule;
    const struct wp_inspected *worst;
    double gravity; /* in that row */
    size_t kernel_count;
    const char *targets; /* in words */
};

typedef WP_ARRAY(struct wp_code_cause) wp_code_causes;

/* Gathers the causes in the first `count` rows, the gravest first. */
void wp_gather_code_causes(const struct wp_inspection *inspection, size_t count,
                           struct wp_arena *arena, wp_code_causes *causes);

/* Returns the first rule of a set that is not empty. */
static inline const struct wp_rule *wp_first_rule(uint64_t rules)
{
    return wp_first_code_rule() + __builtin_ctzll(rules);
}

static inline size_t wp_finding_count(const struct wp_inspected *row)
{
    return (size_t)__builtin_popcountll(row->rules);
}

/* Returns the rule of one of a row's findings. The gravest comes first. */
const struct wp_rule *wp_row_rule(const struct wp_inspected *row, size_t finding);
/* Returns the gravity of a rule that applies to a row. */
double wp_row_gravity(const struct wp_inspected *row, const struct wp_rule *rule);

/* Makes the finding of a rule that applies to a row. Its values live in the arena. */
struct wp_finding wp_code_finding(const struct wp_inspected *row, const struct wp_rule *rule,
                                  struct wp_arena *arena);

#endif
