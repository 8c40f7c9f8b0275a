/* Searching memory for a runtime that no symbol names. */
#include "discovery/runtime.h"

/* The runtime is a static variable, so it lies in the data or the bss of some file. The budgets
 * keep the search short in a large process that has no Python in it. */
#define REGION_BUDGET (UINT64_C(256) << 20)
#define STATIC_BUDGET (UINT64_C(2) << 30)
#define OTHER_BUDGET (UINT64_C(256) << 20)
enum { WINDOW = 1 << 16, SMALL_WINDOW = 1 << 12, OVERLAP = 128 };
enum { MAX_REGIONS = 1 << 22, MAX_CANDIDATES = 4096, MAX_SHAPES = 16 };

/* The start of a runtime that publishes nothing. */
typedef struct shape {
    int32_t preinitialized, interpreters, main_interpreter;
} shape;

typedef struct scan {
    pyu_memory_reader reader;
    pyu_candidate *best;
    shape shapes[MAX_SHAPES];
    size_t shape_count, candidates;
    uint8_t window[WINDOW + OVERLAP];
} scan;

static bool is_over(const scan *search) {
    return search->best->status == PYU_CANDIDATE_LIVE || search->candidates >= MAX_CANDIDATES;
}

static bool is_worth_examining(const scan *search, const uint8_t *bytes) {
    if (bytes[0] == 'x')
        return pyu_is_debug_offsets(bytes);
    if ((uint32_t)pyu_load_int(bytes, 0) > 1)
        return false;
    for (const shape *form = search->shapes; form < search->shapes + search->shape_count; form++) {
        /* The id for the next interpreter follows the main one. */
        uint64_t next_id = pyu_load_word(bytes, form->main_interpreter + 8);
        if (pyu_load_int(bytes, form->preinitialized) == 1 && next_id - 1 < UINT32_MAX &&
            pyu_is_pointer(pyu_load_word(bytes, form->interpreters)) &&
            pyu_is_pointer(pyu_load_word(bytes, form->main_interpreter)))
            return true;
    }
    return false;
}

static bool scan_window(scan *search, uint64_t address, size_t size, pyu_error *error) {
    for (size_t at = 0; at + OVERLAP < size && !is_over(search); at += 8) {
        if (!is_worth_examining(search, search->window + at))
            continue;
        search->candidates++;
        pyu_candidate candidate;
        if (!pyu_examine_candidate(search->reader.target, address + at, false, &candidate, error))
            return false;
        if (candidate.status > search->best->status)
            *search->best = candidate;
    }
    return true;
}

static bool scan_range(scan *search, uint64_t start, uint64_t end, pyu_error *error) {
    size_t step = WINDOW;
    for (uint64_t at = start; at < end && !is_over(search);) {
        size_t size = pyu_min(step + OVERLAP, end - at);
        if (pyu_read(&search->reader, at, search->window, size, "memory", error)) {
            if (!scan_window(search, at, size, error))
                return false;
            at += pyu_min(step, end - at);
        } else if (pyu_error_is_fatal(error)) {
            return false;
        } else if (step == WINDOW) {
            step = SMALL_WINDOW; /* a core that was cut short may still hold the first part */
        } else {
            break;
        }
    }
    return true;
}

static int by_address(const void *left, const void *right) {
    const pyu_region *a = left;
    const pyu_region *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static uint64_t search_order(const pyu_region *region) {
    uint64_t size = pyu_min(region->end - region->start, REGION_BUDGET);
    return region->flags & PYU_REGION_FILE ? size : size + REGION_BUDGET;
}

static int by_search_order(const void *left, const void *right) {
    uint64_t a = search_order(left);
    uint64_t b = search_order(right);
    return a == b ? by_address(left, right) : (a > b) - (a < b);
}

static bool scan_regions(scan *search, pyu_region *regions, size_t count, pyu_error *error) {
    /* A bss is the anonymous region right after a file's data, and a runtime can span the two. */
    const uint64_t file_data = PYU_REGION_FILE | PYU_REGION_WRITABLE;
    qsort(regions, count, sizeof *regions, by_address);
    for (size_t i = 1; i < count; i++) {
        if (regions[i - 1].flags == file_data && regions[i].flags == PYU_REGION_WRITABLE &&
            regions[i - 1].end == regions[i].start) {
            regions[i - 1].end = regions[i].end;
            regions[i].flags = 0;
        }
    }
    qsort(regions, count, sizeof *regions, by_search_order);

    uint64_t static_budget = STATIC_BUDGET;
    uint64_t other_budget = OTHER_BUDGET;
    for (const pyu_region *region = regions; region < regions + count; region++) {
        if (!(region->flags & PYU_REGION_WRITABLE) || region->end <= region->start)
            continue;
        uint64_t *budget = region->flags & PYU_REGION_FILE ? &static_budget : &other_budget;
        uint64_t size = pyu_min(pyu_min(region->end - region->start, REGION_BUDGET), *budget);
        *budget -= size;
        if (!scan_range(search, region->start, region->start + size, error))
            return false;
    }
    return true;
}

static void collect_shapes(scan *search) {
    for (size_t i = 0; i < pyu_layout_count() && search->shape_count < MAX_SHAPES; i++) {
        pyu_layout layout = pyu_layout_table(i);
        shape form = {layout.runtime_preinitialized, layout.runtime_interpreters,
                      layout.runtime_main_interpreter};
        bool repeats = search->shape_count &&
                       memcmp(&form, &search->shapes[search->shape_count - 1], sizeof form) == 0;
        if (!layout.published && !repeats)
            search->shapes[search->shape_count++] = form;
    }
}

bool pyu_scan_for_runtime(const pyu_target *target, pyu_candidate *best, pyu_error *error) {
    if (!target->regions)
        return true;
    pyu_region none;
    size_t count = pyu_min(target->regions(target->context, &none, 0), MAX_REGIONS);
    pyu_region *regions = calloc(count + 1, sizeof *regions);
    scan *search = calloc(1, sizeof *search);
    bool ok = (regions && search) || PYU_FAIL_MEMORY(error);
    if (ok) {
        search->reader = pyu_memory_reader_open(target, true);
        search->best = best;
        collect_shapes(search);
        count = pyu_min(target->regions(target->context, regions, count), count);
        ok = scan_regions(search, regions, count, error);
    }
    free(search);
    free(regions);
    return ok;
}
