#include "tracer/hip/code/symbols.h"

#include "tracer/core/file.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/process.h"
#include "tracer/hip/code/held_code.h"
#include "tracer/hip/code/kernel_list.h"
#include "tracer/hip/code/runtime_kernels.h"
#include "tracer/hip/code/symbol_cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* No address has this bit, so it keeps the keys of names apart in the cache. */
#define KEY_OF_NAME ((uint64_t)1 << 63)

enum {
    AMD_LOADER_EXTENSION = 0x201
};

enum loaded_attribute {
    MEMORY_BASE = 5,
    MEMORY_SIZE = 6,
    LOAD_BASE = 9,
    LOAD_SIZE = 10,
};

/* Version 1.01 of AMD's extension. */
static struct {
    wp_any_function *unused[3];
    wp_hsa_status (*iterate_loaded)(wp_hsa_executable,
                                    wp_hsa_status (*)(wp_hsa_executable, uint64_t loaded, void *),
                                    void *data);
    wp_hsa_status (*get_info)(uint64_t loaded, uint32_t attribute, void *value);
} loader;

static struct wp_hsa_functions next;

/* A code object at its place on one GPU. */
struct load {
    struct load *next;
    uint64_t base, size;
    struct wp_held_code *code;
};

struct executable {
    struct executable *next;
    wp_hsa_executable handle;
    struct load *loads;
    struct wp_loaded_kernels kernels;
};

/* The runtime is never called under the lock. */
static struct symbols {
    pthread_mutex_t lock;
    struct executable *executables; /* the newest first */
    uint32_t count;
    bool has_guesses; /* the cache has answers that a newly loaded kernel may change */
} symbols = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct saved {
    int error, cancel_state;
};

/* A thread that was cancelled while it wrote a file would take the lock with it. */
static struct saved enter(void)
{
    struct saved saved = {.error = errno};
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    (void)pthread_mutex_lock(&symbols.lock);
    return saved;
}

static void leave(struct saved saved)
{
    (void)pthread_mutex_unlock(&symbols.lock);
    (void)pthread_setcancelstate(saved.cancel_state, &saved.cancel_state);
    errno = saved.error;
}

static struct executable **link_to(wp_hsa_executable handle)
{
    struct executable **link = &symbols.executables;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static struct executable *find_or_add(wp_hsa_executable handle)
{
    struct executable *executable = *link_to(handle);
    if (!executable && (executable = malloc(sizeof *executable))) {
        *executable = (struct executable){.next = symbols.executables, .handle = handle};
        symbols.executables = executable;
    }
    return executable;
}

static void forget(struct executable *executable)
{
    for (struct load *load; (load = executable->loads); free(load)) {
        executable->loads = load->next;
        wp_code_release(load->code);
    }
    wp_loaded_kernels_free(&executable->kernels);
    free(executable);
    wp_empty_symbol_cache();
}

static bool ask(uint64_t loaded, enum loaded_attribute attribute, void *value)
{
    return loader.get_info && loader.get_info(loaded, attribute, value) == WP_HSA_SUCCESS;
}

/* The runtime maps a file that it is to load, so every code object is in memory just now. */
static void note_load(wp_hsa_executable handle, uint64_t loaded)
{
    struct wp_content_digest digest = {0};
    struct load load = {0};
    const char *bytes = NULL;
    uint64_t size = 0;
    if (!ask(loaded, MEMORY_BASE, (void *)&bytes) || !ask(loaded, MEMORY_SIZE, &size) || !bytes ||
        size == 0 || !ask(loaded, LOAD_BASE, &load.base) || !ask(loaded, LOAD_SIZE, &load.size))
        return;
    wp_content_digest_add(&digest, bytes, size);
    struct wp_content_name name = wp_content_name_of(digest);

    struct saved saved = enter();
    struct executable *executable = find_or_add(handle);
    struct load *added = executable ? malloc(sizeof *added) : NULL;
    if (added) {
        *added = (struct load){executable->loads, load.base, load.size,
                               wp_code_hold(bytes, size, &name)};
        executable->loads = added;
    }
    leave(saved);
}

static wp_hsa_status load_code(wp_hsa_executable handle, wp_hsa_agent agent, uint64_t reader,
                               const char *options, uint64_t *result)
{
    uint64_t own_result = 0, *loaded = result ? result : &own_result;
    wp_hsa_status status =
        next.executable_load_agent_code_object(handle, agent, reader, options, loaded);
    if (status == WP_HSA_SUCCESS && *loaded)
        note_load(handle, *loaded);
    return status;
}

static wp_hsa_status keep_last(wp_hsa_executable handle, uint64_t loaded, void *last)
{
    (void)handle;
    *(uint64_t *)last = loaded;
    return WP_HSA_SUCCESS;
}

/* LLVM's OpenMP loads in this deprecated way, which does not give the loaded object. */
static wp_hsa_status load_deserialised(wp_hsa_executable handle, wp_hsa_agent agent,
                                       uint64_t object, const char *options)
{
    uint64_t last = 0;
    wp_hsa_status status = next.executable_load_code_object(handle, agent, object, options);
    if (status == WP_HSA_SUCCESS && loader.get_info &&
        loader.iterate_loaded(handle, keep_last, &last) == WP_HSA_SUCCESS && last)
        note_load(handle, last);
    return status;
}

static wp_hsa_status freeze(wp_hsa_executable handle, const char *options)
{
    wp_hsa_status status = next.executable_freeze(handle, options);
    if (status != WP_HSA_SUCCESS)
        return status;
    int saved_errno = errno;
    struct wp_loaded_kernels kernels = wp_list_kernels(handle);
    errno = saved_errno;

    struct saved saved = enter();
    struct executable *executable = find_or_add(handle);
    wp_loaded_kernels_free(executable ? &executable->kernels : &kernels);
    if (executable)
        executable->kernels = kernels;
    if (symbols.has_guesses)
        wp_empty_symbol_cache();
    symbols.has_guesses = false;
    leave(saved);
    return status;
}

/* It is forgotten first, since another thread may get its handle or its addresses at once. */
static wp_hsa_status destroy(wp_hsa_executable handle)
{
    struct saved saved = enter();
    struct executable **link = link_to(handle), *executable = *link;
    if (executable) {
        *link = executable->next;
        forget(executable);
    }
    leave(saved);
    return next.executable_destroy(handle);
}

static uint32_t write_symbol(const char *name, uint32_t code, uint32_t lds_bytes,
                             uint32_t scratch_bytes)
{
    struct wp_trace_symbol record = {.head = {sizeof record, WP_TRACE_SYMBOL, 0},
                                     .number = symbols.count++,
                                     .name = wp_name_number(name, strlen(name)),
                                     .code = code,
                                     .lds_bytes = lds_bytes,
                                     .scratch_bytes = scratch_bytes};
    wp_file_append(&record.head);
    return record.number;
}

static uint32_t write_bare_symbol(const char *name)
{
    symbols.has_guesses = true;
    return write_symbol(name, WP_TRACE_UNKNOWN, WP_TRACE_UNKNOWN, WP_TRACE_UNKNOWN);
}

static struct wp_held_code *code_of(const struct executable *executable,
                                    const struct wp_loaded_kernel *kernel)
{
    const struct load *load = executable->loads;
    while (load && kernel->address - load->base >= load->size)
        load = load->next;
    return load ? load->code : NULL;
}

static uint32_t symbol_of(struct wp_loaded_kernel *kernel, struct wp_held_code *code)
{
    enum wp_runtime_kernel own = wp_runtime_kernel_named(kernel->name);
    if (own)
        return WP_RUNTIME_SYMBOLS + own;
    if (kernel->symbol == WP_TRACE_UNKNOWN)
        kernel->symbol = write_symbol(kernel->name, code ? wp_code_keep(code) : WP_TRACE_UNKNOWN,
                                      kernel->lds_bytes, kernel->scratch_bytes);
    return kernel->symbol;
}

static uint32_t find_by_address(uint64_t address)
{
    for (const struct executable *each = symbols.executables; each; each = each->next) {
        struct wp_loaded_kernel *kernel = wp_kernel_at(&each->kernels, address);
        if (kernel)
            return symbol_of(kernel, code_of(each, kernel));
    }
    return write_bare_symbol("(unknown kernel)");
}

/* Where several code objects have the name, nothing says which of them ran. */
static uint32_t find_by_name(const char *name)
{
    struct wp_loaded_kernel *found = NULL;
    struct wp_held_code *code = NULL;
    symbols.has_guesses = true;
    for (const struct executable *each = symbols.executables; each; each = each->next) {
        struct wp_loaded_kernel *kernel = wp_kernel_named(&each->kernels, name);
        if (!kernel)
            continue;
        if (found && code_of(each, kernel) != code)
            return write_bare_symbol(name);
        found = kernel;
        code = code_of(each, kernel);
    }
    return found ? symbol_of(found, code) : write_bare_symbol(name);
}

/* The key is an address unless there is a name. */
static uint32_t find(uint64_t key, const char *name)
{
    struct saved saved = enter();
    uint32_t symbol = wp_cached_symbol(key);
    if (symbol == WP_TRACE_UNKNOWN) {
        symbol = name ? find_by_name(name) : find_by_address(key);
        wp_cache_symbol(key, symbol);
    }
    leave(saved);
    return symbol;
}

uint32_t wp_symbol_of_kernel_object(uint64_t kernel_object)
{
    uint64_t key = kernel_object ? kernel_object : 1;
    uint32_t symbol = wp_cached_symbol(key);
    return symbol != WP_TRACE_UNKNOWN ? symbol : find(key, NULL);
}

uint32_t wp_symbol_named(const char *name)
{
    struct wp_content_digest digest = {0};
    wp_content_digest_add(&digest, name, strlen(name));
    uint64_t key = wp_content_key_of(digest) | KEY_OF_NAME;
    uint32_t symbol = wp_cached_symbol(key);
    return symbol != WP_TRACE_UNKNOWN ? symbol : find(key, name);
}

static void after_fork(void)
{
    symbols = (struct symbols){.lock = PTHREAD_MUTEX_INITIALIZER};
    wp_empty_symbol_cache();
    wp_held_code_after_fork();
}

static size_t finish(void)
{
    if (wp_lock_patiently(&symbols.lock)) {
        wp_held_code_finish();
        (void)pthread_mutex_unlock(&symbols.lock);
    }
    return 0;
}

void wp_symbols_start(void)
{
    static struct wp_front_end front_end = {.after_fork = after_fork, .finish = finish};
    static bool is_added;
    if (!is_added)
        wp_process_add_front_end(&front_end);
    is_added = true;

    /* A runtime that was shut down has dropped its executables without a word. */
    struct saved saved = enter();
    for (struct executable *executable; (executable = symbols.executables); forget(executable))
        symbols.executables = executable->next;
    leave(saved);

    if (wp_hsa.system_get_major_extension_table(AMD_LOADER_EXTENSION, 1, sizeof loader, &loader) !=
        WP_HSA_SUCCESS)
        loader.get_info = NULL;
    WP_HSA_WRAP(next, executable_load_agent_code_object, load_code);
    WP_HSA_WRAP(next, executable_load_code_object, load_deserialised);
    WP_HSA_WRAP(next, executable_freeze, freeze);
    WP_HSA_WRAP(next, executable_destroy, destroy);
}
