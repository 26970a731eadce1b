#include "memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base.h"
#include "log.h"
#include "settings.h"

enum {
    MOST_COMMITTED_BYTES = 4 << 20
};

/* One from hipMemCreate has the address 0, and a view of it has the handle 0. */
struct allocation {
    uint64_t address, size, handle;
    char *data;
    int owner;
    bool is_hidden;
};

static struct memory {
    pthread_mutex_t lock;
    struct allocation *sorted;
    size_t count, capacity;
    uint64_t last_handle;
    uint64_t vram_used[MAX_GPUS];
} memory = {.lock = PTHREAD_MUTEX_INITIALIZER};

void forget_memory(void)
{
    memory = (struct memory){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static size_t first_above(uint64_t address)
{
    size_t low = 0, high = memory.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory.sorted[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct allocation *holder_of(uint64_t address)
{
    size_t above = first_above(address);
    struct allocation *below = above ? &memory.sorted[above - 1] : NULL;
    return below && below->address && address - below->address < below->size ? below : NULL;
}

struct place locate(uint64_t address)
{
    struct place place = {.data = pointer_to(address), .owner = HOST};
    pthread_mutex_lock(&memory.lock);
    const struct allocation *holder = holder_of(address);
    if (holder) {
        uint64_t offset = address - holder->address;
        place = (struct place){holder->data + offset, holder->owner, offset, holder->size - offset,
                               !holder->handle};
    }
    pthread_mutex_unlock(&memory.lock);
    return place;
}

static void account_for(const struct allocation *allocation, int64_t sign)
{
    int64_t bytes = sign * (int64_t)allocation->size;
    if (allocation->owner != HOST)
        memory.vram_used[allocation->owner] += (uint64_t)bytes;
    log_objects(ALLOCATIONS, sign);
    log_objects(ALLOCATED_BYTES, bytes);
}

static void insert(const struct allocation *allocation)
{
    if (memory.count == memory.capacity) {
        memory.capacity = 2 * memory.capacity + 64;
        struct allocation *grown = realloc(memory.sorted, memory.capacity * sizeof *grown);
        if (!grown)
            give_up("out of memory");
        memory.sorted = grown;
    }
    size_t at = first_above(allocation->address);
    memmove(&memory.sorted[at + 1], &memory.sorted[at], (memory.count++ - at) * sizeof *allocation);
    memory.sorted[at] = *allocation;
}

static void take_out(struct allocation *allocation)
{
    size_t after = --memory.count - (size_t)(allocation - memory.sorted);
    memmove(allocation, allocation + 1, after * sizeof *allocation);
}

static struct allocation *with_handle(uint64_t handle)
{
    for (size_t at = 0; at < memory.count; at++) {
        if (memory.sorted[at].handle == handle)
            return &memory.sorted[at];
    }
    return NULL;
}

static void hide(struct allocation *allocation)
{
    allocation->is_hidden = true;
    allocation->data = mmap(NULL, allocation->size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (allocation->data == MAP_FAILED)
        give_up("cannot map memory for the GPU: %m");
}

int allocate_memory(int gpu, struct kfd_ioctl_alloc_memory_of_gpu_args *request)
{
    bool is_vram = request->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM;
    bool is_users = request->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR;
    struct allocation allocation = {
        .address = request->va_addr,
        .size = request->size,
        .data = pointer_to(is_users ? request->mmap_offset : request->va_addr),
        .owner = is_vram ? gpu : HOST};
    pthread_mutex_lock(&memory.lock);
    bool fits = !is_vram || request->size <= settings()->vram_bytes - memory.vram_used[gpu];
    if (fits) {
        request->handle = allocation.handle = ++memory.last_handle;
        request->mmap_offset = allocation.handle * PAGE_BYTES;
        if (!allocation.address)
            hide(&allocation);
        insert(&allocation);
        account_for(&allocation, 1);
    }
    pthread_mutex_unlock(&memory.lock);
    return fits ? 0 : ENOMEM;
}

int free_memory(uint64_t handle, uint64_t *address)
{
    pthread_mutex_lock(&memory.lock);
    struct allocation *freed = with_handle(handle);
    if (freed) {
        *address = freed->address;
        account_for(freed, -1);
        if (freed->is_hidden)
            (void)munmap(freed->data, freed->size);
        take_out(freed);
    }
    pthread_mutex_unlock(&memory.lock);
    return freed ? 0 : EINVAL;
}

int map_view(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address)
{
    pthread_mutex_lock(&memory.lock);
    const struct allocation *whole = with_handle(handle);
    bool fits = whole && offset + size <= whole->size;
    if (fits)
        insert(&(struct allocation){address, size, 0, whole->data + offset, whole->owner, false});
    pthread_mutex_unlock(&memory.lock);
    return fits ? 0 : EINVAL;
}

int unmap_view(uint64_t address)
{
    pthread_mutex_lock(&memory.lock);
    struct allocation *view = holder_of(address);
    bool is_view = view && !view->handle;
    if (is_view)
        take_out(view);
    pthread_mutex_unlock(&memory.lock);
    return is_view ? 0 : EINVAL;
}

void hide_from_cpu(uint64_t address)
{
    pthread_mutex_lock(&memory.lock);
    struct allocation *holder = holder_of(address);
    if (holder && !holder->is_hidden)
        hide(holder);
    pthread_mutex_unlock(&memory.lock);
}

void commit_vram(uint64_t address)
{
    struct place place = locate(address);
    if (place.owner == HOST || place.after > MOST_COMMITTED_BYTES)
        return;
    (void)madvise(place.data, place.after, MADV_HUGEPAGE);
    (void)madvise(place.data, place.after, MADV_POPULATE_WRITE);
}

uint64_t available_vram(int gpu)
{
    pthread_mutex_lock(&memory.lock);
    uint64_t bytes = settings()->vram_bytes - memory.vram_used[gpu];
    pthread_mutex_unlock(&memory.lock);
    return bytes;
}
