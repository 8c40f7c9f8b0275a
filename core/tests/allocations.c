#include "allocations.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

/* The sampler's thread allocates too. */
static atomic_size_t allocations, first_failure = SIZE_MAX, last_failure = SIZE_MAX;
static atomic_long live_blocks;

static bool fails(void) {
    size_t number = allocations++;
    return first_failure <= number && number <= last_failure;
}

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters

WRAP(void *, malloc, (size_t size)) {
    return fails() ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return fails() ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *block, size_t size)) {
    return !block ? __wrap_malloc(size) : fails() ? NULL : __real_realloc(block, size);
}

WRAP(char *, strdup, (const char *text)) {
    return fails() ? NULL : counted(__real_strdup(text));
}

WRAP(void, free, (void *block)) {
    live_blocks -= block != NULL;
    __real_free(block);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)) {
    return fails() ? ENOMEM : __real_pthread_create(thread, attributes, run, argument);
}

WRAP(ZSTD_CCtx *, ZSTD_createCCtx, (void)) {
    return fails() ? NULL : __real_ZSTD_createCCtx();
}

WRAP(ZSTD_DCtx *, ZSTD_createDCtx, (void)) {
    return fails() ? NULL : __real_ZSTD_createDCtx();
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

long live_allocations(void) {
    return live_blocks;
}

void digest_bytes(uint64_t *digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3U + 1;
}

static int lowest_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor;
}

static bool blames_memory(const pyu_error *error) {
    return error->status == PYU_NO_MEMORY ||
           (error->status == PYU_SYSTEM && strstr(error->message, strerror(ENOMEM)));
}

/* Returns false, having said why, if the exercise mishandles these failures. */
static bool attempt(exercise run, void *context, size_t first, size_t last, uint64_t *digest) {
    long blocks = live_blocks;
    int descriptor = lowest_free_descriptor();
    pyu_error error = {0};
    allocations = 0;
    first_failure = first;
    last_failure = last;
    bool ok = run(context, digest, &error);
    first_failure = SIZE_MAX;
    bool has_failed = allocations > first;
    const char *fault = NULL;
    if (live_blocks != blocks || lowest_free_descriptor() != descriptor)
        fault = "a leak";
    else if (ok && has_failed)
        fault = "no error";
    else if (!ok && !(has_failed && blames_memory(&error)))
        fault = "the wrong error";
    if (fault)
        (void)fprintf(stderr, "Failing allocations %zu to %zu gave %s (%s).\n", first, last, fault,
                      error.message);
    return !fault;
}

size_t fail_each_allocation(exercise run, void *context) {
    uint64_t before = 0;
    if (!attempt(run, context, SIZE_MAX, SIZE_MAX, &before))
        return 0;
    for (size_t number = 0;; number++) {
        uint64_t digest = 0;
        if (!attempt(run, context, number, number, &digest))
            return 0;
        if (allocations <= number) {
            if (digest != before)
                (void)fputs("The failures changed a later result.\n", stderr);
            return digest == before ? number : 0;
        }
        /* Only where it went on allocating can more failures make a difference. */
        if (allocations > number + 1 && !attempt(run, context, number, SIZE_MAX, &digest))
            return 0;
    }
}
