/*
 * Makes dlsym hand out the hooks. Python's ctypes finds HIP's functions in this way, and so does
 * hipGetProcAddress, through which Triton launches its kernels.
 */
#include "tracer/core/process.h"
#include "tracer/hip/calls/functions.h"
#include "tracer/hip/calls/libraries.h"
#include "tracer/hip/calls/roctx.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#ifdef __x86_64__

/* It is returned in two registers. */
struct answer {
    void *address;
    wp_dlsym_function *ask_instead;
};

/* A sanitizer calls dlsym before its own string functions work. */
static bool starts_with(const char *text, const char *start)
{
    while (*start && *text == *start)
        text++, start++;
    return !*start;
}

static struct wp_hook *find_hook(const char *symbol)
{
    struct wp_hook *const *hook;
    if (starts_with(symbol, "hip") || starts_with(symbol, "_Z24hip"))
        hook = wp_hip_hooks;
    else if (starts_with(symbol, "roctx"))
        hook = wp_roctx_hooks;
    else
        return NULL;
    while (*hook && strcmp((*hook)->symbol, symbol) != 0)
        hook++;
    return *hook;
}

/* A hook can stand for the function of only one library. That of a second goes untraced. */
static void *hand_out(struct wp_hook *hook, void *found)
{
    void *target = NULL;
    if (hook->looked_up_target == found ||
        (wp_process_is_traced() && wp_hold_library(hook, found) &&
         (atomic_compare_exchange_strong(&hook->looked_up_target, &target, found) ||
          target == found)))
        return __extension__(void *) hook->looked_up;
    return found;
}

static struct answer look_up(struct wp_hook *hook, void *handle, const void *caller)
{
    wp_dlsym_function *next = wp_next_dlsym();
    void *found = next(handle, hook->symbol);
    bool is_ours = wp_is_in_tracer(found);

    if (is_ours)
        found = next(RTLD_NEXT, hook->symbol);
    if (!found && handle == RTLD_DEFAULT)
        found = wp_find_beside(hook, caller);
    if (found) {
        found = hand_out(hook, found);
        (void)dlerror();
        return (struct answer){.address = found};
    }
    /* A program that probes for ROCTx must not find it here. This fails, and sets dlerror. */
    if (is_ours)
        return (struct answer){.address = next(RTLD_NEXT, hook->symbol)};
    return (struct answer){.ask_instead = next};
}

struct answer wp_answer_dlsym(void *handle, const char *symbol, const void *caller);

__attribute__((used)) struct answer wp_answer_dlsym(void *handle, const char *symbol,
                                                    const void *caller)
{
    struct wp_hook *hook = handle != RTLD_NEXT && symbol ? find_hook(symbol) : NULL;
    if (!hook)
        return (struct answer){.ask_instead = wp_next_dlsym()};
    int saved_errno = errno;
    struct answer answer = look_up(hook, handle, caller);
    errno = saved_errno;
    return answer;
}

/* The real dlsym goes by its return address, so it must be jumped to, which C cannot promise. */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    mov (%rsp), %rdx\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call wp_answer_dlsym\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    test %rdx, %rdx\n"
        "    jz 1f\n"
        "    jmp *%rdx\n"
        "1:  ret\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");

#endif
