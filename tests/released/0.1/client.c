/* A program of release 0.1's time. It calls every function of that header on a Python process that
 * stands still with three threads, and prints what it learns, a fact to a line. Do not bring it up
 * to date.
 *
 * Each struct that it owns ends at a page that cannot be touched, and has garbage in its padding.
 * So a library that takes one for longer than it was fails here. */
#define _DEFAULT_SOURCE

#include "pyunwind.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FENCED(type) ((type *)fenced(sizeof(type)))
#define REQUIRE(condition) require(condition, #condition)

enum { TICKS = 3, THREADS = 3, MAX_FILE = 1 << 20 };

static pyu_error *error;
static sem_t stop_requests;
static char file[MAX_FILE];

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s: %.256s\n", what, error ? error->message : "");
        exit(EXIT_FAILURE);
    }
}

static void *fenced(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *start = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED && mprotect(start + page, page, PROT_NONE) == 0);
    return memset(start + page - size, 0xa5, size);
}

static void print_string(const pyu_catalog *catalog, uint32_t index) {
    if (index == PYU_NONE)
        return;
    uint64_t start = catalog->string_starts[index];
    printf("\t%.*s", (int)(catalog->string_starts[index + 1] - start), catalog->text + start);
}

static void print_frames(const pyu_catalog *catalog, const uint32_t *frames, size_t count) {
    for (size_t i = 0; i < count; i++) {
        print_string(catalog, catalog->locations[frames[i]].function);
        printf(":%" PRId32, catalog->locations[frames[i]].line);
    }
    printf("\n");
}

static void print_variables(const pyu_catalog *catalog, const pyu_variable *variables,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("variable");
        print_string(catalog, variables[i].name);
        print_string(catalog, variables[i].value);
        printf("\n");
    }
}

static size_t list_regions(void *pid, pyu_region *regions, size_t capacity) {
    char line[8192];
    size_t count = 0;
    snprintf(line, sizeof line, "/proc/%s/maps", (const char *)pid);
    FILE *maps = fopen(line, "r");
    REQUIRE(maps != NULL);
    while (fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        pyu_region region = {.start = strtoull(line, &rest, 16), .flags = PYU_REGION_WRITABLE};
        region.end = strtoull(rest + 1, &rest, 16);
        region.flags |= strchr(rest, '/') ? PYU_REGION_FILE : 0;
        if (rest[2] == 'w' && count++ < capacity)
            regions[count - 1] = region;
    }
    fclose(maps);
    return count;
}

static pyu_runtime *open_runtime(const pyu_process *process, char *pid) {
    pyu_target *target = FENCED(pyu_target);
    target->struct_size = sizeof *target;
    target->memory = *pyu_process_memory(process);
    target->pointer_size = sizeof(void *);
    target->big_endian = false;
    target->context = pid;
    target->lookup = NULL;
    target->regions = list_regions;
    target->cancelled = NULL;
    pyu_runtime *runtime = NULL;
    REQUIRE(pyu_runtime_open(target, &runtime, error));
    const pyu_runtime_info *info = pyu_runtime_describe(runtime);
    REQUIRE(info->phase == PYU_PHASE_RUNNING && *info->found_by && !info->warning);
    printf("version\t%" PRIu32 "\n", info->version);
    return runtime;
}

/* Two frames of a library, newer than every Python frame. */
static bool unwind(void *context, uint64_t tid, uint64_t pthread, pyu_native_stack *stack) {
    static const pyu_native_frame frames[] = {{16, 32, "inner", "libx.so", false},
                                              {32, 48, "outer", "libx.so", false}};
    (void)context, (void)tid, (void)pthread;
    memset(stack, 0xa5, sizeof *stack);
    stack->struct_size = sizeof *stack;
    stack->frames = frames;
    stack->count = 2;
    stack->is_whole = stack->shows_plumbing = false;
    return true;
}

static void merge(const pyu_thread *thread) {
    pyu_native_stack *native = FENCED(pyu_native_stack);
    unwind(NULL, 0, 0, native);
    size_t count = thread->frame_count + native->count;
    pyu_merged_frame *merged = fenced(count * sizeof *merged);
    REQUIRE(pyu_merge_frames(thread->anchors, thread->frame_count, native, merged) == count);
    REQUIRE(merged[1].python == PYU_NONE && merged[1].native == 1);
    REQUIRE(merged[count - 1].python == thread->frame_count - 1);
}

static const pyu_snapshot_options *with_variables(void) {
    pyu_snapshot_options *options = FENCED(pyu_snapshot_options);
    *options = (pyu_snapshot_options){.struct_size = sizeof *options, .variable_frames = 100};
    return options;
}

static void show_threads(const pyu_runtime *runtime, pyu_thread_id ids[THREADS]) {
    pyu_snapshot *snapshot = NULL;
    REQUIRE(pyu_snapshot_take(runtime, with_variables(), &snapshot, error));
    REQUIRE(!pyu_snapshot_problem(snapshot) && pyu_snapshot_thread_count(snapshot) == THREADS);
    const pyu_catalog *catalog = pyu_snapshot_catalog(snapshot);
    for (size_t i = 0; i < THREADS; i++) {
        const pyu_thread *thread = pyu_snapshot_thread(snapshot, i);
        REQUIRE(thread->fault == PYU_FAULT_NONE && !thread->problem && thread->is_main == !i);
        ids[i] = (pyu_thread_id){thread->tid, thread->pthread};
        printf("thread\t%" PRIu64, thread->tid);
        print_string(catalog, thread->name);
        print_frames(catalog, thread->frames, thread->frame_count);
        print_variables(catalog, thread->variables, thread->variable_count);
        merge(thread);
    }
    pyu_snapshot_destroy(snapshot);
}

static void show_tasks(const pyu_runtime *runtime) {
    pyu_tasks *tasks = NULL;
    REQUIRE(pyu_tasks_take(runtime, with_variables(), &tasks, error));
    const pyu_tasks_view *view = pyu_tasks_describe(tasks);
    REQUIRE(!view->problem);
    for (const pyu_asyncio_task *task = view->tasks; task < view->tasks + view->task_count;
         task++) {
        printf("task\t%#" PRIx64 "\t%" PRIu32, task->address, task->awaiter_count);
        print_string(view->catalog, task->name);
        print_frames(view->catalog, view->frames + task->first_frame,
                     task->is_running ? 0 : task->frame_count);
    }
    print_variables(view->catalog, view->variables, view->variable_count);
    pyu_tasks_destroy(tasks);
}

static void show_profile(const char *label, const pyu_profile *profile) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    REQUIRE(!view->order_problem);
    for (const pyu_count *count = view->counts; count < view->counts + view->count_count; count++) {
        printf("%s\t%" PRIu64 "\t%" PRIu64, label, view->threads[count->thread].tid,
               count->samples);
        for (uint32_t node = count->node; node != PYU_NONE; node = view->nodes[node].parent) {
            const pyu_location *place = &view->catalog->locations[view->nodes[node].location];
            print_string(view->catalog, place->function);
            printf(":%" PRId32, place->line);
        }
        printf("\n");
    }
}

static void request_stop(void *context) {
    sem_post(context);
}

/* The target stands still anyway, so each stop is granted as soon as it is asked for. */
static pyu_profile *sample(const pyu_runtime *runtime, const pyu_thread_id *ids,
                           pyu_unwind unwinder) {
    pyu_sampler_options *options = FENCED(pyu_sampler_options);
    options->struct_size = sizeof *options;
    options->ticks = TICKS;
    options->seconds = 0;
    options->rate = 1000;
    options->stopping = PYU_STOPPING_ALWAYS;
    options->process = NULL;
    options->request_stop = request_stop;
    options->context = &stop_requests;
    options->mode = PYU_MODE_WALL;
    options->threads = ids;
    options->thread_count = THREADS;
    options->unwind = unwinder;
    options->tasks = PYU_TASKS_NONE;
    pyu_sampler *sampler = NULL;
    REQUIRE(sem_init(&stop_requests, 0, 0) == 0);
    REQUIRE(pyu_sampler_create(runtime, options, &sampler, error));
    do {
        while (sem_trywait(&stop_requests) == 0) /* a slow answer brings a second request */
            continue;
        pyu_sampler_resuming(sampler);
        REQUIRE(sem_wait(&stop_requests) == 0);
    } while (pyu_sampler_stopped(sampler, PYU_STOP_REQUESTED) == PYU_ENDING_NONE);
    uint64_t tid = 0;
    uint64_t ticks = 0;
    uint64_t samples = 0;
    pyu_sampler_interrupt(sampler);
    pyu_sampler_progress(sampler, &ticks, &samples);
    const pyu_sampler_summary *summary = pyu_sampler_describe(sampler);
    REQUIRE(!pyu_sampler_unanswered(sampler, &tid) && !pyu_sampler_failure(sampler));
    REQUIRE(summary->ending == PYU_ENDING_COUNT && summary->stops == TICKS);
    REQUIRE(summary->ticks == ticks && summary->samples == samples && !summary->marred_ticks);
    pyu_profile *profile = NULL;
    REQUIRE(pyu_sampler_take_profile(sampler, true, &profile, error));
    pyu_sampler_destroy(sampler);
    return profile;
}

static size_t append(size_t size, const pyu_span *span) {
    REQUIRE(span->size <= MAX_FILE - size);
    if (span->size)
        memcpy(file + size, span->data, span->size);
    return size + span->size;
}

static size_t write_tachyon(const pyu_profile *profile) {
    pyu_tachyon_info *info = FENCED(pyu_tachyon_info);
    info->struct_size = sizeof *info;
    info->interval = 0.001;
    info->python_version = 0x030b0200;
    info->mode = PYU_MODE_GIL;
    info->has_mode = info->has_order = true;
    /* A caller may fill a view of its own, which has no size. */
    pyu_profile_view *view = FENCED(pyu_profile_view);
    pyu_catalog *catalog = FENCED(pyu_catalog);
    *view = *pyu_profile_describe(profile);
    *catalog = *view->catalog;
    view->catalog = catalog;
    pyu_tachyon_writer *writer = NULL;
    pyu_span *span = FENCED(pyu_span);
    pyu_span *header = FENCED(pyu_span);
    size_t size = 0;
    REQUIRE(pyu_tachyon_writer_create(view, info, &writer, error));
    for (uint32_t thread = 0; thread < view->thread_count; thread++) {
        pyu_runs *runs = NULL;
        const pyu_run *batch = NULL;
        REQUIRE(pyu_runs_open(profile, thread, &runs, error));
        for (size_t count = 1; count;) {
            REQUIRE(pyu_runs_next(runs, &batch, &count, error));
            for (size_t at = 0, used = 0; at < count; at += used) {
                REQUIRE(pyu_tachyon_encode(writer, batch + at, count - at, &used, span, error));
                size = append(size, span);
            }
        }
        pyu_runs_destroy(runs);
    }
    REQUIRE(pyu_tachyon_finish(writer, header, span, error));
    size = append(size, span);
    REQUIRE(header->size <= MAX_FILE - size);
    memmove(file + header->size, file, size);
    size += append(0, header);
    pyu_tachyon_writer_destroy(writer);
    return size;
}

static bool read_file(void *context, uint64_t offset, void *buffer, size_t size) {
    memcpy(buffer, (const char *)context + offset, size);
    return true;
}

static pyu_profile *read_tachyon(size_t size) {
    pyu_tachyon_source *source = FENCED(pyu_tachyon_source);
    pyu_tachyon_info *info = FENCED(pyu_tachyon_info);
    pyu_profile *profile = NULL;
    *source = (pyu_tachyon_source){sizeof *source, size / 2, file, read_file, NULL};
    REQUIRE(!pyu_tachyon_read(source, &profile, NULL, error) && error->status == PYU_CORRUPT);
    source->size = size;
    info->struct_size = sizeof *info;
    REQUIRE(pyu_tachyon_read(source, &profile, info, error));
    REQUIRE(info->python_version == 0x030b0200 && info->has_mode && info->mode == PYU_MODE_GIL);
    return profile;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    error = FENCED(pyu_error);
    pyu_process *process = NULL;
    pyu_thread_id *ids = fenced(THREADS * sizeof *ids);
    REQUIRE(pyu_process_open(strtoull(argv[1], NULL, 10), &process, error));
    REQUIRE(!pyu_process_is_our_tracee(process) && *pyu_process_read_path(process));
    REQUIRE(strcmp(pyu_fault_name(PYU_FAULT_NO_BASE_FRAME), "no-base-frame") == 0);
    pyu_runtime *runtime = open_runtime(process, argv[1]);
    show_threads(runtime, ids);
    show_tasks(runtime);
    pyu_profile *profiles[] = {sample(runtime, ids, NULL), sample(runtime, ids, unwind), NULL};
    profiles[2] = read_tachyon(write_tachyon(profiles[0]));
    const char *labels[] = {"sampled", "native", "reread"};
    for (size_t i = 0; i < 3; i++) {
        show_profile(labels[i], profiles[i]);
        pyu_profile_destroy(profiles[i]);
    }
    pyu_runtime_destroy(runtime);
    pyu_process_destroy(process);
    return EXIT_SUCCESS;
}
