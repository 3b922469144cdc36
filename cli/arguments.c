/* getopt_long is not used because it takes abbreviations, which a new option would break. */
#include "arguments.h"

#include "jobs.h"
#include "report.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

typedef struct subcommand {
    const char *name;
    command command;
    bool (*run)(job *);
} subcommand;

static const subcommand subcommands[] = {
    {"pdist", COMMAND_PDIST, run_pdist},
    {"cdist", COMMAND_CDIST, run_cdist},
    {"nearest", COMMAND_NEAREST, run_nearest},
    {"within", COMMAND_WITHIN, run_within},
    {"median", COMMAND_MEDIAN, run_median},
    {"pdist-median", COMMAND_PDIST_MEDIAN, run_pdist_median},
    {"quantile", COMMAND_QUANTILE, run_quantile},
    {"mad", COMMAND_MAD, run_mad},
    {"filter", COMMAND_FILTER, run_filter},
    {"rolling", COMMAND_ROLLING, run_rolling},
    {"info", COMMAND_INFO, NULL},
    {"--help", COMMAND_HELP, NULL},
    {"-h", COMMAND_HELP, NULL},
    {"--version", COMMAND_VERSION, NULL},
    {NULL, 0, NULL},
};

static const subcommand *find_subcommand(const char *word) {
    const subcommand *found = subcommands;
    while (found->name && strcmp(word, found->name) != 0)
        found++;
    return found;
}

typedef struct choice {
    const char *name;
    int value;
} choice;

/* The list ends with a null name, whose value is returned for an unknown word. */
static int choose(const char *word, const choice *choices) {
    while (choices->name && strcmp(word, choices->name) != 0)
        choices++;
    return choices->value;
}

static bool parse_whole(const char *value, long long least, long long most, long long *whole) {
    char *end;
    errno = 0;
    *whole = strtoll(value, &end, 10);
    return end != value && !*end && !errno && *whole >= least && *whole <= most;
}

static bool parse_size(const char *value, double *size) {
    char *end;
    errno = 0;
    *size = strtod(value, &end);
    return end != value && !*end && *size >= 0 && !(errno && *size == 0);
}

static bool set_p(arguments *a, const char *value) {
    return a->has_p = parse_size(value, &a->p);
}

static bool set_radius(arguments *a, const char *value) {
    return a->has_radius = parse_size(value, &a->radius);
}

static bool set_k(arguments *a, const char *value) {
    long long k;
    bool parsed = parse_whole(value, 1, INT64_MAX, &k);
    a->k = k;
    return parsed;
}

static bool set_metric(arguments *a, const char *value) {
    a->metric_name = value;
    return true;
}

static bool set_dim(arguments *a, const char *value) {
    long long dim;
    a->has_dim = parse_whole(value, INT_MIN, INT_MAX, &dim);
    a->dim = (int)dim;
    return a->has_dim;
}

static bool set_skip_rows(arguments *a, const char *value) {
    long long lines;
    a->text.skip_given = parse_whole(value, 0, INT64_MAX, &lines);
    a->text.skip_lines = lines;
    return a->text.skip_given;
}

static bool set_even(arguments *a, const char *value) {
    a->even = strcmp(value, "mean") == 0 ? MIDSPAN_EVEN_MEAN : MIDSPAN_EVEN_LOWER;
    return a->even == MIDSPAN_EVEN_MEAN || strcmp(value, "lower") == 0;
}

int64_t read_quantiles(const char *list, double *q) {
    for (int64_t count = 0;; count++) {
        char *end;
        double value = strtod(list, &end);
        if (end == list || (*end && *end != ',') || !(value >= 0 && value <= 1))
            return 0;
        if (q)
            q[count] = value;
        if (!*end)
            return count + 1;
        list = end + 1;
    }
}

static bool set_q(arguments *a, const char *value) {
    bool first = !a->q;
    a->q = value;
    return first && read_quantiles(value, NULL) > 0;
}

static bool set_method(arguments *a, const char *value) {
    a->method = value;
    return true;
}

static bool set_scale(arguments *a, const char *value) {
    if (strcmp(value, "normal") == 0) {
        a->scale = MIDSPAN_MAD_NORMAL;
        return true;
    }
    char *end;
    a->scale = strtod(value, &end);
    return !*end && a->scale > 0 && isfinite(a->scale);
}

static bool set_separator(arguments *a, const char *value) {
    static const choice separators[] = {
        {"comma", ','}, {",", ','},   {"semicolon", ';'},       {";", ';'},
        {"tab", '\t'},  {"\t", '\t'}, {"space", ' '},           {" ", ' '},
        {"bar", '|'},   {"|", '|'},   {"none", SEPARATOR_NONE}, {NULL, 0}};
    a->text.separator = (char)choose(value, separators);
    return a->text.separator;
}

static bool set_decimal(arguments *a, const char *value) {
    static const choice marks[] = {
        {"point", '.'}, {".", '.'}, {"comma", ','}, {",", ','}, {NULL, 0}};
    a->text.decimal = (char)choose(value, marks);
    return a->text.decimal;
}

static bool set_output(arguments *a, const char *value) {
    a->output = value;
    return writer_takes(value);
}

static bool set_indices(arguments *a, const char *value) {
    a->indices = value;
    return writer_takes(value);
}

static bool set_size(arguments *a, const char *value) {
    char *end;
    errno = 0;
    for (a->sliding.side_count = 0; a->sliding.side_count < MIDSPAN_MAX_RANK; value = end + 1) {
        int64_t side = a->sliding.sides[a->sliding.side_count++] = strtoll(value, &end, 10);
        if (side < 1 || errno || *end != ',')
            return side >= 1 && !errno && !*end;
    }
    return false;
}

static bool set_mode(arguments *a, const char *value) {
    static const choice modes[] = {
        {"reflect", MIDSPAN_BORDER_REFLECT},   {"mirror", MIDSPAN_BORDER_MIRROR},
        {"nearest", MIDSPAN_BORDER_NEAREST},   {"wrap", MIDSPAN_BORDER_WRAP},
        {"constant", MIDSPAN_BORDER_CONSTANT}, {NULL, -1}};
    int mode = choose(value, modes);
    a->sliding.mode = (midspan_border)mode;
    return mode >= 0;
}

static bool set_cval(arguments *a, const char *value) {
    char *end;
    errno = 0;
    bool overflows = isinf(strtod(value, &end)) && errno;
    a->sliding.cval = value;
    return end != value && !*end && !overflows;
}

static bool set_window(arguments *a, const char *value) {
    long long window;
    bool valid = parse_whole(value, 1, INT64_MAX, &window);
    a->sliding.window = window;
    return valid;
}

static bool set_min_count(arguments *a, const char *value) {
    long long count;
    bool valid = parse_whole(value, 1, INT64_MAX, &count);
    a->sliding.min_count = count;
    return valid;
}

static bool repeat(repeats *list, const char *value) {
    if (list->count == MOST_REPEATS)
        return false;
    list->values[list->count++] = value;
    return true;
}

static bool add_columns(arguments *a, const char *value) {
    return *value && repeat(&a->text.columns, value);
}

static bool add_drop(arguments *a, const char *value) {
    return *value && repeat(&a->text.drop, value);
}

static bool add_na(arguments *a, const char *value) {
    return !*value /* always a gap */ || repeat(&a->text.na, value);
}

/* Every command that reads a file. */
enum { READERS = ~(COMMAND_INFO | COMMAND_HELP | COMMAND_VERSION) };

enum {
    TWO_FILES = COMMAND_CDIST | COMMAND_NEAREST | COMMAND_WITHIN,
    DISTANCES = COMMAND_PDIST | COMMAND_PDIST_MEDIAN | TWO_FILES
};

/* Those that reduce an array, whole or along an axis. */
enum { REDUCERS = COMMAND_MEDIAN | COMMAND_QUANTILE | COMMAND_MAD };

typedef struct option {
    const char *name;
    int commands;
    bool (*set)(arguments *, const char *value); /* null for a flag */
    const char *allowed;
    size_t flag; /* the offset of a flag's field */
} option;

static const option options[] = {
    {"-p", DISTANCES, set_p, "a number from 0 to inf", 0},
    {"--metric", DISTANCES, set_metric, "a name, such as cosine", 0},
    {"-k", COMMAND_NEAREST, set_k, "a number of neighbours, from 1", 0},
    {"--radius", COMMAND_WITHIN, set_radius, "a number from 0 to inf", 0},
    {"-o", READERS, set_output, "a name that ends in .npy or .csv", 0},
    {"--square", COMMAND_PDIST, .flag = offsetof(arguments, square)},
    {"--dim", REDUCERS, set_dim, "the number of an axis", 0},
    {"--keepdim", REDUCERS, .flag = offsetof(arguments, keepdim)},
    {"--indices", COMMAND_MEDIAN | COMMAND_NEAREST, set_indices, "a name that ends in .npy or .csv",
     0},
    {"--even", COMMAND_MEDIAN | COMMAND_PDIST_MEDIAN, set_even, "lower or mean", 0},
    {"-q", COMMAND_QUANTILE, set_q,
     "one list of numbers from 0 to 1, such as 0.25,0.9 for the 25th and 90th percentiles", 0},
    {"--method", COMMAND_QUANTILE, set_method, "the name of one of NumPy's methods", 0},
    {"--scale", COMMAND_MAD, set_scale, "a positive number, or normal", 0},
    {"--skip-nan", REDUCERS, .flag = offsetof(arguments, skip_nan)},
    {"--size", COMMAND_FILTER, set_size, "a side of 1 or more, or one for each axis, as in 5,5,1",
     0},
    {"--mode", COMMAND_FILTER, set_mode, "reflect, mirror, nearest, wrap or constant", 0},
    {"--cval", COMMAND_FILTER, set_cval, "a number", 0},
    {"--window", COMMAND_ROLLING, set_window, "a length of 1 or more", 0},
    {"--min-count", COMMAND_ROLLING, set_min_count, "a count from 1 to the window", 0},
    {"--center", COMMAND_ROLLING, .flag = offsetof(arguments, sliding.center)},
    {"--dim", COMMAND_ROLLING, set_dim, "the number of an axis", 0},
    {"--names", COMMAND_FILTER | COMMAND_ROLLING, .flag = offsetof(arguments, text.names)},
    {"--separator", READERS, set_separator, "comma, semicolon, tab, space, bar or none", 0},
    {"--decimal", READERS, set_decimal, "point or comma", 0},
    {"--skip-rows", READERS, set_skip_rows, "a number of lines", 0},
    {"--columns", READERS, add_columns, "names or numbers with commas between, up to 64 times", 0},
    {"--drop", READERS, add_drop, "names or numbers with commas between, up to 64 times", 0},
    {"--na", READERS, add_na, "the text that marks a gap, up to 64 times", 0},
    {"--header", READERS, .flag = offsetof(arguments, text.header)},
    {"--no-header", READERS, .flag = offsetof(arguments, text.no_header)},
    {"--no-comments", READERS, .flag = offsetof(arguments, text.no_comments)},
    {"--names", REDUCERS, .flag = offsetof(arguments, text.names)},
};

/* Takes "-p 3", "-p3", "--dim 0" or "--dim=0", and moves `*words` to the last word used. */
static bool parse_option(char ***words, const char *command_name, arguments *a) {
    const char *word = **words;
    size_t size = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *value = word[size] ? word + size + (word[size] == '=') : NULL;
    for (const option *o = options; o < options + sizeof options / sizeof *options; o++) {
        if (strncmp(word, o->name, size) != 0 || o->name[size] || !(o->commands & (int)a->command))
            continue;
        if (!o->set) {
            *(bool *)((char *)a + o->flag) = true;
            return !value || FAIL(NULL, 0, "%s takes no value", o->name);
        }
        value = value ? value : *++*words;
        if (!value)
            return FAIL(NULL, 0, "%s needs %s", o->name, o->allowed);
        return o->set(a, value) ||
               FAIL(NULL, 0, "%s is \"%s\"; give %s", o->name, value, o->allowed);
    }
    return FAIL(NULL, 0, "%s has no option %s; see midspan --help", command_name, word);
}

static bool check_sliding(const arguments *a) {
    const sliding_arguments *s = &a->sliding;
    if (a->command == COMMAND_FILTER && !s->side_count)
        return FAIL(NULL, 0, "filter needs --size, the side of its box");
    if (s->cval && s->mode != MIDSPAN_BORDER_CONSTANT)
        return FAIL(NULL, 0, "--cval needs --mode constant");
    if (a->command == COMMAND_ROLLING && !s->window)
        return FAIL(NULL, 0, "rolling needs --window, the length of its window");
    return s->min_count <= s->window || FAIL(NULL, 0, "--min-count cannot exceed --window");
}

static bool check_together(const char *command_name, const arguments *a) {
    if (a->run && !a->input)
        return FAIL(NULL, 0, "%s needs a file, or - for standard input", command_name);
    if (a->indices && a->even == MIDSPAN_EVEN_MEAN)
        return FAIL(NULL, 0, "--indices cannot go with --even mean, as a mean has no position");
    if (a->command == COMMAND_QUANTILE && !a->q)
        return FAIL(NULL, 0, "quantile needs -q, such as -q 0.25,0.75");
    if (midspan_quantile_method_named(a->method, &(midspan_quantile_method){0}, NULL) != MIDSPAN_OK)
        return FAIL(NULL, 0, "--%s", midspan_last_error());
    if (a->text.header && a->text.no_header)
        return FAIL(NULL, 0, "give --header or --no-header, not both");
    if (a->command & (COMMAND_FILTER | COMMAND_ROLLING))
        return check_sliding(a);
    if (a->text.names && !(a->has_dim && (a->dim == 0 || a->dim == -2)))
        return FAIL(NULL, 0, "--names needs one value for each column; pass --dim 0");
    return true;
}

static bool settle_distances(arguments *a) {
    if (a->command == COMMAND_CDIST && !a->second)
        return FAIL(NULL, 0, "cdist needs two files; for one, use pdist --square");
    if (a->second && strcmp(a->input, "-") == 0 && strcmp(a->second, "-") == 0)
        return FAIL(NULL, 0, "only one of the files can be standard input");
    if (a->command == COMMAND_NEAREST && !a->k)
        return FAIL(NULL, 0, "nearest needs -k, the number of neighbours");
    if (a->command == COMMAND_WITHIN && !a->has_radius)
        return FAIL(NULL, 0, "within needs --radius, the largest distance to keep");
    a->text.names_if_any = a->second;
    if (!a->metric_name)
        return true;
    double given = a->p;
    if (midspan_metric_named(a->metric_name, &a->metric, &a->p, &a->squared) != MIDSPAN_OK)
        return FAIL(NULL, 0, "%s", midspan_last_error());
    return !a->has_p || (a->metric == MIDSPAN_MINKOWSKI && a->p == given) ||
           FAIL(NULL, 0, "-p cannot go with --metric %s; only minkowski takes it", a->metric_name);
}

bool arguments_parse(int count, char **words, arguments *parsed) {
    if (count < 2)
        return FAIL(NULL, 0, "give a command, such as pdist or median; see midspan --help");
    const char *name = words[1];
    const subcommand *chosen = find_subcommand(name);
    *parsed = (arguments){.command = chosen->command,
                          .run = chosen->run,
                          .output = "-",
                          .p = 2,
                          .method = "linear",
                          .scale = 1};
    if (!parsed->command)
        return FAIL(NULL, 0, "there is no command \"%s\"; see midspan --help", name);
    bool options_ended = false;
    for (words += 2; *words && parsed->command != COMMAND_HELP; words++) {
        const char *word = *words;
        if (options_ended || word[0] != '-' || !word[1]) {
            const char **file = parsed->input && (int)parsed->command & TWO_FILES ? &parsed->second
                                                                                  : &parsed->input;
            if (*file || !parsed->run)
                return FAIL(NULL, 0, "\"%s\" is one argument too many for %s", word, name);
            *file = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (find_subcommand(word)->command == COMMAND_HELP) {
            *parsed = (arguments){.command = COMMAND_HELP};
            return true;
        } else if (!parse_option(&words, name, parsed)) {
            return false;
        }
    }
    return check_together(name, parsed) && settle_distances(parsed);
}
