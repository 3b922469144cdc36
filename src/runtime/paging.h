/* Reading ahead in a mapped stack of frames.
 *
 * A tile takes a little from every frame, and the system reads far around each page that faults.
 * With many frames, it drops those pages again before their turn comes. So the tiles go in slabs
 * that fit in memory, and the work on one slab asks for exactly the pages of the next. */
#ifndef MS_RUNTIME_PAGING_H
#define MS_RUNTIME_PAGING_H

#include "base/cancel.h"
#include "base/view.h"

enum { MS_SMALLEST_PAGED_BYTES = 256 << 20 };

typedef struct ms_paging {
    const char *data;
    /* The bytes that tiles `first` to `last` take from one frame. */
    ms_extent (*locate)(const void *context, int64_t frame, int64_t first, int64_t last);
    const void *context;
    int64_t frames, frame_bytes, tiles;
    int64_t frame_tiles; /* the tiles that lie between one frame and the next */
    int64_t slab_tiles;  /* 0 if nothing is read ahead */
} ms_paging;

/* If the stack is large and part of it is on disk, sets the slabs and asks for the first. */
void ms_start_paging(ms_paging *paging, ms_cancel cancel);

/* Asks for the share of the next slab that falls to tiles [first, end). */
void ms_page_ahead(const ms_paging *paging, int64_t first, int64_t end, ms_cancel cancel);

#endif
