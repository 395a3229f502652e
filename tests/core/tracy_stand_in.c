/* The part of Tracy's C interface that Cinder calls. It prints each call. Like Tracy, it reads names only later. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { const char *name, *function, *file; uint32_t line, color; } Location;
typedef struct { uint32_t id; int32_t active; } Token;

static const Location *locations[10000];
static uint32_t count;

__attribute__((constructor)) static void load(void) { printf("> load %s\n", getenv("TRACY_ONLY_LOCALHOST")); }
__attribute__((destructor)) static void unload(void) { if (count) printf("> first %s\n", locations[0]->name); }

Token ___tracy_emit_zone_begin(const Location *location, int32_t active) {
    printf("> begin %s\n", location->name);
    locations[count] = location;
    return (Token){count++, active};
}
void ___tracy_emit_zone_end(Token token) { if (token.active) printf("> end %s\n", locations[token.id]->name); }
void ___tracy_emit_frame_mark(const char *name) { printf("> frame %s\n", name ? name : "main"); }
void ___tracy_emit_plot(const char *name, double value) { printf("> plot %s %g\n", name, value); }
void ___tracy_emit_message(const char *text, size_t size, int32_t depth) { printf("> say %.*s\n", (int)size, text); }
void ___tracy_set_thread_name(const char *name) { printf("> thread %s\n", name); }

#ifdef MANUAL
void ___tracy_startup_profiler(void) { puts("> startup"); }
void ___tracy_shutdown_profiler(void) { puts("> shutdown"); }
#endif
