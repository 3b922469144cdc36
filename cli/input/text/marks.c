/* The choice between a decimal point and a decimal comma, from every number in the file. */
#include "steps.h"

bool marks_settle(const witness forms[FORM_COUNT], const cursor *at, char *thousands) {
    /* Numbers that can be read no other way. */
    witness point = forms[forms[FORM_POINT].line ? FORM_POINT : FORM_GROUPED_POINT];
    witness comma = forms[forms[FORM_COMMA].line ? FORM_COMMA : FORM_GROUPED_COMMA];
    /* Spreadsheets write semicolons where the comma is decimal. */
    bool likely = at->separator == ';' && !point.line && !forms[FORM_POINT_OR_GROUP].line;
    char decimal = at->options->decimal;
    bool by_comma = decimal ? decimal == ',' : comma.line || likely;
    witness other = by_comma ? point : comma;
    if (other.line && decimal)
        return FAIL(at->file, other.line,
                    "\"%s\" does not fit --decimal %s; mend it, or --drop its column",
                    SHOWN(other.text), by_comma ? "comma" : "point");
    witness early = comma.line <= point.line ? comma : point,
            late = comma.line <= point.line ? point : comma;
    if (other.line)
        return FAIL(at->file, late.line,
                    "\"%s\" has another decimal mark than \"%s\" on line %" PRId64
                    "; mend one, or --drop its column",
                    SHOWN(late.text), SHOWN(early.text), early.line);
    if (at->separator == ';' && !decimal && !by_comma && !point.line)
        NOTE(at->file, forms[FORM_POINT_OR_GROUP].line,
             "if the point in \"%s\" sets off thousands, pass --decimal comma",
             SHOWN(forms[FORM_POINT_OR_GROUP].text));
    witness doubt = forms[by_comma ? FORM_POINT_OR_GROUP : FORM_COMMA_OR_GROUP];
    *thousands = !doubt.line ? 0 : by_comma ? '.' : ',';
    return !doubt.line || decimal ||
           forms[by_comma ? FORM_GROUPED_COMMA : FORM_GROUPED_POINT].line ||
           FAIL(at->file, doubt.line,
                "\"%s\" is ambiguous, as its mark may be decimal or set off thousands; "
                "pass --decimal point or --decimal comma",
                SHOWN(doubt.text));
}
