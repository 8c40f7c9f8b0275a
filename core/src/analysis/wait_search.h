/* What the readers of waits share. A "thread" here is one of the system's, as an index of `calls`,
 * and a "state" is one of the snapshot's. */
#ifndef PYU_ANALYSIS_WAIT_SEARCH_H
#define PYU_ANALYSIS_WAIT_SEARCH_H

#include "analysis/object_paths.h"
#include "unwind/inspector.h"

/* One interpreter's classes; 0 for one that is not loaded. */
typedef struct pyu_lock_classes {
    uint64_t lock, rlock, condition, simple_queue;
    uint64_t active_threads; /* threading._active */
    bool is_read, has_sought_queue, has_joinables;
} pyu_lock_classes;

/* A frame that seems to hold a lock by `with`, or to work on a future. */
typedef struct pyu_claim {
    uint64_t object;
    uint32_t next; /* another claim on the object, or PYU_NONE */
    uint32_t state, frame;
    uint32_t block; /* among that frame's `with` blocks */
    int32_t line;
    int32_t generator_line;
    uint64_t generator; /* the frame that has the lock's own `with`, under @contextmanager */
    uint8_t verdict;    /* once it is judged */
} pyu_claim;

typedef struct pyu_joinable {
    uint64_t object, pthread; /* a Thread, and its ident */
} pyu_joinable;

typedef struct pyu_wait_search {
    pyu_inspector *inspector;
    pyu_object_reader *objects;
    const pyu_futex_call *calls;
    size_t thread_count;
    const uint32_t *thread_of_state;
    pyu_map thread_by_state;                  /* by its address */
    pyu_map thread_by_pthread, thread_by_tid; /* by the target's own ids */
    bool knows_all_ids;                       /* an id that is in neither map is no thread's */
    bool has_stateless_threads;
    pyu_lock_classes *classes; /* for each interpreter */
    pyu_map lock_kinds;        /* by class */
    pyu_path_finder paths;
    pyu_map global_names; /* strings, by object */

    /* These are read when they are first needed. */
    bool has_claims, may_lack_claims, has_sought_tid;
    uint32_t tid_offset;
    size_t judged_frames;
    PYU_ARRAY(pyu_claim) claims;
    pyu_map claim_by_object, claim_by_semaphore;
    pyu_map outside_blocks; /* the instructions, by code and place, that are inside no `with` */
    PYU_ARRAY(pyu_joinable) joinables;
    pyu_map joinable_by_address; /* of a Thread's lock or handle */
} pyu_wait_search;

enum { PYU_FUTEX_WORDS = 5 };

/* One thread's wait, while it is worked out. */
typedef struct pyu_waiter {
    const pyu_futex_call *call;
    uint32_t state;                  /* PYU_NONE for a thread that Python does not know */
    uint64_t futex[PYU_FUTEX_WORDS]; /* a copy, from the futex on; 0 where nothing is mapped */
    uint64_t parked;   /* if the thread is in the interpreter's parking lot, on what address */
    size_t user_frame; /* the first that is not a method of the object */
    pyu_wait *wait;
} pyu_waiter;

/* ---- wait_search.c ---- */

static inline const pyu_thread *pyu_state_at(const pyu_wait_search *search, uint32_t state) {
    return &search->inspector->snapshot->threads.items[state];
}

static inline const pyu_interpreter *pyu_interpreter_of(const pyu_wait_search *search,
                                                        uint32_t state) {
    const pyu_thread_list *list = &search->inspector->list;
    return &list->interpreters.items[list->threads.items[state].interpreter];
}

/* As pyu_location_is_in; false for a frame past the last. */
bool pyu_frame_runs(const pyu_wait_search *search, uint32_t state, size_t frame, const char *file,
                    const char *function);
bool pyu_frame_takes_module_lock(const pyu_wait_search *search, uint32_t state, size_t frame);
bool pyu_read_self(pyu_wait_search *search, uint32_t state, size_t frame, uint64_t *self,
                   pyu_error *error);
bool pyu_is_condition(pyu_wait_search *search, uint32_t state, uint64_t object, bool *is,
                      pyu_error *error);
bool pyu_has_attribute_value(pyu_wait_search *search, uint64_t object, uint64_t value, bool *has,
                             pyu_error *error);
/* NULL on failure. */
pyu_lock_classes *pyu_classes_of(pyu_wait_search *search, uint32_t state, pyu_error *error);
/* PYU_WAIT_LOCK, PYU_WAIT_RLOCK, or PYU_WAIT_NONE for anything else. */
bool pyu_read_lock_kind(pyu_wait_search *search, uint32_t state, uint64_t object,
                        pyu_wait_kind *kind, pyu_error *error);
/* The id that libc keeps while a thread lives, or 0. False if it is not known where. */
bool pyu_read_libc_tid(pyu_wait_search *search, uint64_t pthread, uint64_t *tid);
/* Sets the owner from an id that the object records. `ids` is one of the search's two maps. */
void pyu_set_recorded_owner(pyu_wait_search *search, const pyu_map *ids, uint64_t id,
                            pyu_wait *wait);

/* Each of the pyu_find_..._wait functions leaves the wait alone if it is of another kind. */

/* ---- native_waits.c ---- */

void pyu_find_gil_wait(pyu_wait_search *search, const pyu_waiter *waiter);
void pyu_find_mutex_wait(pyu_wait_search *search, const pyu_waiter *waiter);

/* ---- lock_waits.c ---- */

bool pyu_find_lock_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error);

/* ---- library_waits.c ---- */

/* Both look for what the standard library builds on the plain lock of the wait. */
bool pyu_find_condition_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error);
bool pyu_find_module_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error);
bool pyu_find_join_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error);

/* ---- lock_holders.c ---- */

/* Reads every stack. Only a fatal error fails. */
bool pyu_read_claims(pyu_wait_search *search, pyu_error *error);
/* Sets the owner of a plain lock, or for a lock that records it, the place where it was taken. */
bool pyu_find_lock_holder(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error);
bool pyu_find_future_runner(pyu_wait_search *search, pyu_wait *wait, pyu_error *error);

#endif
