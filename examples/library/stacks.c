/* Prints the Python stacks of a stopped Linux process, with libpyunwind and no debugger:
 *
 *     kill -STOP PID; ./stacks PID; kill -CONT PID
 */
#define _POSIX_C_SOURCE 200809L

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pyunwind.h>

typedef struct process {
    int memory; /* /proc/PID/mem */
    FILE *maps;
} process;

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    const process *target = context;
    return pread(target->memory, buffer, size, (off_t)address) == (ssize_t)size;
}

/* With no `lookup` callback for symbols, the library searches these for the runtime. */
static size_t list_regions(void *context, pyu_region *regions, size_t capacity) {
    const process *target = context;
    char *line = NULL;
    size_t room = 0;
    size_t count = 0;
    if (fseek(target->maps, 0, SEEK_SET) != 0)
        return 0;
    while (getline(&line, &room, target->maps) > 0) {
        char *rest = NULL; /* of "START-END rw-p ... /PATH" */
        pyu_region region = {.start = strtoull(line, &rest, 16)};
        region.end = strtoull(rest + 1, &rest, 16);
        if (rest[1] != 'r')
            continue;
        region.flags |= rest[2] == 'w' ? PYU_REGION_WRITABLE : 0;
        region.flags |= strchr(rest, '/') ? PYU_REGION_FILE : 0;
        if (count < capacity)
            regions[count] = region;
        count++;
    }
    free(line);
    return count;
}

/* Strings have no terminator. They come from the target, so ASCII's controls are left out. */
static void print_string(const pyu_catalog *catalog, uint32_t index) {
    for (uint64_t at = catalog->string_starts[index]; at < catalog->string_starts[index + 1]; at++)
        putchar((unsigned char)catalog->text[at] < ' ' ? '?' : catalog->text[at]);
}

static void print_thread(const pyu_catalog *catalog, const pyu_thread *thread) {
    printf("Thread %" PRIu64 " ", thread->tid);
    if (thread->name != PYU_NONE)
        print_string(catalog, thread->name);
    for (size_t i = 0; i < thread->frame_count; i++) {
        const pyu_location *frame = &catalog->locations[thread->frames[i]];
        printf("\n    ");
        print_string(catalog, frame->function);
        printf(" at ");
        print_string(catalog, frame->file);
        if (frame->line != PYU_NO_LINE)
            printf(":%" PRId32, frame->line);
    }
    if (thread->problem)
        printf("\n    <incomplete: %s>", thread->problem);
    printf("\n");
}

static int print_stacks(process *source) {
    pyu_target target = {
        .struct_size = sizeof target,
        .memory = {.context = source, .read = read_memory},
        .pointer_size = sizeof(void *),
        .context = source,
        .regions = list_regions,
    };
    pyu_runtime *runtime = NULL;
    pyu_snapshot *snapshot = NULL;
    pyu_error error;
    bool is_read = pyu_runtime_open(&target, &runtime, &error) &&
                   pyu_snapshot_take(runtime, NULL, &snapshot, &error);
    if (is_read) {
        for (size_t i = 0; i < pyu_snapshot_thread_count(snapshot); i++)
            print_thread(pyu_snapshot_catalog(snapshot), pyu_snapshot_thread(snapshot, i));
        if (pyu_snapshot_problem(snapshot))
            printf("Threads may be missing: %s\n", pyu_snapshot_problem(snapshot));
    } else {
        fprintf(stderr, "stacks: %s\n", error.message);
    }
    pyu_snapshot_destroy(snapshot);
    pyu_runtime_destroy(runtime);
    return is_read ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: stacks PID\n", stderr);
        return EXIT_FAILURE;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/mem", argv[1]);
    process source = {.memory = open(path, O_RDONLY)};
    if (source.memory >= 0) {
        snprintf(path, sizeof path, "/proc/%s/maps", argv[1]);
        source.maps = fopen(path, "r");
    }
    if (!source.maps) {
        perror(path);
        return EXIT_FAILURE;
    }
    int status = print_stacks(&source);
    fclose(source.maps);
    close(source.memory);
    return status;
}
