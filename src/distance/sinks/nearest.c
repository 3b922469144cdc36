#include "distance/sinks/nearest.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/dtype.h"
#include "base/element.h"
#include "distance/engine.h"

enum { TASK_ENTRIES = 1 << 12 };

/* The bits of a distance in the output's type, which order as it does, with NaN last. A narrow
 * type's share a word with the index, and that is then the whole entry. */
typedef struct entry {
    uint64_t key;
    uint64_t index;
} entry;

typedef struct guard {
    _Atomic double bound; /* no farther partner can enter; NaN until the heap is full */
    atomic_bool locked;
} guard;

typedef struct nearest_sink {
    ms_sink base;
    ms_points distances;
    ms_points indices;
    const ms_traits *type;
    bool rounds; /* the output is narrower than the working precision */
    bool feeds_i;
    bool feeds_j;
    guard *guards;
    int64_t task_rows;
} nearest_sink;

typedef struct heap {
    char *keys;
    char *indices;
    int64_t key_stride;
    int64_t index_stride;
} heap;

MS_INLINE heap heap_of(const nearest_sink *sink, int64_t row) {
    return (heap){(char *)ms_coordinate(&sink->distances, row, 0),
                  (char *)ms_coordinate(&sink->indices, row, 0), sink->distances.column_stride,
                  sink->indices.column_stride};
}

MS_INLINE entry entry_at(bool wide, heap h, int64_t n) {
    return (entry){wide ? ms_load_bits(h.keys + n * h.key_stride, 8, false) : 0,
                   ms_load_bits(h.indices + n * h.index_stride, 8, false)};
}

MS_INLINE void set_entry(bool wide, heap h, int64_t n, entry e) {
    if (wide)
        ms_store_bits(h.keys + n * h.key_stride, 8, e.key);
    ms_store_bits(h.indices + n * h.index_stride, 8, e.index);
}

MS_INLINE bool precedes(entry a, entry b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

MS_INLINE void replace_farthest(bool wide, heap h, int64_t count, entry e) {
    int64_t hole = 0;
    for (int64_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        if (child + 1 < count)
            child += precedes(entry_at(wide, h, child), entry_at(wide, h, child + 1));
        const entry farther = entry_at(wide, h, child);
        if (!precedes(e, farther))
            break;
        set_entry(wide, h, hole, farther);
    }
    set_entry(wide, h, hole, e);
}

/* With the row's lock held. Returns its bound. */
MS_INLINE double offer_as(bool wide, const nearest_sink *sink, int64_t row, int64_t index,
                          double distance) {
    const midspan_dtype dtype = sink->distances.dtype;
    const heap h = heap_of(sink, row);
    char bytes[sizeof(double)];
    ms_store_real(bytes, dtype, isnan(distance) ? NAN : distance);
    uint64_t bits = ms_load_bits(bytes, sink->type->size, false);
    const entry e = {wide ? bits : 0, (wide ? 0 : bits << 32) | (uint64_t)index};
    if (precedes(e, entry_at(wide, h, 0)))
        replace_farthest(wide, h, sink->indices.columns, e);
    bits = wide ? entry_at(wide, h, 0).key : entry_at(wide, h, 0).index >> 32;
    /* Whatever rounds to the farthest distance is below the next. */
    ms_store_bits(bytes, sink->type->size,
                  bits + (sink->rounds && bits < (uint64_t)sink->type->infinity));
    return ms_load_real(bytes, dtype, false);
}

static double offer(const nearest_sink *sink, int64_t row, int64_t index, double distance) {
    return sink->type->size == 8 ? offer_as(true, sink, row, index, distance)
                                 : offer_as(false, sink, row, index, distance);
}

MS_INLINE double bound_of(const nearest_sink *sink, int64_t row) {
    return atomic_load_explicit(&sink->guards[row].bound, memory_order_relaxed);
}

MS_INLINE void lock(guard *row) {
    while (atomic_exchange_explicit(&row->locked, true, memory_order_acquire))
        sched_yield();
}

MS_INLINE void unlock(guard *row, double bound) {
    atomic_store_explicit(&row->bound, bound, memory_order_relaxed);
    atomic_store_explicit(&row->locked, false, memory_order_release);
}

static void feed_i(const nearest_sink *sink, const ms_block *block, int64_t i, ms_partners part) {
    uint16_t found[MS_SCREENED];
    const int hits = ms_screen(block, part, bound_of(sink, i), found);
    if (hits == 0)
        return;
    lock(&sink->guards[i]);
    double bound = bound_of(sink, i);
    for (int hit = 0; hit < hits; hit++) {
        const double distance = ms_block_distance(block, &part, part.begin + found[hit]);
        if (!(distance > bound))
            bound = offer(sink, i, part.begin + found[hit], distance);
    }
    unlock(&sink->guards[i], bound);
}

typedef union reals {
    float narrow[MS_SCREENED + MS_CACHE_LINE];
    double wide[MS_SCREENED + MS_CACHE_LINE];
} reals;

MS_INLINE void set_real(reals *array, bool wide, int64_t at, double value) {
    if (wide)
        array->wide[at] = value;
    else
        array->narrow[at] = (float)value;
}

/* Each j in [first, end) against every row of the block. */
static void feed_j(const nearest_sink *sink, const ms_block *block, int64_t first, int64_t end) {
    const int size = block->kernels->real_size;
    const bool wide = size == sizeof(double);
    reals bounds;
    uint16_t found[MS_SCREENED];
    for (int64_t j = first; j < end; j++)
        set_real(&bounds, wide, j - first, bound_of(sink, j));
    for (int64_t r = 0; r < block->rows; r++) {
        const ms_partners *row = &block->partners[r];
        const int64_t begin = ms_max(row->begin, first);
        const int hits = begin >= end ? 0
                                      : block->kernels->find_at_most(
                                            ms_block_value(block, row, begin), (int)(end - begin),
                                            (char *)&bounds + (begin - first) * size, true, found);
        for (int hit = 0; hit < hits; hit++) {
            const int64_t j = begin + found[hit];
            lock(&sink->guards[j]);
            const double bound =
                offer(sink, j, block->first_row + r, ms_block_distance(block, row, j));
            unlock(&sink->guards[j], bound);
            set_real(&bounds, wide, j - first, bound);
        }
    }
}

static void take(const ms_sink *base, const ms_block *block) {
    const nearest_sink *sink = (const nearest_sink *)base;
    const int64_t end = block->partners->end;
    for (int64_t r = 0; sink->feeds_i && r < block->rows; r++)
        for (ms_partners part = block->partners[r]; part.begin < end; part.begin += MS_SCREENED)
            feed_i(sink, block, block->first_row + r, part);
    for (int64_t j = block->partners->begin; sink->feeds_j && j < end; j += MS_SCREENED)
        feed_j(sink, block, j, ms_min(j + MS_SCREENED, end));
}

static void begin_task(void *context, int64_t task, int worker) {
    (void)worker;
    const nearest_sink *sink = context;
    const int64_t end = ms_min((task + 1) * sink->task_rows, sink->indices.rows);
    for (int64_t row = task * sink->task_rows; row < end; row++) {
        unlock(&sink->guards[row], NAN);
        for (int64_t n = 0; n < sink->indices.columns; n++)
            set_entry(sink->type->size == 8, heap_of(sink, row), n,
                      (entry){UINT64_MAX, UINT64_MAX});
    }
}

MS_INLINE void sort_heap(bool wide, heap h, int64_t count, int size) {
    while (count-- > 0) {
        const entry farthest = entry_at(wide, h, 0);
        replace_farthest(wide, h, count, entry_at(wide, h, count));
        ms_store_bits(h.keys + count * h.key_stride, size,
                      wide ? farthest.key : farthest.index >> 32);
        ms_store_bits(h.indices + count * h.index_stride, 8, farthest.index & UINT32_MAX);
    }
}

static void finish_task(void *context, int64_t task, int worker) {
    (void)worker;
    const nearest_sink *sink = context;
    const int64_t end = ms_min((task + 1) * sink->task_rows, sink->indices.rows);
    for (int64_t row = task * sink->task_rows; row < end; row++)
        if (sink->type->size == 8)
            sort_heap(true, heap_of(sink, row), sink->indices.columns, 8);
        else
            sort_heap(false, heap_of(sink, row), sink->indices.columns, sink->type->size);
}

int64_t ms_nearest_bytes(int64_t rows) {
    return rows * (int64_t)sizeof(guard);
}

void ms_find_nearest(const ms_distance_plan *plan, const ms_pairs *pairs, ms_points distances,
                     ms_points indices, char *engine_workspace, void *workspace, ms_team *team) {
    const ms_traits *type = ms_traits_of(distances.dtype);
    nearest_sink sink = {{.take = take, .scattered = true},
                         distances,
                         indices,
                         type,
                         .rounds = type->size < plan->kernels->real_size,
                         .feeds_i = !pairs->exchanged,
                         .feeds_j = pairs->exchanged || pairs->upper,
                         .guards = workspace,
                         .task_rows = ms_ceil_div(TASK_ENTRIES, indices.columns)};
    const int64_t tasks = ms_ceil_div(indices.rows, sink.task_rows);
    ms_team_stage(team, 0, 0);
    ms_parallel(team, tasks, begin_task, &sink);
    ms_team_stage(team, 0, 1);
    ms_run_distances(plan, pairs, &sink.base, engine_workspace, team);
    ms_team_stage(team, 1, 1);
    ms_parallel(team, tasks, finish_task, &sink);
}
