/* Runs a network that was built for the call's own box. Loads and stores bound its speed, so a step
 * does several stages of exchanges in registers. */
#include "simd/keys.h"
#include "window/kernels.h"

enum { SLOT_VECTORS = MS_SLOT_BYTES / MS_VECTOR_BYTES };

MS_INLINE vkey *slot_at(char *slots, uint16_t slot) {
    return (vkey *)(slots + (size_t)slot * MS_SLOT_UNIT);
}

/* Batcher's bitonic merge, as if the largest key followed up to a power of two. */
MS_INLINE void sort_bitonic(vkey *v, int count) {
    MS_UNROLL
    for (int stage = ms_doublings_to(count) - 1; stage >= 0; stage--) {
        MS_UNROLL
        for (int wire = 0; wire + (1 << stage) < count; wire++)
            if (!(wire >> stage & 1)) {
                const vkey low = vkey_min(v[wire], v[wire + (1 << stage)]);
                v[wire + (1 << stage)] = vkey_max(v[wire], v[wire + (1 << stage)]);
                v[wire] = low;
            }
    }
}

/* A slot's vectors go together if the registers hold them, which reads its number once. */
MS_INLINE const uint16_t *run_sorts(const uint16_t *code, int64_t steps, char *slots, int count) {
    const int together = count * SLOT_VECTORS <= MS_VECTOR_REGISTERS ? SLOT_VECTORS : 1;
    for (; steps > 0; steps--, code += 2 * count) {
#pragma GCC unroll 1
        for (char *part = slots; part < slots + MS_SLOT_BYTES; part += together * sizeof(vkey)) {
            vkey v[SLOT_VECTORS][MS_WIDEST_STEP];
            MS_UNROLL
            for (int i = 0; i < together * count; i++)
                v[i % together][i / together] = slot_at(part, code[i / together])[i % together];
            MS_UNROLL
            for (int j = 0; j < together; j++)
                sort_bitonic(v[j], count);
            MS_UNROLL
            for (int i = 0; i < count; i++) {
                vkey *to = slot_at(part, code[count + i]);
                MS_UNROLL
                for (int j = 0; j < together; j++)
                    to[j] = v[j][i];
            }
        }
    }
    return code;
}

MS_INLINE const uint16_t *run_picks(const uint16_t *code, int64_t steps, char *slots, int pairs) {
    for (; steps > 0; steps--) {
        const vkey *first = slot_at(slots, *code++);
        vkey least[SLOT_VECTORS];
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            least[j] = first[j];
        for (int pair = 0; pair < pairs; pair++, code += 2) {
            MS_UNROLL
            for (int j = 0; j < SLOT_VECTORS; j++)
                least[j] = vkey_min(
                    least[j], vkey_max(slot_at(slots, code[0])[j], slot_at(slots, code[1])[j]));
        }
        vkey *to = slot_at(slots, *code++);
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            to[j] = least[j];
    }
    return code;
}

MS_INLINE const uint16_t *run_steps(const uint16_t *code, char *slots) {
    const int kind = code[0];
    const int64_t steps = code[1];
    code += 2;
    if (kind == MS_WIDEST_STEP + 1)
        return run_picks(code, steps, slots, 1);
    if (kind > MS_WIDEST_STEP)
        return run_picks(code, steps, slots, kind - MS_WIDEST_STEP);
    switch (kind) {
    case 2:
        return run_sorts(code, steps, slots, 2);
    case 3:
        return run_sorts(code, steps, slots, 3);
    case 4:
        return run_sorts(code, steps, slots, 4);
    case 5:
        return run_sorts(code, steps, slots, 5);
    case 6:
        return run_sorts(code, steps, slots, 6);
    case 7:
        return run_sorts(code, steps, slots, 7);
    case 8:
        return run_sorts(code, steps, slots, 8);
    case 9:
        return run_sorts(code, steps, slots, 9);
    case 10:
        return run_sorts(code, steps, slots, 10);
    case 11:
        return run_sorts(code, steps, slots, 11);
    case 12:
        return run_sorts(code, steps, slots, 12);
    case 13:
        return run_sorts(code, steps, slots, 13);
    case 14:
        return run_sorts(code, steps, slots, 14);
    case 15:
        return run_sorts(code, steps, slots, 15);
    default:
        return run_sorts(code, steps, slots, MS_WIDEST_STEP);
    }
}

static void run_program(const ms_program *shared, const char *from, char *to, void *slots) {
    MS_ASSERT((uintptr_t)slots % MS_SLOT_BYTES == 0);
    const ms_program program = *shared; /* a copy, which the stores below cannot alias */
    MS_UNROLL
    for (int j = 0; j < SLOT_VECTORS; j++)
        slot_at(slots, MS_LARGEST_KEY_SLOT)[j] = vkey_splat(KEY_MAX);
    for (const ms_port *in = program.inputs; in < program.inputs + program.input_count; in++) {
        const ms_port port = *in;
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            slot_at(slots, (uint16_t)port.slot)[j] =
                vkey_load(from + port.offset + j * MS_VECTOR_BYTES);
    }
    for (const uint16_t *code = program.code; code < program.end;)
        code = run_steps(code, slots);
    for (const ms_port *out = program.outputs; out < program.outputs + program.output_count;
         out++) {
        const ms_port port = *out;
        MS_UNROLL
        for (int j = 0; j < SLOT_VECTORS; j++)
            vkey_store(to + port.offset + j * MS_VECTOR_BYTES,
                       slot_at(slots, (uint16_t)port.slot)[j]);
    }
}
