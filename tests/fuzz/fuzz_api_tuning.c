/* The linker routes the planners' decisions through here. */
#include "base/status.h"
#include "fuzz_api.h"
#include "ops/pdist.h"
#include "ops/pdist_median.h"
#include "window/engine.h"

enum { MOST_FORCED_CORES = 100 };

static struct {
    ms_isa isa;
    ms_select_tuning select;
    ms_fusion_tuning fusion;
    ms_window_tuning window;
    int64_t band_entries;
} forced;

void choose_tuning(choices *from, bool may_force) {
    static ms_isa isas[MS_ISA_COUNT];
    static int isa_count;
    if (isa_count == 0)
        for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
            if (ms_isa_available(isa))
                isas[isa_count++] = isa;
    const ms_isa isa = isas[choose_below(from, 12) % isa_count];
    const uint64_t bits = choose_bytes(from, 4);
    uint8_t dice[4] = {bits, bits >> 8, bits >> 16, bits >> 24};
    /* The same bytes are read either way, so that the choices after them keep their meaning. */
    choices roll = {dice, may_force && dice[0] & 0x80 ? dice + sizeof dice : dice, false};
    const int64_t regime = choose_below(&roll, 12);
    const int64_t mode = choose_below(&roll, 6);
    const int64_t room = choose_below(&roll, 1 << 10);
    forced.isa = isa;
    forced.select =
        (ms_select_tuning){isa, (ms_select_regime)(regime % MS_SELECT_REGIME_COUNT), mode % 2};
    forced.fusion =
        (ms_fusion_tuning){isa, (ms_distance_regime)(regime % MS_DISTANCE_REGIMES), mode > 0,
                           room ? 6 + room : 0, (const float[]){0, -0.49F, 0.49F}[mode % 3]};
    forced.window = (ms_window_tuning){isa, (ms_window_regime)(regime % MS_WINDOW_REGIME_COUNT),
                                       mode % 2 * room, mode / 2 << room % 5};
    forced.band_entries = room;
}

ms_isa __wrap_ms_isa_default(void) {
    return forced.isa;
}

/* A giant's plan would start a thousand threads. A run starts those that it needs. */
void __wrap_ms_pool_prepare(int threads) {
    (void)threads;
}

void __real_ms_schedule_select(ms_select_plan *plan, midspan_plan *owner,
                               const ms_select_tuning *tuning);
void __wrap_ms_schedule_select(ms_select_plan *plan, midspan_plan *owner,
                               const ms_select_tuning *tuning) {
    (void)tuning;
    __real_ms_schedule_select(plan, owner, &forced.select);
}

void __real_ms_schedule_window(ms_window_plan *plan, midspan_plan *owner, const ms_view *x,
                               const ms_window_tuning *tuning);
void __wrap_ms_schedule_window(ms_window_plan *plan, midspan_plan *owner, const ms_view *x,
                               const ms_window_tuning *tuning) {
    (void)tuning;
    ms_window_tuning own = forced.window;
    own.block_keys += own.block_keys ? 2 * plan->box.values : 0;
    /* Cores read a whole box for every few windows. */
    if (own.regime == MS_WINDOW_CORES && x->count > MOST_FORCED_CORES)
        own.regime = MS_WINDOW_AUTO;
    __real_ms_schedule_window(plan, owner, x, &own);
}

void __real_ms_plan_distances(ms_distance_plan *plan, int threads, ms_isa isa,
                              ms_distance_regime regime);
void __wrap_ms_plan_distances(ms_distance_plan *plan, int threads, ms_isa isa,
                              ms_distance_regime regime) {
    (void)regime;
    __real_ms_plan_distances(plan, threads, isa, forced.fusion.regime);
}

midspan_status __wrap_midspan_plan_pdist_median(midspan_plan **plan, const midspan_tensor *x,
                                                double p, const midspan_tensor *out,
                                                const midspan_pdist_median_options *options) {
    ms_fusion_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_fusion_plan_init(&made, x, p, out, options, &forced.fusion));
    return ms_plan_publish(plan, &made.base);
}

void __real_ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries);
void __wrap_ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries) {
    (void)band_entries;
    __real_ms_plan_gradient(plan, isa, forced.band_entries);
}
