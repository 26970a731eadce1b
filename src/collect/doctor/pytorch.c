#include "collect/doctor/pytorch.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "collect/process/command.h"
#include "gpu/probe.h"

static const char *const RUNTIMES[] = {"libamdhip64.so", "libhsa-runtime64.so",
                                       "librocprofiler-register.so", "librocprofiler-sdk.so"};

static const char *on_path(struct wp_arena *arena, const char *name)
{
    const char *path = NULL;
    struct wp_error ignored;
    arena->failed |= wp_find_program(name, arena, &path, &ignored) == WP_ERR_MEMORY;
    return path;
}

static bool is_python(const char *path)
{
    struct wp_span name = wp_path_name(path);
    return wp_span_take_prefix(&name, "python");
}

/*
 * Finds the Python that the program would run, or NULL. Returns false for a compiled program. A
 * script in another language may well start the usual Python.
 */
static bool find_interpreter(struct wp_arena *arena, const char *program, const char **python)
{
    if (program && is_python(program)) {
        *python = program;
        return true;
    }
    const char *text = program ? wp_read_small_file(arena, "%s", program) : "";
    struct wp_span line = {text, strcspn(text, "\n")};
    struct wp_span name = wp_span_of(program ? program : "");
    bool has_shebang = wp_span_take_prefix(&line, "#!");
    if (program && !has_shebang && !wp_span_take_suffix(&name, ".py"))
        return false;
    *python = NULL;
    for (struct wp_span word;
         has_shebang && !*python && wp_span_next_word(&line, " \t\r", &word);) {
        const char *candidate = wp_arena_format(arena, "%.*s", WP_SPAN_ARGS(word));
        *python = is_python(candidate) ? on_path(arena, candidate) : NULL;
    }
    *python = *python ? *python : on_path(arena, "python3");
    return true;
}

/*
 * Returns the pattern for Python's directory under lib. Where one prefix serves several versions,
 * the interpreter's own name tells which is meant.
 */
static const char *library_name(struct wp_arena *arena, const char *python)
{
    struct wp_span name = wp_path_name(python ? wp_resolve_path(arena, python) : "");
    bool has_minor = wp_span_take_prefix(&name, "python3.") && wp_span_is_digits(name);
    return has_minor ? wp_arena_format(arena, "python3.%.*s", WP_SPAN_ARGS(name)) : "python3*";
}

static const char *torch_under(struct wp_arena *arena, const char *prefix, const char *library)
{
    static const char *const directories[] = {"lib", "lib64", "local/lib", "local/lib64"};
    const char *found = NULL;
    for (size_t i = 0; prefix && prefix[0] && !found && i < WP_COUNT(directories); i++)
        found = wp_first_match(
            arena, wp_span_of(prefix),
            wp_arena_format(arena, "%s/%s/*-packages/torch/lib", directories[i], library));
    return found;
}

/* Returns the lib directory of the torch that would be imported; NULL if there is none. */
static const char *find_torch(struct wp_arena *arena, const char *python)
{
    const char *found = NULL;
    const char *list = getenv("PYTHONPATH");
    struct wp_span rest = wp_span_of(list ? list : "");
    for (struct wp_span entry; !found && wp_span_next_word(&rest, ":", &entry);)
        found = wp_first_match(arena, entry, "torch/lib");

    const char *own = python ? wp_parent_directory(arena, wp_parent_directory(arena, python)) : "";
    const char *library = library_name(arena, python);
    const char *home = getenv("HOME");
    bool is_virtual = wp_path_exists(wp_arena_format(arena, "%s/pyvenv.cfg", own));
    if (!found && python && home && !is_virtual)
        found = torch_under(arena, wp_arena_format(arena, "%s/.local", home), library);
    found = found ? found : torch_under(arena, own, library);
    found = found ? found : torch_under(arena, getenv("VIRTUAL_ENV"), "python3*");
    return found ? found : torch_under(arena, getenv("CONDA_PREFIX"), "python3*");
}

const char *wp_find_torch_libraries(const char *program, struct wp_arena *arena)
{
    const char *python;
    return find_interpreter(arena, program, &python) ? find_torch(arena, python) : NULL;
}

/* Returns ROCm's release from a line such as: hip: Optional[str] = '6.2.41133-dd7f95766' */
static const char *bundled_release(struct wp_arena *arena, const char *torch)
{
    struct wp_span rest = wp_span_of(wp_read_small_file(arena, "%s/version.py", torch));
    for (struct wp_span line, word, minor; wp_span_next_word(&rest, "\n", &line);) {
        if (!wp_span_next_word(&line, " :=", &word) || !wp_span_is(word, "hip"))
            continue;
        while (wp_span_next_word(&line, " =.'\"", &word))
            if (wp_span_is_digits(word) && wp_span_next_word(&line, ".'\"", &minor))
                return wp_arena_format(arena, "%.*s.%.*s", WP_SPAN_BRIEF(word),
                                       WP_SPAN_BRIEF(minor));
    }
    return "";
}

/* Shortens a version such as 6.2.4-120 to its release, 6.2. */
static const char *release_of(struct wp_arena *arena, const char *version)
{
    size_t size = strspn(version, "0123456789");
    if (version[size] == '.')
        size += 1 + strspn(version + size + 1, "0123456789");
    return wp_arena_format(arena, "%.*s", (int)size, version);
}

static bool lies_in(struct wp_arena *arena, const char *path, const char *directory)
{
    struct wp_span rest = wp_span_of(wp_resolve_path(arena, path));
    return directory[0] && wp_span_take_prefix(&rest, wp_resolve_path(arena, directory)) &&
           wp_span_take_prefix(&rest, "/");
}

/* AMD's own builds of PyTorch load the ROCm of a wheel beside them, which has a rocprofv3 too. */
static struct wp_check check_wheel(struct wp_arena *arena, const char *torch, const char *wheel,
                                   const struct wp_installation *installation)
{
    if (lies_in(arena, installation->rocm_path, wp_parent_directory(arena, torch)))
        return wp_healthy(wp_arena_format(arena, "%s uses the collector's ROCm", torch));
    return wp_fault(
        WP_DOUBTFUL, wp_arena_format(arena, "PyTorch loads a second ROCm: %s", wheel),
        "one ROCm in the process; with two, a run may crash or record no kernel",
        wp_arena_format(arena, "`--collector %s/bin/rocprofv3`", wp_shell_word(arena, wheel)));
}

struct wp_check wp_check_pytorch(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_installation *installation = input->installation;
    const char *python;
    if (!find_interpreter(arena, input->program, &python))
        return WP_NO_CHECK;
    const char *libraries = find_torch(arena, python);
    if (!libraries)
        return WP_NO_CHECK;
    const char *torch = wp_parent_directory(arena, libraries);
    const char *root = installation->rocm_path;
    const char *wheel =
        wp_arena_format(arena, "%s/" WP_ROCM_WHEEL, wp_parent_directory(arena, torch));
    if (wp_path_is_file(wp_arena_format(arena, "%s/_rocm_init.py", torch)) &&
        wp_path_is_directory(wheel))
        return check_wheel(arena, torch, wheel, installation);

    const char *first = NULL;
    struct wp_buffer links = {0};
    for (size_t i = 0; i < WP_COUNT(RUNTIMES); i++) {
        const char *path = wp_first_match(arena, wp_span_of(libraries),
                                          wp_arena_format(arena, "%s*", RUNTIMES[i]));
        /* A link into the collector's ROCm is the cure. */
        if (!path || (lies_in(arena, path, root) && !lies_in(arena, path, torch)))
            continue;
        first = first ? first : path;
        wp_buffer_printf(&links, "%s/lib/%.*s ",
                         root[0] ? wp_shell_word(arena, root) : "$ROCM_PATH",
                         WP_SPAN_ARGS(wp_path_name(path)));
    }
    const char *linking = wp_arena_format(arena, "`ln -sb %s%s`", wp_arena_take(arena, &links),
                                          wp_shell_word(arena, libraries));
    if (!first)
        return wp_healthy(wp_arena_format(arena, "%s has no ROCm of its own", torch));
    const char *bundled = bundled_release(arena, torch);
    const char *installed = release_of(arena, installation->rocm_version);
    bool differs = bundled[0] && installed[0] && strcmp(bundled, installed) != 0;
    const char *found = wp_arena_format(arena, "PyTorch bundles a second ROCm%s%s: %s",
                                        bundled[0] ? " " : "", bundled, first);
    const char *needed =
        wp_arena_format(arena,
                        "only the collector's ROCm%s%s in the process; with two, a run may crash "
                        "or record no kernel",
                        installed[0] ? " " : "", installed);
    /* From 7.9 on, HIP's version is not ROCm's, and AMD builds PyTorch for its own wheels. */
    if (differs && !wp_version_is_before(installed, 7, 9))
        return wp_fault(
            WP_DOUBTFUL, found, needed,
            "install AMD's build of PyTorch, which brings ROCm and rocprofv3 as wheels");
    const char *remedy =
        differs
            ? wp_arena_format(arena,
                              "`%s -m pip install --force-reinstall torch --index-url "
                              "https://download.pytorch.org/whl/rocm%s`, then %s",
                              python ? wp_shell_word(arena, python) : "python3", installed, linking)
            : wp_arena_format(arena, "%s, which keeps PyTorch's copies as NAME~", linking);
    return wp_fault(WP_DOUBTFUL, found, needed, remedy);
}
