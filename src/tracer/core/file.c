/*
 * Records are stored into a shared mapping, so the kernel has them whatever becomes of the process.
 * No descriptor is kept, since the program may close or reuse it: the file is opened to grow it.
 */
#include "tracer/core/file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/core/lock.h"
#include "tracer/core/pages.h"
#include "tracer/core/prefetch.h"

enum {
    SMALLEST_STEP = 16 << 10,
    LONG_FILE = 512 << 10,
    /* Pages are fetched in such pieces. That is cheaper than a fault each, yet no long pause. */
    PIECE = 256 << 10,
    LOOKAHEAD = 4 * WP_CACHE_LINE,
    LONGEST_FILE_NAME = 48,
    MAX_CLASHES = 100000,
    /* This much always stays free, for a record which says that nothing else fitted. */
    RESERVE = sizeof(struct wp_trace_loss),
};

static char trace_directory[PATH_MAX - LONGEST_FILE_NAME], path[PATH_MAX];

static struct file {
    pthread_mutex_t lock;
    enum {
        UNMADE,
        WRITABLE,
        GIVEN_UP
    } state;
    bool exited;
    char *window;
    char *ahead; /* maps what follows the window, until it is handed to wp_pages_fetch_ahead */
    size_t window_start, used, fetched_end, window_end; /* offsets in the file */
    ino_t inode;
} file = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool wp_file_set_directory(const char *directory)
{
    size_t length = strlen(directory);
    if (length >= sizeof trace_directory)
        return false;
    memcpy(trace_directory, directory, length + 1);

    (void)snprintf(path, sizeof path, "%s/" WP_TRACE_LOADED_FILE, trace_directory);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        (void)close(descriptor);
    return true;
}

const char *wp_file_directory(void)
{
    return trace_directory;
}

size_t wp_file_size_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > SSIZE_MAX)
        return SSIZE_MAX;
    return limit.rlim_cur;
}

static struct wp_trace_loss loss_record(enum wp_trace_loss_cause cause, size_t count)
{
    return (struct wp_trace_loss){{sizeof(struct wp_trace_loss), WP_TRACE_LOSS, 0},
                                  cause,
                                  count < UINT32_MAX ? (uint32_t)count : UINT32_MAX};
}

/* Reserves disk space, since a store into a page that has none would raise SIGBUS. */
static bool allocate_to(int descriptor, size_t end)
{
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(descriptor, (off_t)file.used, (off_t)(end - file.used));
    return error == 0;
}

static void look_ahead(int descriptor, size_t limit)
{
    size_t start = file.window_end, end = start + WP_HUGE_PAGE;
    if (!file.ahead && start % WP_HUGE_PAGE == 0 && end <= limit && allocate_to(descriptor, end))
        file.ahead = wp_pages_map(descriptor, start, WP_HUGE_PAGE, true);
}

/* A short file doubles. A long one grows to the end of a huge page. */
static bool move_window(int descriptor, size_t needed)
{
    size_t min_end = file.used + needed + RESERVE, end = min_end, limit = wp_file_size_limit();
    bool is_long = file.used >= LONG_FILE && !file.exited;

    if (is_long)
        end += WP_HUGE_PAGE - end % WP_HUGE_PAGE;
    else if (!file.exited)
        end += file.used < SMALLEST_STEP ? SMALLEST_STEP : file.used;
    if (min_end > limit)
        return false;
    if (end > limit)
        end = limit;
    while (!allocate_to(descriptor, end)) {
        if (end == min_end)
            return false;
        end = min_end + (end - min_end) / 4;
    }
    size_t start = file.used - file.used % (size_t)sysconf(_SC_PAGESIZE);
    char *window = wp_pages_map(descriptor, start, end - start, is_long && end > WP_HUGE_PAGE);
    if (!window)
        return false;
    if (file.window)
        (void)munmap(file.window, file.window_end - file.window_start);
    file.window = window;
    file.window_start = file.fetched_end = start;
    file.window_end = end;
    if (is_long)
        look_ahead(descriptor, limit);
    return true;
}

/* Makes the directory of a worker that torchrun has numbered. Gives "/RANK", or else "". */
static void enter_worker(char *name, size_t size)
{
    const char *rank = getenv("RANK");
    size_t digits = rank ? strspn(rank, "0123456789") : 0;
    name[0] = '\0';
    if (digits == 0 || rank[digits] || digits + 2 > size || !getenv("WORLD_SIZE"))
        return;
    (void)snprintf(name, size, "/%s", rank);
    (void)snprintf(path, sizeof path, "%s%s", trace_directory, name);
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        name[0] = '\0';
}

static int create_unused_name(void)
{
    char worker[9];
    enter_worker(worker, sizeof worker);
    for (int attempt = 1; attempt <= MAX_CLASHES; attempt++) {
        char suffix[16] = "";
        if (attempt > 1)
            (void)snprintf(suffix, sizeof suffix, "-%d", attempt);
        (void)snprintf(path, sizeof path, "%s%s/%d%s" WP_TRACE_ENDING, trace_directory, worker,
                       getpid(), suffix);
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

static bool write_directly(int descriptor, const void *bytes, size_t size)
{
    if (file.used + size > wp_file_size_limit() ||
        pwrite(descriptor, bytes, size, (off_t)file.used) != (ssize_t)size)
        return false;
    file.used += size;
    return true;
}

static bool create(size_t needed)
{
    struct wp_trace_header header = {.version = WP_TRACE_VERSION,
                                     .size = sizeof header,
                                     .process = (uint32_t)getpid(),
                                     .parent = (uint32_t)getppid(),
                                     .api = WP_TRACED_API};
    memcpy(header.magic, WP_TRACE_MAGIC, sizeof header.magic);
    (void)gethostname(header.host, sizeof header.host - 1);

    int descriptor = create_unused_name();
    if (descriptor < 0)
        return false;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && write_directly(descriptor, &header, sizeof header)) {
        struct wp_trace_loss loss = loss_record(WP_TRACE_NO_SPACE, 1);
        file.inode = status.st_ino;
        if (move_window(descriptor, needed))
            file.state = WRITABLE;
        else
            (void)write_directly(descriptor, &loss, sizeof loss);
    }
    (void)close(descriptor);
    return file.state == WRITABLE;
}

/* Opens the record file again. Returns -1 if another file has taken its name. */
static int reopen(void)
{
    struct stat status;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor >= 0 && (fstat(descriptor, &status) != 0 || status.st_ino != file.inode)) {
        (void)close(descriptor);
        return -1;
    }
    return descriptor;
}

static bool grow(size_t needed)
{
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    bool grown = move_window(descriptor, needed);
    (void)close(descriptor);
    return grown;
}

/*
 * Stores a record, its head last. The space is still zero, which pads the text and marks the end of
 * the records until the head is there.
 */
static void store(const struct wp_trace_head *record, size_t size, const char *text, size_t length)
{
    char *destination = file.window + (file.used - file.window_start);
    uint64_t head;

    assert(file.used + record->size <= file.window_end && record->size % sizeof head == 0);
    memcpy(destination + sizeof head, (const char *)record + sizeof head, size - sizeof head);
    if (length > 0)
        memcpy(destination + size, text, length);
    memcpy(&head, record, sizeof head);
    __atomic_store_n((uint64_t *)destination, head, __ATOMIC_RELEASE);
    file.used += record->size;
    wp_prefetch(destination, LOOKAHEAD);
    wp_prefetch(destination, LOOKAHEAD + WP_CACHE_LINE);
}

static bool has_space(size_t size)
{
    return file.used + size <= file.window_end;
}

static void fetch_pages(size_t needed)
{
    size_t end = file.used + needed + RESERVE;
    end += PIECE - end % PIECE;
    if (end > file.window_end)
        end = file.window_end;
    wp_pages_fetch(file.window + (file.fetched_end - file.window_start), end - file.fetched_end);
    file.fetched_end = end;
}

static void create_or_grow(size_t size)
{
    int cancel_state; /* a thread cancelled in open would take the lock with it */
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!(file.state == UNMADE ? create(size) : grow(size))) {
        struct wp_trace_loss loss = loss_record(WP_TRACE_NO_SPACE, 1);
        if (file.window && has_space(sizeof loss))
            store(&loss.head, sizeof loss, NULL, 0);
        file.state = GIVEN_UP;
    }
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
}

__attribute__((cold, noinline)) static void make_more_space(size_t size)
{
    int saved_errno = errno;
    if (!has_space(size + RESERVE))
        create_or_grow(size);
    if (file.state == WRITABLE)
        fetch_pages(size);
    errno = saved_errno;
}

static bool make_space(size_t size)
{
    if (file.used + size + RESERVE > file.fetched_end && file.state != GIVEN_UP)
        make_more_space(size);
    return file.state == WRITABLE;
}

static void trim(void)
{
    int cancel_state;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int descriptor = reopen();
    if (descriptor >= 0) {
        if (ftruncate(descriptor, (off_t)file.used) == 0) {
            (void)munmap(file.window, file.window_end - file.window_start);
            file.window = NULL;
            file.window_end = file.fetched_end = 0;
        }
        (void)close(descriptor);
    }
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
}

static void append(const struct wp_trace_head *record, size_t size, const char *text, size_t length)
{
    wp_lock_eagerly(&file.lock);
    if (make_space(record->size))
        store(record, size, text, length);
    char *ahead = file.ahead;
    file.ahead = NULL;
    (void)pthread_mutex_unlock(&file.lock);
    if (ahead)
        wp_pages_fetch_ahead(ahead);
}

void wp_file_begin(void)
{
    (void)pthread_mutex_lock(&file.lock);
    (void)make_space(0);
    (void)pthread_mutex_unlock(&file.lock);
}

void wp_file_append(const struct wp_trace_head *record)
{
    append(record, record->size, NULL, 0);
}

void wp_file_append_text(enum wp_trace_kind kind, uint32_t number, const char *text, size_t length)
{
    uint32_t size = (uint32_t)(sizeof(struct wp_trace_text) + (length + 7) / 8 * 8);
    struct wp_trace_text record = {{size, (uint16_t)kind, 0}, number, (uint32_t)length};
    append(&record.head, sizeof record, text, length);
}

void wp_file_append_loss(enum wp_trace_loss_cause cause, size_t count)
{
    struct wp_trace_loss loss = loss_record(cause, count);
    wp_file_append(&loss.head);
}

void wp_file_finish(size_t unfinished_commands)
{
    struct wp_trace_loss loss = loss_record(WP_TRACE_UNFINISHED, unfinished_commands);
    struct wp_trace_head exit_mark = {sizeof exit_mark, WP_TRACE_EXIT, 0};

    if (!wp_lock_patiently(&file.lock))
        return;
    if (file.state == WRITABLE && make_space(sizeof loss + sizeof exit_mark)) {
        if (unfinished_commands > 0)
            store(&loss.head, sizeof loss, NULL, 0);
        store(&exit_mark, sizeof exit_mark, NULL, 0);
    }
    if (file.window)
        trim();
    file.exited = true;
    (void)pthread_mutex_unlock(&file.lock);
}

void wp_file_after_fork(void)
{
    file = (struct file){.lock = PTHREAD_MUTEX_INITIALIZER};
}
