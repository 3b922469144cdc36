/* Titles, details and the header. */
#include "steps.h"

/* How far down a header may lie when the lines above it hold numbers. */
enum { MOST_DETAIL_ROWS = 100 };

/* Whether `above` has a word where `below` has a value, or another number of cells. */
static bool is_unlike(const row *above, const row *below) {
    if (above->width != below->width)
        return true;
    for (size_t i = 0; i < above->width; i++) {
        cell_kind kind = below->cells[i].kind;
        if (above->cells[i].kind == CELL_WORD && !is_spreadsheet_error(above->cells[i].text) &&
            (kind == CELL_NUMBER || (kind == CELL_SPECIAL && !below->counts[CELL_WORD])))
            return true;
    }
    return false;
}

static bool find_values(cursor at, row *r) {
    while (row_next(&at, r))
        if (row_has_values(r))
            return true;
    return false;
}

/* Whether every row with values above `line` is unlike the table that follows it. */
static bool are_details(cursor at, int64_t line, size_t names, const row *table_row) {
    row r = {0};
    bool details = true;
    while (details && row_next(&at, &r) && r.line < line)
        details = !row_has_values(&r) || is_unlike(&r, table_row) ||
                  (row_filled(&r) < names && row_filled(&r) < row_filled(table_row));
    details = details && r.width;
    row_free(&r);
    return details;
}

/* Passes over an export's details, such as "Rows,150": words with numbers, above a header. */
static void skip_details(layout *top) {
    cursor *at = &top->data;
    row r = {0}, table_row = {0};
    cursor next = *at, before = next, header = next;
    bool details = false;
    for (int rows = 0; rows < MOST_DETAIL_ROWS && row_next(&next, &r) && r.counts[CELL_WORD];
         rows++, before = next) {
        if (row_has_values(&r))
            details = true;
        else if (details && find_values(next, &table_row) && r.width == table_row.width &&
                 is_unlike(&r, &table_row) && are_details(*at, r.line, row_filled(&r), &table_row))
            header = before;
    }
    top->last_detail = header.line == at->line ? 0 : header.line - 1;
    *at = header;
    row_free(&r);
    row_free(&table_row);
}

/* pandas writes ",0,1,2" above columns that have no names. */
static bool is_numbered_header(const row *r) {
    bool numbered = r->width > 1 && r->cells[0].kind == CELL_EMPTY;
    for (size_t i = 1; numbered && i < r->width; i++)
        numbered = r->cells[i].value == (double)(i - 1) && r->cells[i].form == FORM_WHOLE;
    return numbered;
}

/* A name is more than signs, and starts with no digit. U+FF10 and the like are full-width digits.
 */
static bool is_name(span text) {
    while (span_size(text) && strchr("+-.,(<>~$*?_ ", *text.begin))
        text.begin++;
    return span_size(text) && !is_digit(*text.begin) && !span_starts_with(text, "\xEF\xBC");
}

/* A broken row must not pass for a header or a title in silence. */
static bool might_be_data(const row *r, const row *first) {
    for (size_t i = 0; i < r->width && i < first->width; i++)
        if (r->cells[i].kind == CELL_WORD && !is_name(r->cells[i].text) &&
            (r->width == 1 || first->cells[i].kind == CELL_NUMBER))
            return true;
    return false;
}

/* Rows such as "Ann,NA,NA" have no numbers, yet are data. */
static void take_word_rows(layout *top) {
    row r = {0};
    for (cursor next = top->data; row_next(&next, &r) && r.line < top->first.line;) {
        if (!r.counts[CELL_WORD] || !is_unlike(&r, &top->first))
            continue;
        if (next.options->no_header && r.width == top->first.width)
            break;
        bool units = top->header.width == r.width && top->data.line == r.line &&
                     row_filled(&top->header) >= row_filled(&r);
        if (units || might_be_data(&r, &top->first))
            top->doubtful_row = (witness){r.line, r.text};
        if (!units) {
            row spare = top->header;
            top->header = r;
            r = spare;
        }
        top->data = next;
    }
    row_free(&r);
}

static header_kind match_header(layout *top) {
    const row *header = &top->header, *first = &top->first;
    cursor at = top->data;
    cell below = {.text = cursor_take_line(&at)};
    cell_classify(&below, 0);
    top->set_off = below.kind == CELL_EMPTY;
    if (header->width == 0)
        return HEADER_NONE;
    size_t names = row_used_width(header);
    top->row_names = header->width + 1 == first->width && header->cells[0].quoted &&
                     first->cells[0].quoted && !at.options->no_header;
    if (top->row_names || row_fits(header, first))
        return HEADER_NAMES;
    /* Among blanks, a name may be several words. */
    bool phrase = at.separator == ' ' && names > first->width && is_name(header->text) &&
                  !span_has_any(header->text, "\t;|,\"");
    bool told = at.options->separator && (names == 1 || at.separator == ' ');
    return top->set_off || phrase || told ? HEADER_TITLE : HEADER_MISFIT;
}

static void take_comment_names(layout *top) {
    span line = {0};
    for (cursor at = top->data; at.line < top->first.line;)
        line = cursor_take_line(&at);
    if (line.begin && (span_take(&line, "#") || span_take(&line, "%")) &&
        row_split(top->data, line, &top->header) && top->header.width == top->first.width &&
        !row_has_values(&top->header))
        top->kind = HEADER_COMMENT;
}

/* Makes a header of the first row that is more than a title, whatever it holds. */
static void force_header(layout *top) {
    while (row_next(&top->data, &top->header) && top->header.line < top->first.line &&
           row_filled(&top->header) < 2) {
    }
    if (!top->header.counts[CELL_WORD] &&
        (top->kind == HEADER_COMMENT || !top->data.options->header))
        top->doubtful_row = (witness){top->header.line, top->header.text};
    if (find_values(top->data, &top->first))
        top->kind = match_header(top) == HEADER_NAMES ? HEADER_NAMES : HEADER_MISFIT;
}

layout layout_find(cursor at) {
    const text_options *options = at.options;
    layout top = {.data = at};
    if (!options->no_header)
        skip_details(&top);
    if (!find_values(top.data, &top.first))
        return top;
    take_word_rows(&top);
    top.kind = match_header(&top);
    bool bare = top.kind == HEADER_NONE || (top.kind == HEADER_TITLE && top.set_off);
    if (top.kind == HEADER_NONE && !options->no_header)
        take_comment_names(&top);
    if (options->header
            ? top.kind != HEADER_NAMES && (bare || top.first.counts[CELL_WORD])
            : bare && !options->no_header && !options->skip_given && is_numbered_header(&top.first))
        force_header(&top);
    if (options->header && top.kind == HEADER_TITLE)
        top.kind = HEADER_MISFIT;
    return top;
}

/* With no header, "Survey,," above "Ann,1,2" is a title or a row whose values are missing. */
static bool check_first_row(cursor at) {
    row r = {0};
    bool clear = at.options->skip_given || at.options->no_header || !row_next(&at, &r) ||
                 !r.counts[CELL_WORD] || r.counts[CELL_WORD] < row_filled(&r) ||
                 FAIL(at.file, r.line,
                      "the line may be a title or a row of missing values; "
                      "pass --skip-rows %" PRId64 " or --no-header",
                      r.line);
    row_free(&r);
    return clear;
}

bool layout_check(const layout *top) {
    const cursor *at = &top->data;
    const row *header = &top->header, *first = &top->first;
    if (*at->out_of_memory)
        return FAIL(at->file, 0, "out of memory");
    if (first->fault)
        return FAIL(at->file, first->line, "%s", first->fault);
    if (!first->width)
        return FAIL(at->file, 0, "the file has no row of numbers; %s",
                    at->comments && span_has_any(at->rest, "#%")
                        ? "if lines that start with # or % are rows, pass --no-comments"
                        : "save numbers with no units, between commas, semicolons, tabs or blanks");
    if (top->kind == HEADER_MISFIT)
        return FAIL(at->file, first->line,
                    "the row has %zu cells, but the header on line %" PRId64 " has %zu; "
                    "if that is a title, pass --skip-rows %" PRId64,
                    first->width, header->line, header->width, at->line - 1);
    if (top->kind != HEADER_NAMES && top->kind != HEADER_TITLE && !check_first_row(*at))
        return false;
    if (top->last_detail)
        NOTE(at->file, 0, "left out the lines up to line %" PRId64 ", above the header",
             top->last_detail);
    if (top->doubtful_row.line)
        NOTE(at->file, top->doubtful_row.line,
             "took \"%s\" as a header; if it is data, pass --no-header, or --na for its gaps",
             SHOWN(top->doubtful_row.text));
    if (top->kind == HEADER_TITLE && !top->set_off)
        NOTE(at->file, header->line, "left out \"%s\", as the rows have %zu cells",
             SHOWN(header->text), first->width);
    return true;
}

void layout_free(layout *top) {
    row_free(&top->header);
    row_free(&top->first);
}
