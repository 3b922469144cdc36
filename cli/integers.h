/* Integer rows as float64 rows with the same distances. */
#ifndef MIDSPAN_CLI_INTEGERS_H
#define MIDSPAN_CLI_INTEGERS_H

#include "jobs.h"

/* Replaces the job's integer matrices, which have one width, or says why float64 cannot serve. */
bool integers_make_float(job *j);

#endif
