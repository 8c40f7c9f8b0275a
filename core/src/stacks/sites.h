/* The cache from a frame's code pointer and instruction pointer to all that they mean.
 *
 * It is keyed on evidence: an entry is used only once its code object has been seen to be the same
 * since the last time that it could have been freed. */
#ifndef PYU_STACKS_SITES_H
#define PYU_STACKS_SITES_H

#include "memory/capture.h"
#include "objects/code.h"

typedef struct pyu_site {
    uint32_t slot, load; /* which code, and which of the objects that have had its address */
    uint32_t tlbc_generation;
    uint32_t location;
    uint32_t function; /* the location of the function's first line */
    uint32_t frame_size;
    char opcode_kind; /* a pyu_opcode_kind */
    bool started;     /* Python hides a frame that has not, unless a generator owns it */
    bool at_start;    /* on the first instruction that Python shows */
    bool is_shim;     /* the clean-up frame under a constructor, which never starts */
} pyu_site;

typedef struct pyu_code_slot {
    pyu_code code;
    uint32_t load; /* 0 while the slot holds no code */
    uint32_t function;
    bool was_used;          /* another object has had this address */
    uint64_t checked_epoch; /* when the code was last known to be the same */
    uint64_t used_read;
} pyu_code_slot;

/* Set the first four members and zero the rest. */
typedef struct pyu_sites {
    pyu_heap *heap;
    pyu_interner *interner;
    bool with_opcodes;
    bool may_look_up;   /* whether the debugger can be asked for symbols */
    uint64_t init_shim; /* the address of _Py_InitCleanup, once it was needed */

    uint64_t epoch, read;
    uint32_t loads, tlbc_generation;
    bool replaced; /* a code object was loaded at a reused address; the caller resets this */
    size_t held_bytes;
    pyu_map site_index, slot_index;
    PYU_ARRAY(pyu_site) sites;
    PYU_ARRAY(pyu_code_slot) slots;
    PYU_ARRAY(uint32_t) used; /* the slots that were looked up since the last new read */
    pyu_ranges ranges;
    pyu_bytes copies;
} pyu_sites;

/* Call it after each fresh copy of the stacks. If code may have been freed since the last call,
 * the codes that were in use are checked now in one vectored read, and any other at its next use.
 */
bool pyu_sites_new_read(pyu_sites *sites, bool code_may_be_freed, uint32_t tlbc_generation,
                        pyu_error *error);

const pyu_site *pyu_sites_resolve(pyu_sites *sites, uint64_t code, uint64_t instruction,
                                  int32_t tlbc_index, pyu_error *error);

/* Whether a site, or a copy of one, has been seen to hold in this read. */
static inline bool pyu_site_is_current(const pyu_sites *sites, const pyu_site *site) {
    if (site->slot >= sites->slots.count)
        return false;
    const pyu_code_slot *slot = &sites->slots.items[site->slot];
    return slot->load == site->load && slot->used_read == sites->read &&
           site->tlbc_generation == sites->tlbc_generation;
}

/* `instruction` is the frame's pointer, or its f_lasti before 3.11. The result is NULL on failure,
 * and else good until the next lookup. */
static inline const pyu_site *pyu_sites_lookup(pyu_sites *sites, uint64_t code,
                                               uint64_t instruction, int32_t tlbc_index,
                                               pyu_error *error) {
    uint32_t index = pyu_map_get(&sites->site_index, code, instruction);
    if (index != PYU_NONE && pyu_site_is_current(sites, &sites->sites.items[index]))
        return &sites->sites.items[index];
    return pyu_sites_resolve(sites, code, instruction, tlbc_index, error);
}

/* Whether a live code object has been seen at this address in this read. */
bool pyu_sites_has_code(const pyu_sites *sites, uint64_t code);

void pyu_sites_free(pyu_sites *sites);

#endif
