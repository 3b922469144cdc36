#include "npy_type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NumPy has no code for bfloat16. It saves ml_dtypes.bfloat16 as two raw bytes with a byte order,
 * which its own raw bytes never have. */
static const char codes[][3] = {
    [MIDSPAN_FLOAT16] = "f2", [MIDSPAN_BFLOAT16] = "V2", [MIDSPAN_FLOAT32] = "f4",
    [MIDSPAN_FLOAT64] = "f8", [MIDSPAN_INT8] = "i1",     [MIDSPAN_INT16] = "i2",
    [MIDSPAN_INT32] = "i4",   [MIDSPAN_INT64] = "i8",    [MIDSPAN_UINT8] = "u1",
    [MIDSPAN_UINT16] = "u2",  [MIDSPAN_UINT32] = "u4",   [MIDSPAN_UINT64] = "u8"};

/* NumPy's other spellings: its letters, C's names and its own. */
static const struct {
    const char *names;
    char kind;
    size_t size;
} aliases[] = {{" ? bool bool_ bool8 ", 'b', 1}, {" e half float16 ", 'f', 2},
               {" f single float32 ", 'f', 4},   {" d double float float_ float64 ", 'f', 8},
               {" b byte int8 ", 'i', 1},        {" h short int16 ", 'i', 2},
               {" i intc int32 ", 'i', 4},       {" q longlong int64 ", 'i', 8},
               {" l long ", 'i', sizeof(long)},  {" n p int int_ intp ", 'i', sizeof(size_t)},
               {" B ubyte uint8 ", 'u', 1},      {" H ushort uint16 ", 'u', 2},
               {" I uintc uint32 ", 'u', 4},     {" Q ulonglong uint64 ", 'u', 8},
               {" L ulong ", 'u', sizeof(long)}, {" N P uint uintp ", 'u', sizeof(size_t)}};

enum { LONGEST_CODE = 24 };

/* Writes the type as a kind and a size, such as "f8", or as nothing if it is unknown. */
static void respell(const char *type, char code[LONGEST_CODE]) {
    char kind = *type, *end = NULL, word[LONGEST_CODE];
    size_t size = kind ? strtoul(type + 1, &end, 10) : 0;
    size = end && !*end ? size : 0;
    (void)snprintf(word, sizeof word, " %s ", type);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        if (!strchr(type, ' ') && strstr(aliases[i].names, word)) {
            kind = aliases[i].kind;
            size = aliases[i].size;
        }
    }
    (void)snprintf(code, LONGEST_CODE, "%c%zu", size ? kind : 0, size);
}

bool npy_type_parse(const char *description, array *a) {
    bool ordered = *description == '<' || *description == '>';
    char code[LONGEST_CODE];
    respell(description + (ordered || *description == '|' || *description == '='), code);
    a->boolean = strcmp(code, "b1") == 0;
    for (size_t dtype = 1; dtype < sizeof codes / sizeof *codes; dtype++) {
        if (strcmp(a->boolean ? "u1" : code, codes[dtype]) == 0) {
            a->dtype = (midspan_dtype)dtype;
            a->byte_swapped = ordered && *description != NPY_NATIVE_ORDER && code[1] != '1';
            return ordered || dtype != MIDSPAN_BFLOAT16;
        }
    }
    return false;
}

const char *npy_type_code(const array *a) {
    return a->boolean ? "b1" : codes[a->dtype];
}
