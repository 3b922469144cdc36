#include "runtime/paging.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALLEST_SLAB = 64 << 20,
    SLABS_IN_MEMORY = 16,
    /* Linux cuts a longer request short, at the device's read-ahead. This is its default. */
    REQUEST_BYTES = 128 << 10,
    PROBES = 64,
    PROBE_STRIDE = 39, /* odd and near PROBES / 1.618, to spread the probes over the tiles too */
};

static long major_faults(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_majflt : 0;
}

/* mincore() would not do: it calls every page of another user's file resident. */
static bool is_partly_on_disk(const ms_paging *paging) {
    const long before = major_faults();
    for (int probe = 0; probe < PROBES; probe++) {
        const int64_t tile =
            (int64_t)((double)paging->tiles * (probe * PROBE_STRIDE % PROBES) / PROBES);
        const int64_t frame = (int64_t)((double)paging->frames * probe / PROBES);
        const ms_extent bytes = paging->locate(paging->context, frame, tile, tile);
        (void)*(const volatile char *)(paging->data + bytes.low);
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

/* Asks for frames [from, to) of one slab. */
static void request_slab(const ms_paging *paging, int64_t slab, int64_t from, int64_t to,
                         ms_cancel cancel) {
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    const int64_t slab_end = ms_min((slab + 1) * paging->slab_tiles, paging->tiles);
    for (int64_t first = slab * paging->slab_tiles, end; first < slab_end; first = end) {
        end = ms_min(ms_round_up(first + 1, paging->frame_tiles), slab_end);
        for (int64_t frame = from; frame < to && !ms_cancelled(cancel); frame++) {
            const ms_extent bytes = paging->locate(paging->context, frame, first, end - 1);
            request(paging->data + bytes.low, paging->data + bytes.high, page);
        }
    }
}

void ms_start_paging(ms_paging *paging, ms_cancel cancel) {
    const int64_t frames = paging->frames;
    /* Narrow frames are read in order as it is, and with too many not even a page of each fits. */
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t affordable = sysconf(_SC_PHYS_PAGES) / SLABS_IN_MEMORY * page / frames;
    if (paging->frame_tiles == 1 || paging->frame_bytes < MS_SMALLEST_PAGED_BYTES / frames ||
        affordable < page / 4 || !is_partly_on_disk(paging))
        return;
    const int64_t width = ms_clamp(affordable, page, ms_max(SMALLEST_SLAB / frames, REQUEST_BYTES));
    paging->slab_tiles = ms_max(width / ms_ceil_div(paging->frame_bytes, paging->frame_tiles), 1);
    request_slab(paging, 0, 0, frames, cancel);
}

void ms_page_ahead(const ms_paging *paging, int64_t first, int64_t end, ms_cancel cancel) {
    const int64_t tiles = paging->slab_tiles;
    for (int64_t slab = first / tiles; slab * tiles < end; slab++)
        request_slab(paging, slab + 1, ms_max(first - slab * tiles, 0) * paging->frames / tiles,
                     ms_min(end - slab * tiles, tiles) * paging->frames / tiles, cancel);
}
