/* An asyncio.Lock records no owner, so the tasks are asked: one inside `async with lock:` claims
 * it. A claim is firm only if nothing that the task has entered since may have released the lock.
 */
#include "analysis/context_managers.h"
#include "analysis/frame_code.h"
#include "analysis/object_names.h"
#include "analysis/task_waits.h"
#include "analysis/with_blocks.h"
#include "objects/dict.h"

enum { MAX_OPEN_CLAIMS = 256, MAX_MANAGER_DEPTH = 8, NAMING_FRAMES = 16 };
enum { FIRM, DOUBTFUL, RELEASED };

static const char LOCKS[] = "asyncio/locks.py";

typedef struct claim {
    uint64_t lock;
    uint32_t task, frame; /* the frame is counted from the task's outermost */
    int32_t line;
    uint8_t verdict;
} claim;

typedef struct lock_record {
    claim last[RELEASED];
    uint32_t counts[RELEASED]; /* of claims, by verdict */
    bool is_locked;
    /* Its name, as seen from the frame that asked last. */
    uint32_t named_from;
    pyu_object_name name;
} lock_record;

typedef struct search {
    pyu_task_graph *graph;
    pyu_object_reader *objects;
    const pyu_thread_list *list;
    size_t interpreter; /* whose classes these are */
    uint64_t lock_class, condition_class;
    PYU_ARRAY(lock_record) locks; /* those that some task waits for */
    pyu_map lock_index;
    PYU_ARRAY(claim) open; /* of the task that is being searched, outermost first */
    pyu_path_finder paths;
} search;

static const pyu_frame *frame_of(const pyu_task_graph *graph, uint32_t task, uint32_t index) {
    return &graph->frames.frames.items[graph->tasks.items[task].first_frame + index];
}

static bool find_classes(search *self, size_t interpreter, pyu_error *error) {
    uint64_t module = 0;
    if (self->interpreter == interpreter)
        return true;
    self->interpreter = interpreter;
    self->lock_class = self->condition_class = 0;
    return pyu_module_get(self->objects, self->list->interpreters.items[interpreter].address,
                          "asyncio.locks", &module, error) &&
           pyu_attribute_get(self->objects, module, "Lock", &self->lock_class, error) &&
           pyu_attribute_get(self->objects, module, "Condition", &self->condition_class, error);
}

/* ---- Waiters ---- */

static bool add_lock(search *self, uint64_t lock, pyu_error *error) {
    uint64_t flag = 0, is_locked = 0;
    if (pyu_map_get(&self->lock_index, lock, 0) != PYU_NONE)
        return true;
    return pyu_task_attribute(self->graph, lock, "_locked", &flag, error) &&
           (flag || pyu_task_fail_unknown(error, "asyncio", "_locked")) &&
           pyu_read_unsigned(self->objects, flag, &is_locked, error) &&
           ((PYU_PUSH(self->locks,
                      ((lock_record){.is_locked = is_locked != 0, .named_from = PYU_NONE})) &&
             pyu_map_put(&self->lock_index, lock, 0, self->locks.count - 1)) ||
            PYU_FAIL_MEMORY(error));
}

/* A task whose future is done has been given the lock or been cancelled, and waits no more. */
static bool read_wait(search *self, uint32_t index, pyu_task_wait *wait, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_task_node *task = &graph->tasks.items[index];
    uint64_t lock = 0, future = 0, state = 0;
    bool is_lock = false;
    if (task->kind != PYU_TASK_ASYNCIO || task->running_frame || !task->frame_count)
        return true;
    const pyu_frame *frame = frame_of(graph, index, task->frame_count - 1);
    if (!pyu_task_frame_runs(graph, frame, LOCKS, "acquire"))
        return true;
    if (!find_classes(self, task->interpreter, error) ||
        !(self->lock_class || pyu_task_fail_unknown(error, "asyncio", "Lock")) ||
        !pyu_task_variable(graph, frame->address, "self", &lock, error) ||
        !pyu_task_is_a(graph, lock, self->lock_class, &is_lock, error) ||
        !pyu_task_field(graph, task->address, graph->layout->aio_task_waiter, &future, error) ||
        (future && !pyu_task_field(graph, future, graph->layout->aio_state, &state, error)))
        return false;
    if (!is_lock || !future || (uint32_t)state != PYU_FUTURE_PENDING)
        return true;
    if (!add_lock(self, lock, error))
        return false;
    wait->lock = lock;
    return true;
}

/* ---- Claims ---- */

/* A Condition stands for its lock. */
static bool lock_of(search *self, uint64_t *object, pyu_error *error) {
    bool is_condition = false;
    return pyu_task_is_a(self->graph, *object, self->condition_class, &is_condition, error) &&
           (!is_condition || pyu_task_attribute(self->graph, *object, "_lock", object, error));
}

static void demote(claim *each, uint8_t verdict) {
    each->verdict = each->verdict > verdict ? each->verdict : verdict;
}

/* For the open claims from `first` on, which were made before this line of the frame. */
static bool doubt_if_released(search *self, uint64_t frame, int32_t line, size_t first,
                              pyu_error *error) {
    bool may_release = false;
    if (first < self->open.count &&
        !pyu_has_passed_call(self->graph->codes, frame, "release", line, &may_release, error))
        return false;
    for (size_t i = first; may_release && i < self->open.count; i++)
        demote(&self->open.items[i], DOUBTFUL);
    return true;
}

/* The suspended frame of a function under @asynccontextmanager or @contextmanager, or 0. */
static bool read_manager_frame(search *self, uint64_t manager, uint64_t *frame, pyu_error *error) {
    uint64_t generator = 0;
    pyu_generator_frame found = {0};
    bool is_generator = false;
    pyu_type type;
    bool ok = pyu_task_attribute(self->graph, manager, "gen", &generator, error) &&
              (!generator ||
               (pyu_read_type_of(self->objects, generator, &type, error) &&
                pyu_task_is_generator(self->graph, generator, &type, &is_generator, error))) &&
              (!is_generator || pyu_locate_generator_frame(self->graph, generator, &found, error));
    *frame = found.is_running ? 0 : found.frame.address;
    return ok;
}

static bool doubt_if_kept(search *self, uint64_t manager, pyu_error *error) {
    for (size_t i = 0; i < self->open.count; i++) {
        bool keeps = false;
        if (!pyu_task_check_work(self->graph, manager, error) ||
            !pyu_manager_keeps(self->objects, manager, self->open.items[i].lock, &keeps, error))
            return false;
        demote(&self->open.items[i], keeps ? DOUBTFUL : FIRM);
    }
    return true;
}

/* A context manager may release a lock for the length of its own block. */
static bool doubt_if_managed(search *self, uint64_t manager, pyu_error *error) {
    pyu_managers managers;
    if (!self->open.count)
        return true;
    if (!pyu_list_managers(self->objects, manager, &managers, error))
        return false;
    for (size_t i = 0; managers.is_cut && i < self->open.count; i++)
        demote(&self->open.items[i], DOUBTFUL);
    for (size_t i = 0; i < managers.count; i++) {
        uint64_t frame = 0;
        if (!doubt_if_kept(self, managers.items[i], error) ||
            !read_manager_frame(self, managers.items[i], &frame, error) ||
            (frame && !doubt_if_released(self, frame, 0, 0, error)))
            return false;
    }
    return true;
}

/* Opens the claims of a frame's blocks. One in a manager's frame has the place of the outer `with`.
 */
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static bool search_frame(search *self, uint64_t frame, claim place, int depth, pyu_error *error) {
    pyu_with_blocks blocks;
    if (!pyu_task_check_work(self->graph, frame, error) ||
        !doubt_if_released(self, frame, 0, 0, error) ||
        !pyu_find_with_blocks(self->graph->codes, frame, &blocks, error))
        return false;
    for (size_t i = blocks.count; i-- > 0;) {
        pyu_with_block block = blocks.items[i];
        size_t first = self->open.count;
        uint64_t inner = 0;
        place.lock = block.object;
        place.line = depth ? place.line : block.line;
        if (first >= MAX_OPEN_CLAIMS)
            return PYU_FAIL(error, PYU_LIMIT, frame, "a task holds more than %d locks",
                            MAX_OPEN_CLAIMS);
        if (!lock_of(self, &place.lock, error))
            return false;
        if (pyu_map_get(&self->lock_index, place.lock, 0) != PYU_NONE) {
            if (!PYU_PUSH(self->open, place))
                return PYU_FAIL_MEMORY(error);
        } else if (!doubt_if_managed(self, block.object, error) ||
                   !read_manager_frame(self, block.object, &inner, error) ||
                   (inner && depth < MAX_MANAGER_DEPTH &&
                    !search_frame(self, inner, place, depth + 1, error))) {
            return false;
        }
        if (!doubt_if_released(self, frame, block.line, first, error))
            return false;
    }
    return true;
}

/* Condition.wait has released its own lock, and no other. */
static bool note_condition_wait(search *self, uint64_t frame, pyu_error *error) {
    uint64_t lock = 0;
    if (!self->open.count)
        return true;
    if (!pyu_task_variable(self->graph, frame, "self", &lock, error) ||
        !lock_of(self, &lock, error))
        return false;
    for (size_t i = 0; i < self->open.count; i++) {
        if (self->open.items[i].lock == lock)
            demote(&self->open.items[i], RELEASED);
    }
    return true;
}

/* A call of acquire() on one's own lock takes back what was given up, or awaits a signal. */
static void doubt_if_taken_back(search *self, uint32_t task, uint64_t lock) {
    uint32_t count = self->graph->tasks.items[task].frame_count;
    if (count < 2 || pyu_task_frame_runs(self->graph, frame_of(self->graph, task, count - 2), LOCKS,
                                         "__aenter__"))
        return;
    for (size_t i = 0; i < self->open.count; i++) {
        claim *each = &self->open.items[i];
        if (each->lock == lock)
            demote(each, DOUBTFUL);
    }
}

static bool search_task(search *self, uint32_t index, const pyu_task_wait *wait, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_task_node *task = &graph->tasks.items[index];
    self->open.count = 0;
    bool ok = find_classes(self, task->interpreter, error);
    for (uint32_t at = 0; ok && at < task->frame_count; at++) {
        const pyu_frame *frame = frame_of(graph, index, at);
        ok =
            pyu_task_frame_runs(graph, frame, LOCKS, "wait")
                ? note_condition_wait(self, frame->address, error)
                : search_frame(self, frame->address, (claim){.task = index, .frame = at}, 0, error);
    }
    if (wait->lock)
        doubt_if_taken_back(self, index, wait->lock);
    for (size_t i = 0; i < self->open.count; i++) {
        claim *each = &self->open.items[i];
        lock_record *lock = &self->locks.items[pyu_map_get(&self->lock_index, each->lock, 0)];
        if (!ok || task->is_damaged)
            demote(each, DOUBTFUL);
        if (each->verdict != RELEASED) {
            lock->last[each->verdict] = *each;
            lock->counts[each->verdict]++;
        }
    }
    return ok;
}

/* ---- The answer ---- */

static bool set_holder(search *self, const lock_record *lock, pyu_task_wait *wait,
                       pyu_error *error) {
    pyu_interner *interner = self->graph->codes->interner;
    int verdict = lock->counts[FIRM] ? FIRM : DOUBTFUL;
    const claim *found = &lock->last[verdict];
    wait->ownership = lock->is_locked ? PYU_OWNERSHIP_UNKNOWN : PYU_OWNERSHIP_NONE;
    if (!lock->is_locked || lock->counts[verdict] != 1)
        return true;
    wait->ownership = verdict == FIRM ? PYU_OWNERSHIP_INFERRED : PYU_OWNERSHIP_DOUBTFUL;
    wait->holder = found->task;
    pyu_location place =
        interner->locations.items[frame_of(self->graph, found->task, found->frame)->location];
    place.line = found->line;
    return pyu_intern_location(interner, place, &wait->taken_at, error);
}

static bool set_name(search *self, uint32_t task, lock_record *lock, pyu_task_wait *wait,
                     pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint64_t frames[NAMING_FRAMES];
    uint32_t end = graph->tasks.items[task].frame_count - 1; /* without acquire */
    if (end && pyu_task_frame_runs(graph, frame_of(graph, task, end - 1), LOCKS, "__aenter__"))
        end--;
    size_t count = pyu_min(end, NAMING_FRAMES);
    for (uint32_t i = 0; i < count; i++)
        frames[i] = frame_of(graph, task, end - 1 - i)->address;
    if (count && !lock->name.is_global &&
        lock->named_from != frame_of(graph, task, end - 1)->location) {
        lock->named_from = frame_of(graph, task, end - 1)->location;
        if (!pyu_name_object(&self->paths, frames, count, wait->lock, graph->codes->interner,
                             &lock->name, error))
            return false;
    }
    wait->name = count || lock->name.is_global ? lock->name.text : PYU_NONE;
    wait->has_global_name = lock->name.is_global;
    return true;
}

bool pyu_read_lock_waits(pyu_task_graph *graph, const pyu_thread_list *list, pyu_task_wait *waits,
                         pyu_error *error) {
    search self = {graph, graph->objects, list, SIZE_MAX, .paths.classifier = &graph->classifier};
    uint32_t count = (uint32_t)graph->tasks.count;
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        waits[i] = (pyu_task_wait){
            .name = PYU_NONE, .holder = PYU_NONE, .taken_at = PYU_NONE, .next_in_cycle = PYU_NONE};
        ok = pyu_task_continue_without_waits(graph, read_wait(&self, i, &waits[i], error), error);
    }
    for (uint32_t i = 0; ok && self.locks.count && i < count; i++) {
        if (graph->tasks.items[i].kind == PYU_TASK_ASYNCIO)
            ok = pyu_task_continue_without_waits(graph, search_task(&self, i, &waits[i], error),
                                                 error);
    }
    for (uint32_t i = 0; ok && self.locks.count && i < count; i++) {
        if (!waits[i].lock)
            continue;
        lock_record *lock = &self.locks.items[pyu_map_get(&self.lock_index, waits[i].lock, 0)];
        ok =
            set_holder(&self, lock, &waits[i], error) && set_name(&self, i, lock, &waits[i], error);
    }
    free(self.locks.items);
    free(self.open.items);
    pyu_map_clear(&self.lock_index);
    pyu_path_finder_free(&self.paths);
    return ok;
}
