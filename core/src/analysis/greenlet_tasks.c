/* The finder of parked greenlets: their threads, names and frames. */
#include "analysis/greenlet_search.h"
#include "base/cycle.h"
#include "objects/dict.h"
#include "objects/str.h"
#include "target/heap_scan.h"
#include "unwind/heap_frames.h"
#include "unwind/thread_names.h"

enum { FRAME_OF_OBJECT = 8 }; /* from 3.11, it follows the object's header and f_back */
enum { ROOT_CHUNK_HEADER = 32, MIN_CHUNK_SIZE = 1 << 14 };

static const char FRAME[] = "the frame";

typedef struct finder {
    pyu_task_graph *graph;
    pyu_greenlet_library library;
    size_t interpreter;
    pyu_walker walker;
    pyu_thread_objects thread_objects;
    pyu_regions regions;
    pyu_map families; /* to the first task of each */
} finder;

static bool share_region(const pyu_regions *regions, uint64_t low, uint64_t high) {
    for (size_t i = 0; i < regions->count; i++) {
        if (regions->items[i].start <= low && high < regions->items[i].end)
            return true;
    }
    return false;
}

/* A thread's pthread_t lies at the top of its stack, and the first thread's stack lies above them
 * all. After a fork, a stack may have no thread. */
static bool find_thread(finder *self, uint64_t stack, uint64_t *pthread, pyu_error *error) {
    const pyu_thread_list *list = self->library.list;
    uint64_t nearest = UINT64_MAX;
    for (size_t i = 0; i < list->threads.count; i++) {
        if (list->threads.items[i].state.pthread > stack)
            nearest = pyu_min(nearest, list->threads.items[i].state.pthread);
    }
    if (nearest == UINT64_MAX) {
        *pthread = list->main_pthread;
        return true;
    }
    if (!self->regions.count &&
        !pyu_list_regions(self->graph->objects->reader.target, &self->regions, error))
        return !pyu_error_is_fatal(error);
    *pthread = share_region(&self->regions, stack, nearest) ? nearest : 0;
    return true;
}

static bool read_thread(finder *self, const pyu_greenlet *greenlet, size_t index,
                        pyu_error *error) {
    pyu_task_node *tasks = self->graph->tasks.items;
    uint32_t first = pyu_map_get(&self->families, greenlet->family, 0);
    if (first != PYU_NONE) {
        tasks[index].pthread = tasks[first].pthread;
        return true;
    }
    return (pyu_map_put(&self->families, greenlet->family, 0, index) || PYU_FAIL_MEMORY(error)) &&
           find_thread(self, greenlet->stack_start, &tasks[index].pthread, error);
}

/* gevent keeps a name in `name`. Once it has patched `threading`, a Thread is a greenlet too. */
static bool read_name(finder *self, const pyu_greenlet *greenlet, pyu_task_node *task,
                      pyu_error *error) {
    pyu_object_reader *objects = self->graph->objects;
    pyu_interner *strings = self->graph->strings;
    const char *what = "the greenlet's name";
    uint64_t name = 0, known_tid = 1;
    pyu_str str;
    if (pyu_attribute_get(objects, task->address, "name", &name, error) &&
        (!name || (pyu_locate_str(objects, name, &str, what, error) &&
                   pyu_intern_str(objects, &str, strings, &task->name, what, error))))
        error->status = PYU_OK;
    if (pyu_error_is_fatal(error))
        return false;
    if (task->name != PYU_NONE)
        return true;
    if (greenlet->is_main)
        return pyu_intern_string(strings, "main", strlen("main"), &task->name, error);
    return pyu_thread_identify(objects, &self->thread_objects, task->address, strings, &task->name,
                               &known_tid, error);
}

/* Each greenlet has chunks of its own, and its outermost frame opens the first of them. */
static bool check_outermost(finder *self, uint64_t frame, pyu_error *error) {
    uint64_t header[2]; /* the previous chunk, and the size */
    if (!pyu_read(&self->graph->objects->reader, frame - ROOT_CHUNK_HEADER, header, sizeof header,
                  "the stack chunk", error))
        return false;
    return (!header[0] && header[1] >= MIN_CHUNK_SIZE && !(header[1] & (header[1] - 1))) ||
           pyu_fail_corrupt(error, FRAME, frame, "has no caller, and is not the greenlet's first");
}

static bool take_frame(finder *self, pyu_task_node *task, const pyu_raw_frame *frame,
                       pyu_error *error) {
    pyu_stack *frames = &self->graph->frames;
    const pyu_code_position *position = pyu_position_of(&self->walker, frame, error);
    if (!position)
        return false;
    if (!position->started && frame->owner != PYU_OWNER_GENERATOR)
        return true;
    if (!pyu_push_frame(frames, frame, position))
        return PYU_FAIL_MEMORY(error);
    task->frame_count++;
    return pyu_has(self->graph->layout->thread_chunk) ||
           pyu_check_heap_frame(&(pyu_thread_state){0}, frame, task->frame_count > 1, frames,
                                error);
}

/* Adds the frames from the innermost on. A chain has entry frames only in the midst of a switch,
 * and its C stack is then in place. */
static bool follow_chain(finder *self, pyu_task_node *task, uint64_t address, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    bool has_chunks = pyu_has(graph->layout->thread_chunk);
    uint64_t outermost = 0;
    if (address && has_chunks &&
        !pyu_task_word(graph, address, graph->layout->aio_header + FRAME_OF_OBJECT, &address, FRAME,
                       error))
        return false;
    for (pyu_cycle_finder cycle = {0}; address;) {
        pyu_raw_frame frame;
        if (pyu_closes_cycle(&cycle, address))
            return pyu_fail_corrupt(error, FRAME, address, "is part of a cycle");
        if (cycle.steps > PYU_MAX_FRAMES || graph->frames.frames.count >= PYU_MAX_TASK_FRAMES)
            return PYU_FAIL(error, PYU_LIMIT, address, "the greenlets have too many frames");
        if (!pyu_fetch_frame(&self->walker, address, &frame, error) ||
            (!pyu_is_entry_frame(graph->layout, &frame) && !take_frame(self, task, &frame, error)))
            return false;
        if (has_chunks && frame.owner == PYU_OWNER_THREAD)
            outermost = address;
        address = frame.previous;
    }
    return !outermost || check_outermost(self, outermost, error);
}

static bool add_greenlet(finder *self, uint64_t object, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    size_t index = graph->tasks.count;
    pyu_greenlet greenlet;
    if (!pyu_read_greenlet(&self->library, object, &greenlet, error))
        return false;
    pyu_task_node node = {.address = object,
                          .interpreter = self->interpreter,
                          .first_frame = (uint32_t)graph->frames.frames.count};
    if (greenlet.is_parked && !pyu_task_add(graph, node, error))
        return false;
    if (graph->tasks.count == index)
        return true;
    pyu_task_node *task = &graph->tasks.items[index];
    bool ok = follow_chain(self, task, greenlet.top_frame, error) ||
              pyu_task_record_problem(graph, task, "", error);
    pyu_reverse_frames(&graph->frames, task->first_frame);
    return ok && read_thread(self, &greenlet, index, error) &&
           read_name(self, &greenlet, task, error);
}

static bool add_greenlets(finder *self, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_greenlet_library *library = &self->library;
    pyu_addresses candidates = {0};
    bool ok = pyu_task_continue_after(graph, pyu_check_greenlet_release(library, error), error) &&
              pyu_thread_objects_read(graph->objects, library->list, &self->thread_objects, error);
    ok = ok && pyu_task_continue_after(graph,
                                       pyu_find_greenlet_candidates(library, graph->greenlet_search,
                                                                    &candidates, error),
                                       error);
    for (size_t i = 0; ok && i < candidates.count; i++)
        ok = pyu_task_continue_after(graph, add_greenlet(self, candidates.items[i], error), error);
    free(candidates.items);
    return ok;
}

/* All interpreters share the class, so one search serves them. */
bool pyu_read_greenlets(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                        pyu_error *error) {
    if (interpreter)
        return true;
    finder self = {.graph = graph,
                   .walker = pyu_walker_open(graph->objects, graph->strings, graph->codes, false)};
    bool ok = pyu_greenlet_library_open(graph->objects, list, &self.library, error);
    if (self.library.interpreter) {
        pyu_task_note_library(graph);
        while (list->interpreters.items[self.interpreter].address != self.library.interpreter)
            self.interpreter++;
        ok = ok && add_greenlets(&self, error);
    }
    pyu_greenlet_library_free(&self.library);
    pyu_walker_free(&self.walker);
    pyu_thread_objects_free(&self.thread_objects);
    pyu_map_clear(&self.families);
    free(self.regions.items);
    return ok;
}
