/* Starts the Python that built this library. cffi's generated module includes this file.
 *
 * Left to itself, cffi would start the first `python3` on PATH, and exit the host if that failed.
 */
#include <unistd.h>

#include "crafter_debug.h"
#include "bridge.h"

static bool cd_connect(cd_bridge *bridge); /* in Python */

static PyStatus initialize(void) {
    PyPreConfig before;
    PyPreConfig_InitIsolatedConfig(&before); /* It leaves the host's locale alone. */
    before.utf8_mode = 1;
    PyStatus status = Py_PreInitialize(&before);
    if (PyStatus_Exception(status)) return status;

    /* No signal handlers, no change to stdio, and no PYTHON variables, which may be the host's. */
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.isolated = 0;
    config.user_site_directory = 1;
    status = PyConfig_SetBytesString(&config, &config.executable, CD_EXECUTABLE);
    if (!PyStatus_Exception(status)) status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (!PyStatus_Exception(status)) PyEval_SaveThread();
    return status;
}

/* Here, since cffi would answer a missing package with two screens of its own. */
static bool can_import(const char *name, char *why_not, size_t room) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule(name);
    if (!module) {
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        PyErr_NormalizeException(&type, &error, &traceback);
        PyObject *text = PyObject_Str(error);
        const char *said = text ? PyUnicode_AsUTF8(text) : NULL;
        snprintf(why_not, room, "%s, in %s", said ? said : name, CD_EXECUTABLE);
        PyErr_Clear();
        Py_XDECREF(text);
        Py_XDECREF(type);
        Py_XDECREF(error);
        Py_XDECREF(traceback);
    }
    Py_XDECREF(module);
    PyGILState_Release(state);
    return module != NULL;
}

bool cd_start(cd_bridge *bridge, char *why_not, size_t room) {
    const char *needed[] = {CD_EXECUTABLE, CD_STANDARD_LIBRARY};
    for (int at = 0; at < 2; at++) {
        if (access(needed[at], F_OK)) {
            snprintf(why_not, room, "%s is gone", needed[at]);
            return false;
        }
    }
    PyStatus status = Py_IsInitialized() ? PyStatus_Ok() : initialize();
    if (PyStatus_Exception(status)) {
        snprintf(why_not, room, "%s", status.err_msg ? status.err_msg : "it exited");
        return false;
    }
    snprintf(why_not, room, "this library is for another version of crafter-debug");
    return can_import("_cffi_backend", why_not, room) &&
           can_import("crafter_debug._capi.bridge", why_not, room) && cd_connect(bridge);
}
