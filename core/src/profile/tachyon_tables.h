/* The writer's strings and frames. They hold only what the samples use, in the order of first use.
 */
#ifndef PYU_PROFILE_TACHYON_TABLES_H
#define PYU_PROFILE_TACHYON_TABLES_H

#include "base/interner.h"

typedef struct pyu_tables {
    const pyu_catalog *catalog;
    PYU_ARRAY(uint32_t) frame_numbers; /* by location; PYU_NONE for one not used yet */
    pyu_interner strings;
    pyu_bytes frames;
    uint32_t frame_count;
} pyu_tables;

static inline pyu_tables pyu_tables_open(const pyu_catalog *catalog) {
    return (pyu_tables){.catalog = catalog};
}

/* The location past the catalog's last is the marker of a cut stack. */
static inline uint32_t pyu_tables_cut_marker(const pyu_tables *tables) {
    return (uint32_t)tables->catalog->location_count;
}

bool pyu_tables_frame(pyu_tables *tables, uint32_t location, uint32_t *frame, pyu_error *error);
bool pyu_tables_append_strings(const pyu_tables *tables, pyu_bytes *file);
void pyu_tables_free(pyu_tables *tables);

#endif
