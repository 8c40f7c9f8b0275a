/* The cache from a frame's code pointer and instruction pointer to its function, line and opcode.
 *
 * A code object can be freed and its address reused. So an entry is used only if its object has
 * been checked to be the same since the target last could have freed it. */
#ifndef PYU_UNWIND_CODE_CACHE_H
#define PYU_UNWIND_CODE_CACHE_H

#include "objects/code.h"
#include "target/read_plan.h"

typedef struct pyu_code_position {
    uint32_t slot, load; /* which code, and which of the objects that have had its address */
    uint32_t tlbc_generation;
    uint32_t location;
    uint32_t function; /* the location of the function's first line */
    uint32_t frame_size;
    int32_t unit;     /* -1 for a frame that has run no instruction yet */
    char opcode_kind; /* a pyu_opcode_kind */
    bool started;     /* Python hides a frame that has not, unless a generator owns it */
    bool at_start;    /* on the first instruction that Python shows */
    bool is_shim;     /* the clean-up frame under a constructor, which never starts */
} pyu_code_position;

typedef struct pyu_code_slot {
    pyu_code code;
    uint32_t load; /* 0 while the slot holds no code */
    uint32_t function;
    bool was_used;          /* another object has had this address */
    uint64_t checked_epoch; /* when the code was last known to be the same */
    uint64_t used_read;
} pyu_code_slot;

typedef struct pyu_code_cache {
    const pyu_layout *layout;
    pyu_object_reader *objects;
    pyu_interner *interner;
    bool with_opcodes;
    bool defers_checks; /* lookups trust the cache, until pyu_code_cache_check_deferred */
    bool may_look_up;   /* whether the debugger can be asked for symbols */
    uint64_t init_shim; /* the address of _Py_InitCleanup, once it was needed */

    uint64_t epoch, read;
    uint32_t loads, tlbc_generation;
    bool replaced; /* a code object was loaded at a reused address; the caller resets this */
    size_t held_bytes;
    pyu_map position_index, slot_index;
    PYU_ARRAY(pyu_code_position) positions;
    PYU_ARRAY(pyu_code_slot) slots;
    PYU_ARRAY(uint32_t) used; /* the slots that were looked up since the last new read */
    pyu_ranges ranges;
    pyu_bytes copies;
} pyu_code_cache;

typedef enum pyu_code_cache_use {
    PYU_CODES_FOR_ONE_STOP, /* it may ask the debugger for symbols */
    PYU_CODES_FOR_SAMPLING, /* it never does, and it also loads opcodes */
} pyu_code_cache_use;

/* Both pointers must outlive the cache. */
static inline pyu_code_cache pyu_code_cache_open(pyu_object_reader *objects, pyu_interner *interner,
                                                 pyu_code_cache_use use) {
    return (pyu_code_cache){
        .layout = objects->layout,
        .objects = objects,
        .interner = interner,
        .with_opcodes = use == PYU_CODES_FOR_SAMPLING && objects->layout->opcode_kinds,
        .may_look_up = use == PYU_CODES_FOR_ONE_STOP,
    };
}

/* Call it after each fresh copy of the stacks. If code may have been freed since the last call,
 * the codes that were in use are checked now in one vectored read, and any other at its next use.
 */
bool pyu_code_cache_new_read(pyu_code_cache *codes, bool code_may_be_freed,
                             uint32_t tlbc_generation, pyu_error *error);

const pyu_code_position *pyu_code_cache_resolve(pyu_code_cache *codes, uint64_t code,
                                                uint64_t instruction, int32_t tlbc_index,
                                                pyu_error *error);

/* Whether a position, or a copy of one, has been seen to hold in this read. */
static inline bool pyu_position_is_current(const pyu_code_cache *codes,
                                           const pyu_code_position *position) {
    if (position->slot >= codes->slots.count)
        return false;
    const pyu_code_slot *slot = &codes->slots.items[position->slot];
    return slot->load == position->load && slot->used_read == codes->read &&
           position->tlbc_generation == codes->tlbc_generation;
}

/* `instruction` is the frame's pointer, or its f_lasti before 3.11. The result is NULL on failure,
 * and else good until the next lookup. */
static inline const pyu_code_position *pyu_code_cache_lookup(pyu_code_cache *codes, uint64_t code,
                                                             uint64_t instruction,
                                                             int32_t tlbc_index, pyu_error *error) {
    uint32_t index = pyu_map_get(&codes->position_index, code, instruction);
    if (index != PYU_NONE && pyu_position_is_current(codes, &codes->positions.items[index]))
        return &codes->positions.items[index];
    return pyu_code_cache_resolve(codes, code, instruction, tlbc_index, error);
}

/* Whether a live code object has been seen at this address in this read. */
bool pyu_code_cache_has_code(const pyu_code_cache *codes, uint64_t code);

/* Checks, in one vectored read, just the codes that this read has used. Unless `*all_same`, what it
 * has looked up is void. */
bool pyu_code_cache_check_deferred(pyu_code_cache *codes, bool *all_same, pyu_error *error);
/* Forgets every code object. */
void pyu_code_cache_flush(pyu_code_cache *codes);
void pyu_code_cache_free(pyu_code_cache *codes);

#endif
