/* What the front library calls in Python: crafter_debug/_capi/bridge.py.
 *
 * This file is also cffi's declarations, so it has no preprocessor lines.
 */

typedef struct cd_bridge {
    bool (*open)(const crafter_debug_options *, void (*report)(const char *));
    void (*close)(void);
    void (*pump)(double);
    bool (*advance)(void);
    bool (*paused)(void);
    int (*take_steps)(void);
    bool (*stepping)(void);
    bool (*quit_requested)(void);
    void (*pause)(const char *);
    void (*give)(crafter_debug_call, const char *);
    void (*fail)(crafter_debug_call, const char *);
    bool (*command)(const char *, const char *, const char *, crafter_debug_callback, void *);
    double (*number)(crafter_debug_call, const char *);
    const char *(*text)(crafter_debug_call, const char *);
    bool (*watch_number)(const char *, int, void *);
    bool (*watch)(const char *, crafter_debug_callback, crafter_debug_callback, void *);
    void (*unwatch)(const char *);
    bool (*set_capture)(crafter_debug_callback, void *);
    void (*give_pixels)(crafter_debug_call, const crafter_debug_pixels *);
    void (*log)(const char *, const char *);
} cd_bridge;
