#include "tracee.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

void require(bool ok, const pyu_error *error) {
    if (!ok) {
        (void)fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static void command(unsigned request, pid_t pid, bool stops) {
    int status = 0;
    if (ptrace(request, pid, NULL, NULL) != 0 ||
        (stops && (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status)))) {
        perror("ptrace");
        exit(1);
    }
}

void tracee_seize(pid_t *pid) {
    command(PTRACE_SEIZE, *pid, false);
    command(PTRACE_INTERRUPT, *pid, true);
}

void tracee_step(pid_t pid) {
    command(PTRACE_SINGLESTEP, pid, true);
}

void tracee_release(pid_t pid) {
    command(PTRACE_DETACH, pid, false);
}

static size_t list_regions(void *context, pyu_region *regions, size_t capacity) {
    char line[4096];
    (void)snprintf(line, sizeof line, "/proc/%d/maps", *(pid_t *)context);
    FILE *maps = fopen(line, "r");
    if (!maps)
        return 0;
    size_t count = 0;
    while (fgets(line, sizeof line, maps)) {
        char *rest = line;
        pyu_region region = {.start = strtoull(rest, &rest, 16)};
        region.end = strtoull(rest + 1, &rest, 16);
        region.flags = (rest[2] == 'w' ? PYU_REGION_WRITABLE : 0U) |
                       (strchr(rest, '/') ? PYU_REGION_FILE : 0U);
        if (count < capacity)
            regions[count] = region;
        count++;
    }
    (void)fclose(maps);
    return count;
}

pyu_target tracee_target(pid_t *pid, pyu_memory memory) {
    return (pyu_target){.struct_size = sizeof(pyu_target),
                        .memory = memory,
                        .pointer_size = 8,
                        .context = pid,
                        .regions = list_regions};
}

void tracee_open(tracee *self, const char *pid) {
    pyu_error error;
    *self = (tracee){.pid = (pid_t)strtol(pid, NULL, 10)};
    tracee_seize(&self->pid);
    require(pyu_process_open((uint64_t)self->pid, &self->process, &error), &error);
    self->target = tracee_target(&self->pid, *pyu_process_memory(self->process));
    require(pyu_runtime_open(&self->target, &self->runtime, &error), &error);
}

void tracee_close(tracee *self) {
    pyu_runtime_destroy(self->runtime);
    pyu_process_destroy(self->process);
}

void tour_follow(tour_progress *progress, const pyu_snapshot *snapshot) {
    const pyu_thread *thread = pyu_snapshot_thread(snapshot, 0);
    const pyu_catalog *catalog = pyu_snapshot_catalog(snapshot);
    if (thread->problem || thread->frame_count < 4)
        return;
    int32_t line = catalog->locations[thread->frames[thread->frame_count - 3]].line;
    progress->first_line = progress->first_line ? progress->first_line : line;
    bool wraps = line < progress->line - 10; /* its own loops are shorter */
    progress->is_over = progress->has_wrapped && (wraps || line > progress->first_line + 1);
    progress->has_wrapped |= wraps;
    progress->line = line;
}

void print_location(const pyu_catalog *catalog, uint32_t location) {
    const pyu_location *place = &catalog->locations[location];
    const uint64_t *start = &catalog->string_starts[place->function];
    printf("\t%.*s:%d", (int)(start[1] - start[0]), catalog->text + *start, place->line);
}
