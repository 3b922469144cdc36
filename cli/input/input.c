#include "input.h"

#include "npy.h"
#include "npy_type.h"
#include "report.h"
#include "text/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 20 };

static span bytes_of(const input *in) {
    return (span){in->bytes, in->bytes + in->size};
}

static bool map(input *in, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        (uint64_t)status.st_size > SIZE_MAX || lseek(descriptor, 0, SEEK_CUR) != 0)
        return false;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    in->bytes = bytes;
    in->size = (size_t)status.st_size;
    in->mapped = true;
    return true;
}

/* Moves `line_start` past the last line end at or after `from`. */
static void find_last_line(const input *in, size_t from, size_t *line_start) {
    for (size_t i = in->size; i > from && i > *line_start; i--)
        if (in->bytes[i - 1] == '\n' || in->bytes[i - 1] == '\r')
            *line_start = i;
}

/* A stream may never end, so the limits are applied as it arrives. */
static bool read_stream(input *in, int descriptor) {
    size_t capacity = 0, line_start = 0;
    for (;;) {
        if (capacity - in->size < READ_SIZE) {
            capacity += capacity / 2 + READ_SIZE;
            char *larger = realloc(in->bytes, capacity);
            if (!larger)
                return FAIL(in->name, 0, "out of memory after reading %zu bytes", in->size);
            in->bytes = larger;
        }
        ssize_t count = read(descriptor, in->bytes + in->size, READ_SIZE);
        if (count <= 0)
            return count == 0 || FAIL(in->name, 0, "cannot read: %s", strerror(errno));
        in->size += (size_t)count;
        if (span_starts_with(bytes_of(in), NPY_MAGIC)) {
            if (npy_is_hopeless(bytes_of(in)))
                return true; /* npy_read gives the cause. */
            continue;
        }
        find_last_line(in, in->size - (size_t)count, &line_start);
        if (in->size - line_start > TEXT_LINE_LIMIT)
            return FAIL(in->name, last_line_number(bytes_of(in)), TEXT_TOO_LONG);
    }
}

static bool load(input *in, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    in->name = standard ? "standard input" : path;
    int descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY);
    if (descriptor < 0)
        return FAIL(in->name, 0, "cannot open: %s", strerror(errno));
    bool loaded = map(in, descriptor) || read_stream(in, descriptor);
    if (!standard)
        close(descriptor);
    return loaded;
}

static void release_bytes(input *in) {
    if (in->mapped)
        munmap(in->bytes, in->size);
    else
        free(in->bytes);
    in->bytes = NULL;
    in->mapped = false;
}

static const char *foreign_format(span bytes) {
    static const struct {
        const char *signature, *name;
    } formats[] = {{"PK\x03\x04", "a zip archive, such as .npz, .xlsx or .pt"},
                   {"\xD0\xCF\x11\xE0", "an .xls workbook"},
                   {"\x1F\x8B", "compressed with gzip"},
                   {"\x89HDF", "an HDF5 file"},
                   {"PAR1\x15", "a Parquet file"}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (span_starts_with(bytes, formats[i].signature))
            return formats[i].name;
    return NULL;
}

/* To pass over these would give another result than was asked for. */
static bool check_npy_options(const input *in, const text_options *options) {
    const char *option = options->columns.count ? "--columns"
                         : options->drop.count  ? "--drop"
                         : options->na.count    ? "--na"
                         : options->header      ? "--header"
                         : options->names       ? "--names"
                                                : NULL;
    return !option || FAIL(in->name, 0, "%s is for text, and this is .npy; leave it out", option);
}

bool input_open(input *in, const char *path, const text_options *options) {
    *in = (input){0};
    if (!load(in, path))
        return false;
    span bytes = bytes_of(in);
    const char *foreign = foreign_format(bytes), *extension = strrchr(path, '.');
    if (foreign)
        return FAIL(in->name, 0, "it is %s; give .npy or delimited text", foreign);
    if (span_starts_with(bytes, NPY_MAGIC) || (extension && strcasecmp(extension, ".npy") == 0))
        return check_npy_options(in, options) && npy_read(in->name, bytes, &in->array);
    bool parsed = text_read(in->name, bytes, options, &in->array, &in->names);
    release_bytes(in);
    return parsed;
}

void input_close(input *in) {
    array_free(&in->array);
    free(in->names);
    release_bytes(in);
}
