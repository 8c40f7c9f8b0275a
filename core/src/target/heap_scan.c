#include "target/heap_scan.h"

#include "target/page_use.h"

enum { WINDOW = 1 << 18, PAGE = 4096, MAX_REGIONS = 1 << 22, USUAL_REGIONS = 1024 };

bool pyu_list_regions(const pyu_target *target, pyu_regions *regions, pyu_error *error) {
    size_t count = target->regions ? USUAL_REGIONS : 0;
    for (int tries = 0; tries < 2 && count > regions->capacity && count <= MAX_REGIONS; tries++) {
        if (!PYU_RESERVE(*regions, count))
            return PYU_FAIL_MEMORY(error);
        count = target->regions(target->context, regions->items, regions->capacity);
    }
    regions->count = pyu_min(count, regions->capacity);
    return (count && count <= MAX_REGIONS) ||
           PYU_FAIL(error, PYU_UNSUPPORTED, 0, "the process's memory cannot be listed");
}

/* A window that cannot be read whole is read by pages. Each page is a step of work. */
static bool scan_window(pyu_memory_reader *reader, pyu_heap_scan *scan, pyu_range window,
                        bool *has_read, pyu_error *error) {
    bool is_whole = *has_read = pyu_read_ranges(reader, &window, 1) == 1;
    for (size_t done = 0; done < window.size; done += PAGE) {
        pyu_range page = {window.address + done, pyu_min(PAGE, window.size - done),
                          (uint8_t *)window.buffer + done};
        if (!pyu_memory_reader_step(reader, error))
            return false;
        if (!is_whole && pyu_read_ranges(reader, &page, 1) != 1)
            continue;
        *has_read = true;
        if (!scan->visit(scan->context, page.address, page.buffer, page.size / 8, error))
            return false;
    }
    return true;
}

static bool scan_region(pyu_memory_reader *reader, pyu_heap_scan *scan, const pyu_region *region,
                        const pyu_page_use *use, void *buffer, pyu_error *error) {
    bool has_read = true;
    for (uint64_t at = region->start; at < region->end && (has_read || scan->is_running);) {
        uint64_t unused =
            region->flags & PYU_REGION_FILE ? 0 : pyu_unused_bytes(use, at, region->end - at);
        pyu_range window = {at, unused ? unused : pyu_min(WINDOW, region->end - at), buffer};
        if (unused ? !pyu_memory_reader_step(reader, error)
                   : !scan_window(reader, scan, window, &has_read, error))
            return false;
        at += window.size;
    }
    return true;
}

static bool is_heap(const pyu_heap_scan *scan, const pyu_region *region) {
    bool is_chosen = region->start <= scan->file_address && scan->file_address < region->end;
    return region->start < region->end && (region->flags & PYU_REGION_WRITABLE) &&
           (is_chosen || !(region->flags & PYU_REGION_FILE));
}

bool pyu_scan_heap(pyu_memory_reader *reader, pyu_heap_scan *scan, pyu_error *error) {
    pyu_regions regions = {0};
    pyu_page_use use = pyu_page_use_open(scan->process);
    void *buffer = malloc(WINDOW);
    bool ok = buffer ? pyu_list_regions(reader->target, &regions, error) : PYU_FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < regions.count; i++) {
        const pyu_region *region = &regions.items[i];
        if (!is_heap(scan, region))
            continue;
        if (region->end - region->start > scan->budget) {
            scan->is_over_budget = true;
            continue;
        }
        scan->budget -= region->end - region->start;
        ok = scan_region(reader, scan, region, &use, buffer, error);
    }
    free(regions.items);
    free(buffer);
    pyu_page_use_close(&use);
    return ok;
}
