/* For native_calls.py: a callback under an inlined function and a C++ name, and ways to crash. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef void callback(void);
static callback *volatile nothing;
static volatile int calls; /* counting keeps a call from becoming a jump */

static inline __attribute__((always_inline)) void inlined(callback *function) {
    function(); /* in inlined */
    calls++;
}

void draw(callback *function) __asm__("_ZN6shapes4drawEPFvvE");
__attribute__((noinline)) void draw(callback *function) {
    inlined(function); /* in shapes::draw */
    calls++;
}

void enter(callback *function);
void enter(callback *function) {
    draw(function); /* in enter */
    calls++;
}

static void handler(int number) {
    (void)number;
    abort(); /* in handler */
}

void crash(const char *how);
void crash(const char *how) {
    if (strcmp(how, "handled") == 0)
        (void)signal(SIGSEGV, handler);
    if (strcmp(how, "smashed") == 0)
        ((void *volatile *)__builtin_frame_address(0))[1] = NULL; /* the return address */
    nothing();                                                    /* in crash */
    calls++;
}
