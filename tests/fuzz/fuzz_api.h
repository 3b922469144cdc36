/* A fuzzer for the C API. An input is a list of choices, from which a scene is built: a valid call
 * whose tensors end at guard pages, which catch even a kernel that is not instrumented. */
#ifndef TESTS_FUZZ_FUZZ_API_H
#define TESTS_FUZZ_FUZZ_API_H

#include "pdist/problem.h"
#include "support/request.h"

/* ---- Choices ---- */

/* Past its end the input reads as zeros, so 0 is always the plainest choice. */
typedef struct choices {
    const uint8_t *next;
    const uint8_t *end;
    bool large; /* whether this input may take a good part of a second */
} choices;

uint64_t choose_bytes(choices *from, int count);
int64_t choose_below(choices *from, int64_t bound);
bool one_in(choices *from, int odds);

/* Any number, but mostly one near a power of two or its negative. */
int64_t choose_extreme(choices *from);

#define CHOOSE(from, array) ((array)[choose_below(from, COUNT(array))])

_Noreturn void report(const char *condition, const char *file, int line);
#define REQUIRE(condition) ((condition) ? (void)0 : report(#condition, __FILE__, __LINE__))

/* ---- Views ---- */

typedef struct view {
    midspan_tensor tensor; /* its shape and strides are heap copies of those below */
    int64_t shape[MIDSPAN_MAX_RANK];
    int64_t strides[MIDSPAN_MAX_RANK];
    int64_t count;
    guarded memory;
    char *before; /* a copy of the memory from before the call */
} view;

static const uint64_t ALL_AXES = UINT64_MAX;

void free_view(view *v);

/* The offset of a row-major position among the axes that have a bit set. */
int64_t offset_of(const view *v, uint64_t axes, int64_t position);
char *element_of(const view *v, int64_t position);
uint64_t bits_at(const view *v, const char *element);
uint64_t bits_of(const view *v, int64_t position);

/* For floats and booleans. */
void fill_points(view *v, choices *from, data_kind kind);
double value_at(const view *v, int64_t position);

/* Writes some of the input's own bytes over the values, for the fuzzer to steer. */
void scribble(view *v, choices *from);

/* ---- Scenes ---- */

enum { MOST_QUANTILES = 150 };

typedef struct scene {
    request request;
    view views[ROLES];
    bool giant;              /* its views are only described */
    midspan_status expected; /* a few empty shapes are errors */
    midspan_range range;
    int axes[MIDSPAN_MAX_RANK + 1];
    uint64_t reduced; /* a bit for each axis */
    double q[MOST_QUANTILES];
    char cval[8];
    int64_t found;
} scene;

/* Given the view's shape: chooses its layout, allocates it and names it in the request. */
void add_view(scene *s, choices *from, role as, midspan_dtype dtype, int rank);

void remember_views(scene *s);

/* Whether the views are as remembered, but for the outputs' elements if `written`. */
bool is_untouched(scene *s, bool written);

/* Mostly short, and at most *budget, which it then divides. A giant's is of any size. */
int64_t choose_side(const scene *s, choices *from, int64_t *budget);

/* Of x; returns the rank. One axis of a large shape takes up the rest of the budget. */
int choose_shape(scene *s, choices *from, int least_rank, int64_t budget);

double choose_p(choices *from);
midspan_dtype choose_float(choices *from);
void build_pdist(scene *s, choices *from);
void check_pdist(const scene *s);

void build_sets(scene *s, choices *from);
void check_sets(const scene *s);

/* Given x's shape: chooses the axes and the options, and adds all the views. */
void choose_reduction(scene *s, choices *from, midspan_dtype dtype, int rank);
int64_t length_of(const scene *s);
void build_selection(scene *s, choices *from);
void check_selection(const scene *s);

void build_sliding(scene *s, choices *from);
void check_sliding(const scene *s);

/* Gives a valid scene one fault, which must be refused. */
void check_refusal(scene *s, choices *from);

/* Plans for shapes and strides of any size, with next to no memory behind them. */
void check_giant(scene *s, choices *from);
int64_t choose_giant_length(choices *from);
void describe_view(scene *s, choices *from, role as, midspan_dtype dtype, int rank);

/* Picks the instruction set, and sometimes forces on a small input the regime of a large one. */
void choose_tuning(choices *from, bool may_force);

#endif
