#include "select/paging.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "select/run.h"

enum {
    SMALLEST_STACK = 256 << 20,
    SMALLEST_SLAB = 64 << 20,
    SLABS_IN_MEMORY = 16,
    /* Linux cuts a longer request short, at the device's read-ahead. This is its default. */
    REQUEST_BYTES = 128 << 10,
    PROBES = 64,
};

static long major_faults(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_majflt : 0;
}

/* mincore() would not do: it calls every page of another user's file resident. */
static bool is_partly_on_disk(const ms_select_plan *plan, const char *x) {
    const long before = major_faults();
    for (int64_t probe = 0; probe < PROBES; probe++) {
        const int64_t tile = ms_sample_position(probe, plan->tiles) % plan->tiles;
        const int64_t position = (int64_t)((double)plan->question.length * (double)probe / PROBES);
        (void)*(const volatile char *)(x + ms_tile_at(plan, tile).start.x +
                                       ms_offset_of(&plan->layout.reduced, position));
        if (major_faults() != before)
            return true;
    }
    return false;
}

static void request(const char *begin, const char *end, uintptr_t page) {
    for (begin -= (uintptr_t)begin % page; begin < end; begin += REQUEST_BYTES)
        (void)posix_madvise((void *)begin, (size_t)ms_min(end - begin, REQUEST_BYTES),
                            POSIX_MADV_WILLNEED);
}

/* Asks for positions [from, to) of one slab. */
static void request_slab(const ms_select_plan *plan, const char *x, ms_paging paging, int64_t slab,
                         int64_t from, int64_t to) {
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    const int64_t slab_end = ms_min((slab + 1) * paging.slab_tiles, plan->tiles);
    for (int64_t first = slab * paging.slab_tiles; first < slab_end;) {
        const int64_t end = ms_min(ms_round_up(first + 1, paging.frame_tiles), slab_end);
        const ms_tile last = ms_tile_at(plan, end - 1);
        const int64_t low = ms_tile_at(plan, first).start.x;
        const int64_t high = last.start.x + (last.slices - 1) * last.step.x + plan->item_size;
        for (int64_t position = from; position < to && !ms_cancelled(paging.cancel); position++) {
            const char *frame = x + ms_offset_of(&plan->layout.reduced, position);
            request(frame + low, frame + high, page);
        }
        first = end;
    }
}

ms_paging ms_start_paging(const ms_select_plan *plan, const char *x, ms_cancel cancel) {
    const ms_paging none = {0};
    const int64_t length = plan->question.length;
    if (plan->layout.slices * length < SMALLEST_STACK / plan->item_size)
        return none;
    const ms_axes *kept = &plan->layout.kept;
    const int64_t pitch = llabs(ms_innermost(&plan->layout.reduced)->step.x);
    ms_paging paging = {.frame_tiles = 1, .cancel = cancel};
    int64_t frame_bytes = 0;
    for (int a = kept->count - 1; a >= 0; a--) {
        const ms_axis *axis = &kept->axis[a];
        if (axis->step.x == 0 || axis->step.x >= pitch)
            break;
        frame_bytes += (axis->length - 1) * axis->step.x;
        paging.frame_tiles *=
            ms_ceil_div(axis->length, a == plan->tile_axis ? plan->tile_width : 1);
    }
    /* Narrow frames are read in order as it is, and with too many not even a page of each fits. */
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t affordable = sysconf(_SC_PHYS_PAGES) / SLABS_IN_MEMORY * page / length;
    if (paging.frame_tiles == 1 || frame_bytes < SMALLEST_STACK / length || affordable < page / 4 ||
        !is_partly_on_disk(plan, x))
        return none;
    const int64_t width = ms_clamp(affordable, page, ms_max(SMALLEST_SLAB / length, REQUEST_BYTES));
    paging.slab_tiles = ms_max(width / ms_ceil_div(frame_bytes, paging.frame_tiles), 1);
    request_slab(plan, x, paging, 0, 0, length);
    return paging;
}

void ms_page_ahead(const ms_select_plan *plan, const char *x, ms_paging paging, int64_t first,
                   int64_t end) {
    const int64_t tiles = paging.slab_tiles;
    const int64_t length = plan->question.length;
    for (int64_t slab = first / tiles; slab * tiles < end; slab++)
        request_slab(plan, x, paging, slab + 1, ms_max(first - slab * tiles, 0) * length / tiles,
                     ms_min(end - slab * tiles, tiles) * length / tiles);
}
