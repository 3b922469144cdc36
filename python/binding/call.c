#include "binding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* A call this small ends within microseconds, while a GIL that was let go can take a whole switch
 * interval, 5 ms, to come back. */
enum { WORK_WITH_GIL = 1 << 14 };

/* Seconds between looks for a signal. Each may wait those 5 ms if another thread runs Python. */
static const double CHECK_INTERVAL = 0.15;

/* Only this thread runs signal handlers, so no other takes the GIL back early. 0 until known. */
static atomic_ulong main_thread;
static atomic_uint forks;

static void note_fork(void) {
    main_thread = (unsigned long)pthread_self();
    forks++;
}

static int note_main_thread(void *unused) {
    (void)unused;
    main_thread = (unsigned long)pthread_self();
    pthread_atfork(NULL, NULL, note_fork);
    return 0;
}

/* The stable ABI does not name the main thread, but it runs pending calls there. */
static bool find_main_thread(void) {
    static atomic_bool asked;
    if (!atomic_exchange(&asked, true) && Py_AddPendingCall(note_main_thread, NULL) != 0)
        asked = false;
    return Py_MakePendingCalls() == 0;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool run_signal_handlers(void *context, double fraction) {
    (void)fraction;
    library_call *call = context;
    if (seconds() < call->next_check)
        return true;
    PyEval_RestoreThread(call->suspended);
    bool go_on = PyErr_CheckSignals() == 0;
    if (go_on && call->forks != forks) {
        PyErr_SetString(PyExc_RuntimeError,
                        "a signal handler forked during this call, which the child cannot finish");
        go_on = false;
    }
    call->suspended = PyEval_SaveThread();
    call->next_check = seconds() + CHECK_INTERVAL;
    return go_on;
}

bool begin_call(library_call *call, midspan_execution *execution, PyObject *threads, double work) {
    static const char allowed[] = "a positive integer, or None for the default";
    if (is_given(threads)) {
        int64_t count = 0;
        if (!read_integer("threads", threads, allowed, &count))
            return false;
        if (count < 1)
            return refuse("threads", threads, allowed);
        execution->threads = count < INT_MAX ? (int)count : INT_MAX;
    }
    call->suspended = NULL;
    if (work <= WORK_WITH_GIL)
        return true;
    if (!main_thread && !find_main_thread())
        return false;
    if (main_thread == (unsigned long)pthread_self()) {
        *call = (library_call){.forks = forks};
        execution->progress = run_signal_handlers;
        execution->progress_context = call;
    }
    call->suspended = PyEval_SaveThread();
    return true;
}

bool end_call(library_call *call, midspan_status status) {
    if (call->suspended)
        PyEval_RestoreThread(call->suspended);
    if (status == MIDSPAN_OK)
        return true;
    if (status == MIDSPAN_CANCELLED)
        return false; /* with the handler's exception */
    if (status == MIDSPAN_ERROR_AXIS)
        return raise_axis_error(Py_BuildValue("(s)", midspan_last_error()));
    PyErr_SetString(status == MIDSPAN_ERROR_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                    midspan_last_error());
    return false;
}

bool raise_axis_error(PyObject *arguments) {
    PyObject *module = arguments ? PyImport_ImportModule("numpy.exceptions") : NULL;
    PyObject *type = module ? PyObject_GetAttrString(module, "AxisError") : NULL;
    if (type)
        PyErr_SetObject(type, arguments);
    Py_XDECREF(type);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return false;
}
