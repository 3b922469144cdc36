/* Reading ahead in a mapped stack.
 *
 * A tile takes a little from every frame, and the system reads far around each page that faults.
 * With many frames, it drops those pages again before their turn comes. So the tiles go in slabs
 * that fit in memory, and the work on one slab asks for exactly the pages of the next. */
#ifndef MS_SELECT_PAGING_H
#define MS_SELECT_PAGING_H

#include "select/plan.h"

typedef struct ms_paging {
    int64_t frame_tiles; /* the tiles that lie between one position and the next */
    ms_cancel cancel;
    int64_t slab_tiles; /* 0 if nothing is read ahead */
} ms_paging;

/* Reads ahead only if x is a large stack and part of it is on disk; then asks for the first slab.
 */
ms_paging ms_start_paging(const ms_select_plan *plan, const char *x, ms_cancel cancel);

/* Asks for the share of the next slab that falls to tiles [first, end). */
void ms_page_ahead(const ms_select_plan *plan, const char *x, ms_paging paging, int64_t first,
                   int64_t end);

#endif
