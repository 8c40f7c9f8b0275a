/* The launcher's reader of cores, and its unwinder. Here the input is the file itself. */
#include "checks.h"
#include "core_file.h"
#include "libfuzzer.h"
#include "native_unwinder.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_THREADS = 4, MOST_FRAMES = 64 };

static bool read_zeros(void *context, uint64_t address, void *buffer, size_t size) {
    (void)context, (void)address;
    memset(buffer, 0, size);
    return true;
}

/* All code is generated, so that frame pointers lead the unwind. */
static bool find_module(void *context, uint64_t address, pyu_found_module *module) {
    const pyu_core_info *info = context;
    for (size_t i = 0; i < info->segment_count; i++) {
        const pyu_core_segment *segment = &info->segments[i];
        *module = (pyu_found_module){segment->start, segment->end, .descriptor = -1};
        if (segment->is_executable && segment->start <= address && address < segment->end)
            return true;
    }
    return false;
}

static void unwind(const pyu_core_info *info) {
    pyu_error error;
    pyu_unwinder *unwinder = NULL;
    pyu_module_source source = {.context = (void *)info, .find = find_module};
    bool ok = check_outcome(pyu_unwinder_create(info->machine, &source, &unwinder, &error), &error);
    for (size_t i = 0; ok && i < pyu_min(info->thread_count, MOST_THREADS); i++) {
        pyu_unwound unwound;
        CHECK(pyu_unwinder_unwind(unwinder, &info->threads[i].registers, &info->memory, MOST_FRAMES,
                                  true, &unwound, &error));
        CHECK(unwound.count == MOST_FRAMES || (unwound.count < MOST_FRAMES && unwound.problem));
    }
    pyu_unwinder_destroy(unwinder);
}

static void check_core(const pyu_core_info *info, size_t size) {
    char buffer[64];
    for (size_t i = 0; i < info->segment_count; i++) {
        const pyu_core_segment *segment = &info->segments[i];
        CHECK(segment->start < segment->end && (!i || segment[-1].start <= segment->start));
        CHECK(!segment->kept ||
              (segment->offset < size && segment->kept <= size - segment->offset));
        const uint64_t edges[] = {segment->start, segment->start + segment->kept, segment->end};
        for (size_t k = 0; k < PYU_COUNT_OF(edges); k++)
            (void)info->memory.read(info->memory.context, edges[k] - 32, buffer, sizeof buffer);
    }
    for (size_t i = 0; i < info->mapping_count; i++)
        CHECK(strlen(info->mappings[i].path) < size);
    unwind(info);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    int descriptor = memfd_create("core", 0);
    CHECK(write(descriptor, input, size) == (ssize_t)size);
    pyu_error error;
    pyu_core *core = NULL;
    if (check_outcome(pyu_core_open(descriptor, &(pyu_memory){.read = read_zeros}, &core, &error),
                      &error))
        check_core(pyu_core_describe(core), size);
    pyu_core_destroy(core);
    (void)close(descriptor);
    return 0;
}
