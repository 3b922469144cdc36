/* The reader looks ahead to work out a layout. Short of memory, it must not settle for another. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "input/text/text.h"
#include "report.h"
#include "support/shortage.h"

static int errors, memory_errors;

void report(const char *file, int64_t line, const char *label, const char *format, ...) {
    (void)file;
    (void)line;
    errors += !*label;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses the va_start above. */
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memory_errors += strstr(message, "out of memory") != NULL;
}

static bool reads_or_refuses(const void *argument, shortage terms, shortage_record *record) {
    static const double expected[] = {1234, 2.5, 3000.5, 4};
    array x;
    shortage_begin(terms);
    bool read = text_read("test", *(const span *)argument, &(text_options){0}, &x, NULL);
    *record = shortage_end();
    if (!read)
        return record->denied_blocks && errors == 1 && memory_errors == 1;
    bool right = errors == 0 && x.shape[0] == 2 && x.shape[1] == 2;
    for (int i = 0; right && i < 4; i++)
        right = array_value(&x, i) == expected[i];
    array_free(&x);
    return right;
}

static void check(const char *text, size_t size) {
    shortage_record total;
    assert_true(survives_each_denial(reads_or_refuses, &(span){text, text + size}, &total));
    assert_true(total.denied_blocks > 10);
}

static void test_each_allocation_fails_in_turn(void **state) {
    (void)state;
    static const char details[] = "Rows;2;\nname;x;y\nA;1.234;2,5\nB;3.000,5;4\n";
    static const char numbered[] = ",0,1\n0,1234,2.5\n1,3000.5,4\n";
    static const uint16_t wide[] = u"\uFEFFx y\n1234,0 2,5\n3000,5 4\n";
    check(details, sizeof details - 1);
    check(numbered, sizeof numbered - 1);
    check((const char *)wide, sizeof wide - sizeof *wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
