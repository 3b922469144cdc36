/* Runs a network that was built for the call's own box. */
#include "simd/keys.h"
#include "window/kernels.h"

enum { SLOT_VECTORS = MS_SLOT_BYTES / MS_VECTOR_BYTES };

typedef struct slot {
    vkey part[SLOT_VECTORS];
} slot;

static void run_program(const ms_program *shared, const char *from, char *to, void *scratch) {
    MS_ASSERT((uintptr_t)scratch % MS_SLOT_BYTES == 0);
    const ms_program program = *shared; /* a copy, which the stores below cannot alias */
    slot *slots = scratch;
    for (const ms_port *in = program.inputs; in < program.inputs + program.input_count; in++) {
        const ms_port port = *in;
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            slots[port.slot].part[j] = vkey_load(from + port.offset + j * MS_VECTOR_BYTES);
    }
#pragma GCC unroll 2
    for (int64_t i = 0; i < program.exchange_count; i++) {
        const ms_exchange step = program.exchanges[i];
        vkey a[SLOT_VECTORS], b[SLOT_VECTORS];
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++) {
            a[j] = slots[step.a].part[j];
            b[j] = slots[step.b].part[j];
        }
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            slots[step.low].part[j] = vkey_min(a[j], b[j]);
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            slots[step.high].part[j] = vkey_max(a[j], b[j]);
    }
    for (const ms_port *out = program.outputs; out < program.outputs + program.output_count;
         out++) {
        const ms_port port = *out;
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            vkey_store(to + port.offset + j * MS_VECTOR_BYTES, slots[port.slot].part[j]);
    }
}
