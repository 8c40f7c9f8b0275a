/* A runtime that was found, and the ways of finding one. */
#ifndef PYU_DISCOVERY_RUNTIME_H
#define PYU_DISCOVERY_RUNTIME_H

#include "objects/object_reader.h"

/* From worst to best. */
typedef enum pyu_candidate_status {
    PYU_CANDIDATE_FALSE,
    PYU_CANDIDATE_DORMANT, /* a runtime without an interpreter */
    PYU_CANDIDATE_REFUSED, /* a runtime that cannot be read, and `refusal` says why */
    PYU_CANDIDATE_LIVE,    /* proven by following its pointers */
} pyu_candidate_status;

enum { PYU_MAX_NAMED_CANDIDATES = 32 }; /* for each of two names */

/* A store that the target is about to make, which its readers see as made. */
typedef struct pyu_pending_store {
    pyu_memory memory; /* the target's own callbacks */
    uint64_t address, value;
    size_t size; /* 0 if there is none */
} pyu_pending_store;

struct pyu_runtime {
    pyu_target target;
    pyu_layout layout;
    pyu_runtime_info info;
    char checks[256], features[256], warning[256];
    /* What the symbol and the section led to. A second runtime can start at any of these. */
    struct {
        uint64_t address;
        pyu_candidate_status status;
    } named[2 * PYU_MAX_NAMED_CANDIDATES];
    size_t named_count;
    pyu_pending_store pending;
};

typedef struct pyu_candidate {
    pyu_candidate_status status;
    uint64_t address;
    pyu_layout layout;
    bool version_known;
    pyu_error refusal;
} pyu_candidate;

/* The first address of a symbol, or 0. */
uint64_t pyu_find_symbol(const pyu_target *target, const char *name);
/* Where glibc keeps a thread's id, which it tells debuggers. Unless that is found, `*offset` is
 * left alone. Only a fatal error fails. */
bool pyu_find_pthread_tid(const pyu_target *target, uint32_t *offset, pyu_error *error);

/* Validates one address. `named` says that it came from a symbol or a section, so it may count as
 * a runtime even without an interpreter that leads back to it. Only a fatal error fails. */
bool pyu_examine_candidate(const pyu_target *target, uint64_t address, bool named,
                           pyu_candidate *candidate, pyu_error *error);

/* Searches writable memory until it finds a live runtime. It replaces `best` only by a better one.
 */
bool pyu_scan_for_runtime(const pyu_target *target, pyu_candidate *best, pyu_error *error);

#endif
