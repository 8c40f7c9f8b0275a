/* The runtime's lists of interpreters and thread states. */
#ifndef PYU_UNWIND_THREAD_LIST_H
#define PYU_UNWIND_THREAD_LIST_H

#include "objects/object_reader.h"

typedef struct pyu_gil_state {
    bool enabled, locked;
    uint64_t last_holder, switches;
} pyu_gil_state;

typedef struct pyu_gc_state {
    bool collecting;
    uint64_t frame; /* 3.15: the one that was current when it began */
} pyu_gc_state;

typedef struct pyu_interpreter {
    uint64_t address;
    int64_t id;
    uint64_t first_thread;
    uint64_t gil_address; /* 0 if it has none yet, or it cannot be read */
    pyu_gil_state gil;
    uint64_t gc_address;
    pyu_gc_state gc;
    bool shares_gc; /* 3.8: with other interpreters */
    /* This thread had the GIL when no other was in a collection. Until the count of switches moves,
     * any collection is its own. */
    struct {
        uint64_t thread, switches;
    } sole_runner;
} pyu_interpreter;

typedef struct pyu_thread_state {
    uint64_t address, next, previous, interpreter;
    uint64_t serial; /* unique in its interpreter, where the address is not */
    uint64_t pthread, tid;
    uint64_t frame, cframe, base_frame;
    uint64_t chunk, chunk_top;
    int64_t depth;              /* by the recursion counter */
    bool in_tracer, has_tracer; /* to 3.10 */
    bool wants_gil;
    bool is_attached; /* free-threaded builds: it may run Python */
    uint64_t raised, handler;
} pyu_thread_state;

typedef struct pyu_listed_thread {
    pyu_thread_state state;
    size_t interpreter; /* an index */
} pyu_listed_thread;

/* A zeroed one is empty. */
typedef struct pyu_thread_list {
    uint64_t first_interpreter, main_pthread;
    PYU_ARRAY(pyu_interpreter) interpreters; /* oldest first, as are the threads */
    PYU_ARRAY(pyu_listed_thread) threads;
    pyu_error problem; /* not PYU_OK if some may be missing */
} pyu_thread_list;

/* Only a fatal error fails. */
bool pyu_thread_list_read(pyu_object_reader *objects, uint64_t runtime, pyu_thread_list *list,
                          pyu_error *error);
void pyu_thread_list_free(pyu_thread_list *list);

pyu_thread_state pyu_parse_thread_state(const pyu_layout *layout, uint64_t address,
                                        const uint8_t *copy);
/* The root C frame lies in the thread state, and in 3.10 its link is never set. */
static inline bool pyu_is_on_c_stack(const pyu_thread_state *thread, uint64_t cframe) {
    return cframe && cframe - thread->address >= PYU_MAX_EXTENT;
}

/* To 3.12, any thread may run a subinterpreter on a state that still names its creator. The C stack
 * tells which. This returns the state whose thread shows nearest above the C frame of `sub_state`,
 * a subinterpreter's state. `main_state` gives each of `count` threads, or NULL for one that is not
 * of the main interpreter. */
const pyu_thread_state *
pyu_find_runner(const pyu_thread_state *sub_state, const void *threads, size_t count,
                const pyu_thread_state *(*main_state)(const void *threads, size_t index));

pyu_gil_state pyu_parse_gil(const pyu_layout *layout, const uint8_t *copy);
pyu_gc_state pyu_parse_gc(const pyu_layout *layout, const uint8_t *copy);
pyu_gil pyu_gil_of(const pyu_gil_state *gil, const pyu_thread_state *thread);
/* As pyu_thread.gil_condition. */
uint64_t pyu_gil_condition(const pyu_layout *layout, const pyu_interpreter *interpreter,
                           const pyu_thread_state *thread);

#endif
