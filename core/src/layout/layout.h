/* A CPython version as data. Code above this layer tests fields and flags, never a version.
 *
 * The members come from the rows of tables.inc, which has one column for each build:
 *
 *   PYU_BUILD(minor, free-threaded, marker symbol, opcode kinds, opcode cache sizes, opcode flows)
 *   PYU_STRUCT(name, sizes)                   name_size, where published, and name_extent
 *   PYU_OFFSET(name, struct, width, offsets)  a member of that struct
 *   PYU_NUMBER(name, values)                  a constant or a flag
 *   PYU_PUBLISHED(name, places)               where _Py_DebugOffsets holds the true value
 *
 * -1 stands for something that the version lacks.
 */
#ifndef PYU_LAYOUT_LAYOUT_H
#define PYU_LAYOUT_LAYOUT_H

#include "pyunwind.h"

/* No struct that is copied whole has a larger extent, so a copy fits on the C stack. */
enum { PYU_MAX_EXTENT = 1024, PYU_DEBUG_OFFSETS_SIZE = 1024 };

typedef enum pyu_line_format {
    PYU_LINES_LNOTAB,    /* 3.8, 3.9 */
    PYU_LINES_RANGES,    /* 3.10 */
    PYU_LINES_LOCATIONS, /* 3.11 */
} pyu_line_format;

typedef enum pyu_attribute_format {
    PYU_ATTRIBUTES_DICT,             /* only a dict at tp_dictoffset */
    PYU_ATTRIBUTES_VALUES_THEN_DICT, /* 3.11: two words before the object */
    PYU_ATTRIBUTES_VALUES_OR_DICT,   /* 3.12: one tagged word */
    PYU_ATTRIBUTES_INLINE_VALUES,    /* 3.13: the values follow the object */
} pyu_attribute_format;

typedef enum pyu_opcode_kind {
    PYU_OPCODE_PLAIN = '.',
    PYU_OPCODE_CALL = 'c',    /* can push a frame without going through C */
    PYU_OPCODE_RESUME = 'g',  /* can resume a generator without going through C */
    PYU_OPCODE_RETURN = 'r',  /* ends the frame */
    PYU_OPCODE_YIELD = 'y',   /* a yield, or the RESUME after it */
    PYU_OPCODE_UNKNOWN = 'u', /* hidden by tracing or by the JIT */
} pyu_opcode_kind;

/* Where control goes after an instruction. A distance counts from the end of its caches. */
typedef enum pyu_opcode_flow {
    PYU_FLOW_NEXT = '.',
    PYU_FLOW_FUSED = '2',  /* it runs the next instruction too */
    PYU_FLOW_PREFIX = 'e', /* EXTENDED_ARG */
    PYU_FLOW_RESUME = 'r',
    PYU_FLOW_QUIET = 'q', /* from 3.12, it starts no line */
    PYU_FLOW_END = 'x',   /* it returns or raises */
    PYU_FLOW_BRANCH = 'b',
    PYU_FLOW_BRANCH_BACK = 'B',
    PYU_FLOW_BRANCH_TO = 'a',
    PYU_FLOW_JUMP = 'j',
    PYU_FLOW_JUMP_BACK = 'J',
    PYU_FLOW_JUMP_TO = 'A',
    PYU_FLOW_QUIET_JUMP_BACK = 'N', /* no line event for going back, as in the loop of an await */
    PYU_FLOW_LOOP = 'i',            /* FOR_ITER */
    PYU_FLOW_SETUP = 's',           /* to 3.10: it pushes a handler */
    PYU_FLOW_POP_BLOCK = 'p',
    PYU_FLOW_CALL_FINALLY = 'f', /* 3.8 */
    PYU_FLOW_HIDDEN_LINE = 'l',  /* sys.monitoring has put these two in place of another */
    PYU_FLOW_HIDDEN = 'h',
    PYU_FLOW_UNKNOWN = 'u',
} pyu_opcode_flow;

/* When sys.settrace reports a line. */
typedef enum pyu_line_rule {
    PYU_RULE_RANGE_START, /* 3.8, 3.9: at a line's first instruction, or on going back */
    PYU_RULE_CHANGE,      /* 3.10: when the line changes, or on going back */
    PYU_RULE_RESUME,      /* 3.11: the same, once the frame has passed its RESUME */
    PYU_RULE_MONITORING,  /* 3.12: at instrumented instructions, and at a JUMP_BACKWARD */
} pyu_line_rule;

typedef struct pyu_layout {
    uint32_t version; /* as sys.hexversion; a table's has only the major and minor parts */
    bool free_threaded;
    bool published;            /* the version has _Py_DebugOffsets */
    bool keeps_old_awaiters;   /* aio_awaited_by can name tasks that have stopped waiting */
    const char *marker_symbol; /* the first version to export it; only where not published */
    const char *opcode_kinds;  /* 256 of pyu_opcode_kind */
    const char *opcode_caches; /* 256 counts, each added to '0' */
    const char *opcode_flows;  /* 256 of pyu_opcode_flow */
    uint32_t pthread_tid; /* where libc keeps a thread's id, from its pthread_t; 0 if unknown */
    /* An extent is how many bytes hold all the members that are listed here. */
#define PYU_STRUCT(name, ...) int32_t name##_size, name##_extent;
#define PYU_OFFSET(name, ...) int32_t name;
#define PYU_NUMBER(name, ...) int32_t name;
#include "layout/tables.inc"
} pyu_layout;

static inline bool pyu_has(int32_t field) {
    return field >= 0;
}

typedef struct pyu_version_name {
    char text[24]; /* such as "3.11.0rc1" */
} pyu_version_name;

pyu_version_name pyu_name_version(uint32_t version);
bool pyu_is_release_candidate(uint32_t version);

/* The tables, oldest first. */
size_t pyu_layout_count(void);
pyu_layout pyu_layout_table(size_t index);
/* Refuses an early pre-release, and a version or build that has no table. */
bool pyu_layout_for_version(uint32_t version, bool free_threaded, pyu_layout *layout,
                            pyu_error *error);

/* Whether these 24 bytes can be the start of a _Py_DebugOffsets. */
bool pyu_is_debug_offsets(const uint8_t *copy);
/* The table of the version that `copy` names, with each published value checked and put in. */
bool pyu_layout_from_debug_offsets(const uint8_t copy[PYU_DEBUG_OFFSETS_SIZE], pyu_layout *layout,
                                   pyu_error *error);

#endif
