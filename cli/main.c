/* The midspan command. It never calls setlocale, so numbers read and print alike everywhere. */
#include "jobs.h"
#include "output/temporary.h"
#include "progress.h"
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static bool print_facts(command wanted) {
    int size = wanted == COMMAND_HELP ? printf("%s", help_text)
               : wanted == COMMAND_VERSION
                   ? printf("midspan %s\n", midspan_version())
                   : printf("version: %s\nisa: %s\nthreads: %d\n", midspan_version(), midspan_isa(),
                            midspan_default_threads());
    return (size >= 0 && fflush(stdout) == 0) ||
           FAIL("standard output", 0, "cannot write: %s", strerror(errno));
}

static const char *place_of(const writer *w) {
    return w->sink.target ? w->sink.target : w->sink.name;
}

/* Before the work, so that a bad path costs no time. */
static bool open_outputs(job *j) {
    const arguments *a = j->arguments;
    if (!writer_open(&j->result, a->output))
        return false;
    if (a->text.names && j->result.npy)
        return FAIL(a->output, 0, "a .npy file has no place for --names; write a .csv file");
    if (!a->indices)
        return true;
    return writer_open(&j->indices, a->indices) &&
           (strcmp(place_of(&j->result), place_of(&j->indices)) != 0 ||
            FAIL(j->indices.sink.name, 0, "the result and its indices need a file each"));
}

static bool open_inputs(job *j) {
    const arguments *a = j->arguments;
    bool opened = input_open(&j->input, a->input, &a->text);
    j->result.names = j->indices.names = a->text.names ? j->input.names : NULL;
    return opened && (!a->second || input_open(&j->second, a->second, &a->text));
}

static bool run(const arguments *a) {
    job j = {.arguments = a};
    temporary_catch_signals();
    bool done = open_outputs(&j) && open_inputs(&j) && a->run(&j) &&
                sink_commit((sink *[]){&j.result.sink, &j.indices.sink}, 2);
    progress_end();
    sink_close(&j.result.sink);
    sink_close(&j.indices.sink);
    input_close(&j.input);
    input_close(&j.second);
    return done;
}

int main(int count, char **words) {
    arguments parsed;
    if (!arguments_parse(count, words, &parsed))
        return EXIT_USAGE;
    return (parsed.input ? run(&parsed) : print_facts(parsed.command)) ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
