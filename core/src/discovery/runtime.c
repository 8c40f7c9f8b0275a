#include "discovery/runtime.h"

#include "base/sized.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_PTHREAD_SIZE = 4096 };

static const struct {
    const char *name, *phrase;
} names[] = {
    {"_PyRuntime", "the symbol _PyRuntime"},
    {".PyRuntime", "the section .PyRuntime"},
};

static bool find_by_name(pyu_runtime *runtime, pyu_candidate *best, pyu_error *error) {
    const pyu_target *target = &runtime->target;
    for (size_t i = 0; target->lookup && i < PYU_COUNT_OF(names); i++) {
        uint64_t addresses[PYU_MAX_NAMED_CANDIDATES];
        size_t count =
            target->lookup(target->context, names[i].name, addresses, PYU_COUNT_OF(addresses));
        for (size_t k = 0; k < pyu_min(count, PYU_COUNT_OF(addresses)); k++) {
            pyu_candidate candidate;
            if (!pyu_examine_candidate(target, addresses[k], true, &candidate, error))
                return false;
            runtime->named[runtime->named_count].address = candidate.address;
            runtime->named[runtime->named_count++].status = candidate.status;
            if (candidate.status > best->status) {
                *best = candidate;
                runtime->info.found_by = names[i].phrase;
            } else if (candidate.status == PYU_CANDIDATE_LIVE &&
                       candidate.address != best->address) {
                (void)snprintf(runtime->warning, sizeof runtime->warning,
                               "a second CPython runtime is running at 0x%" PRIx64
                               ", and its threads are not shown",
                               candidate.address);
                runtime->info.warning = runtime->warning;
            }
        }
        if (best->status == PYU_CANDIDATE_LIVE)
            break;
    }
    return true;
}

static void warn_of_release_candidate(pyu_runtime *runtime) {
    if (!pyu_is_release_candidate(runtime->info.version))
        return;
    size_t used = strlen(runtime->warning);
    (void)snprintf(runtime->warning + used, sizeof runtime->warning - used,
                   "%sCPython %s is a release candidate, and is read as if it were the final "
                   "release",
                   used ? "; " : "", pyu_name_version(runtime->info.version).text);
    runtime->info.warning = runtime->warning;
}

static bool explain_absence(const pyu_target *target, pyu_error *error) {
    pyu_layout oldest = pyu_layout_table(0);
    if (pyu_find_symbol(target, "Py_Initialize") && !pyu_find_symbol(target, oldest.marker_symbol))
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "this CPython is older than 3.%u, the oldest version that is supported",
                        oldest.version >> 16 & 0xff);
    return PYU_FAIL(error, PYU_NOT_PYTHON, 0,
                    "no CPython runtime was found by the symbol _PyRuntime, the section .PyRuntime "
                    "or a search of writable memory");
}

static bool find(pyu_runtime *runtime, pyu_error *error) {
    pyu_candidate best = {0};
    if (!find_by_name(runtime, &best, error))
        return false;
    /* A dormant runtime may be a second copy of libpython beside the one in use. */
    pyu_candidate_status by_name = best.status;
    if (by_name != PYU_CANDIDATE_LIVE && !pyu_scan_for_runtime(&runtime->target, &best, error))
        return false;
    if (best.status > by_name)
        runtime->info.found_by = "a search of writable memory";
    if (best.status == PYU_CANDIDATE_FALSE)
        return explain_absence(&runtime->target, error);
    if (best.status == PYU_CANDIDATE_REFUSED) {
        *error = best.refusal;
        return false;
    }
    runtime->layout = best.layout;
    runtime->info.address = best.address;
    runtime->info.version = best.version_known ? best.layout.version : 0;
    runtime->info.free_threaded = best.layout.free_threaded;
    warn_of_release_candidate(runtime);
    return true;
}

bool pyu_find_pthread_tid(const pyu_target *target, uint32_t *offset, pyu_error *error) {
    pyu_memory_reader reader = pyu_memory_reader_open(target, false);
    struct {
        uint32_t bits, count, offset;
    } field;
    uint64_t address = pyu_find_symbol(target, "_thread_db_pthread_tid");
    if (!address)
        return true;
    if (!pyu_read(&reader, address, &field, sizeof field, "libc's thread layout", error))
        return !pyu_error_is_fatal(error);
    if (field.bits == 32 && field.count == 1 && field.offset < MAX_PTHREAD_SIZE)
        *offset = field.offset;
    return true;
}

/* Before 3.11 a thread state has no OS id. */
static bool find_thread_ids(pyu_runtime *runtime, pyu_error *error) {
    return pyu_has(runtime->layout.thread_tid) ||
           pyu_find_pthread_tid(&runtime->target, &runtime->layout.pthread_tid, error);
}

static bool read_phase(const pyu_runtime *runtime, pyu_phase *phase, pyu_error *error) {
    const pyu_layout *layout = &runtime->layout;
    uint64_t address = runtime->info.address;
    uint64_t interpreter = 0;
    uint64_t finalizing = 0;
    uint64_t initialized = 0;
    const char *what = "the runtime";
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, layout);
    bool ok =
        pyu_read_field(&objects, address, layout->runtime_main_interpreter, &interpreter, what,
                       error) &&
        pyu_read_field(&objects, address, layout->runtime_finalizing, &finalizing, what, error) &&
        pyu_read_field(&objects, address, layout->runtime_initialized, &initialized, what, error);
    pyu_object_reader_free(&objects);
    if (!interpreter)
        *phase = finalizing ? PYU_PHASE_FINALIZED : PYU_PHASE_NOT_STARTED;
    else if (finalizing)
        *phase = PYU_PHASE_FINALIZING;
    else
        *phase = (uint32_t)initialized ? PYU_PHASE_RUNNING : PYU_PHASE_STARTING;
    return ok;
}

static void list_if(bool condition, char list[256], const char *phrase) {
    size_t used = strlen(list);
    if (condition)
        (void)snprintf(list + used, 256 - used, "%s%s", used ? ", " : "", phrase);
}

static void describe_layout(pyu_runtime *runtime) {
    const pyu_layout *layout = &runtime->layout;
    bool has_base = pyu_has(layout->thread_base_frame);
    bool has_chunks = pyu_has(layout->thread_chunk);
    list_if(has_base, runtime->checks, "ends at the base frame");
    list_if(!has_base && has_chunks, runtime->checks, "ends at an entry from C");
    list_if(has_chunks, runtime->checks, "frames in order in their chunks");
    list_if(!has_base && has_chunks, runtime->checks, "reaches the start of the root chunk");
    list_if(!has_base && pyu_has(layout->thread_calls_left), runtime->checks,
            "depth equals the recursion counter");
    list_if(!has_chunks, runtime->checks, "callers are running, ends at no suspended generator");
    list_if(pyu_has(layout->thread_root_cframe), runtime->checks,
            "as deep as the C stack's evaluations");
    list_if(true, runtime->checks, "each instruction lies in its code");

    list_if(has_chunks, runtime->features, "qualified names");
    list_if(true, runtime->features, "thread names");
    list_if(true, runtime->features, layout->free_threaded ? "GIL on or off" : "GIL holder");
    list_if(pyu_has(layout->thread_wants_gil), runtime->features, "GIL waiters");
    list_if(true, runtime->features,
            pyu_has(layout->gc_frame) ? "the frame that began a collection" : "collections");
    list_if(pyu_has(layout->code_tlbc), runtime->features, "thread-local bytecode");

    runtime->info.checks = runtime->checks;
    runtime->info.features = runtime->features;
    runtime->info.layout_source =
        layout->published ? "the target's _Py_DebugOffsets, and a generated table for the rest"
                          : "a generated table";
}

static bool check_target(const pyu_target *target, pyu_error *error) {
    if (!target->memory.read)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the target has no read callback");
    if (target->big_endian)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "the target is big-endian, and only little-endian ones are supported");
    if (target->pointer_size != 8)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "the target is %u-bit, and only 64-bit ones are supported",
                        8 * target->pointer_size);
    return true;
}

bool pyu_runtime_open(const pyu_target *target, pyu_runtime **runtime, pyu_error *error) {
    *runtime = NULL;
    pyu_runtime *opened = calloc(1, sizeof *opened);
    if (!opened)
        return PYU_FAIL_MEMORY(error);
    if (!PYU_COPY_SIZED(pyu_target, cancelled, &opened->target, target, error) ||
        !check_target(&opened->target, error) || !find(opened, error) ||
        !find_thread_ids(opened, error) || !read_phase(opened, &opened->info.phase, error)) {
        free(opened);
        return false;
    }
    describe_layout(opened);
    *runtime = opened;
    return true;
}

bool pyu_runtime_is_current(const pyu_runtime *runtime) {
    const pyu_runtime_info *info = &runtime->info;
    pyu_error error;
    pyu_phase phase = PYU_PHASE_NOT_STARTED;
    pyu_candidate now;
    /* In any other phase, a new search may find more: the version, or another runtime. */
    if (info->phase != PYU_PHASE_RUNNING || !read_phase(runtime, &phase, &error) ||
        phase != PYU_PHASE_RUNNING ||
        !pyu_examine_candidate(&runtime->target, info->address, false, &now, &error) ||
        now.status != PYU_CANDIDATE_LIVE || now.layout.version != info->version ||
        now.layout.free_threaded != info->free_threaded)
        return false;
    for (size_t i = 0; i < runtime->named_count; i++) {
        uint64_t address = runtime->named[i].address;
        if (address != info->address &&
            (!pyu_examine_candidate(&runtime->target, address, true, &now, &error) ||
             now.status != runtime->named[i].status))
            return false;
    }
    return true;
}

void pyu_runtime_destroy(pyu_runtime *runtime) {
    free(runtime);
}

const pyu_runtime_info *pyu_runtime_describe(const pyu_runtime *runtime) {
    return &runtime->info;
}
