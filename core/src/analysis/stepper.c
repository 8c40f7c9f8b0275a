/* Follows a thread from line to line. docs/stepping.md explains what is watched, and why. */
#include "analysis/followed_frame.h"
#include "base/cycle.h"
#include "discovery/runtime.h"
#include "unwind/inspector.h"

/* A traceback reads the position with the exception put aside, and then restores that at once. */
enum { MAX_WATCHES = 3, MAX_SINGLE_STEPS = 400 };

typedef enum phase {
    FOLLOWING,
    DOUBTING,  /* the frame was read, as it would be on its way out */
    LEAVING,   /* it is at a return, or there is an exception */
    SUSPENDED, /* it is a generator's, whose state tells what becomes of it */
} phase;

struct pyu_stepper {
    pyu_step step;
    pyu_watch watches[MAX_WATCHES];
    pyu_step_kind kind;
    uint32_t registers;
    pyu_thread_state thread;
    pyu_followed_frame frame;
    phase phase;
    uint32_t single_steps; /* while DOUBTING */
    uint64_t cframe;       /* 3.11, 3.12: the one that runs the frame, once it may be leaving */
    bool has_begun;
};

/* What one call of pyu_stepper_advance has read. */
typedef struct view {
    const pyu_runtime *runtime;
    const pyu_layout *layout;
    pyu_walker walker;
    uint64_t top; /* the thread's innermost Python frame, or 0 */
    bool has_frames;
    bool is_entering; /* 3.11, 3.12: a new C frame is linked before it names its Python frame */
} view;

static bool read_top(view *now, const pyu_thread_state *thread, pyu_error *error) {
    uint64_t address = 0;
    now->top = 0;
    if (!pyu_fetch_current_frame(&now->walker, thread, &address, error))
        return false;
    for (pyu_cycle_finder finder = {0}; address && address != thread->base_frame;) {
        pyu_raw_frame frame;
        if (pyu_closes_cycle(&finder, address))
            return pyu_fail_corrupt(error, "the frame", address, "is part of a cycle");
        if (!pyu_fetch_frame(&now->walker, address, &frame, error))
            return false;
        if (!pyu_is_entry_frame(now->layout, &frame)) {
            now->top = address;
            break;
        }
        address = frame.previous;
    }
    return true;
}

static bool read_thread(pyu_stepper *self, view *now, pyu_error *error) {
    const pyu_layout *layout = now->layout;
    uint64_t address = self->thread.address;
    const uint8_t *copy =
        pyu_fetch(&now->walker, address, (size_t)layout->thread_extent, "the thread", error);
    if (!copy) /* a generator can outlive its thread */
        return self->frame.is_generator && !pyu_error_is_fatal(error);
    pyu_thread_state thread = pyu_parse_thread_state(layout, address, copy);
    if (thread.serial != self->thread.serial)
        return true;
    bool has_cframes = pyu_has(layout->cframe_frame);
    now->is_entering =
        has_cframes && (thread.cframe != self->thread.cframe || !self->frame.bytecode);
    self->thread = thread;
    bool ok = read_top(now, &thread, error) || (now->is_entering && !pyu_error_is_fatal(error));
    now->has_frames = has_cframes ? pyu_is_on_c_stack(&thread, thread.cframe) : now->top != 0;
    return ok;
}

static bool find_resumer(pyu_stepper *self, view *now, pyu_error *error) {
    pyu_thread_list list = {0};
    bool ok = pyu_thread_list_read(now->walker.objects, now->runtime->info.address, &list, error);
    uint64_t top = now->top;
    for (size_t i = 0; ok && i < list.threads.count && !self->step.has_moved; i++) {
        const pyu_thread_state *thread = &list.threads.items[i].state;
        ok = read_top(now, thread, error) || !pyu_error_is_fatal(error);
        if (now->top == self->frame.stored.frame) {
            self->thread = *thread;
            self->step.has_moved = now->has_frames = true;
            top = now->top;
        }
    }
    now->top = top;
    pyu_thread_list_free(&list);
    return ok;
}

/* Whether the frame is still in the chain, though it is not the innermost. */
static bool has_callee(const pyu_stepper *self, view *now, bool *found, pyu_error *error) {
    const pyu_thread_state *thread = &self->thread;
    *found = pyu_has(now->layout->cframe_frame) && now->has_frames && thread->cframe < self->cframe;
    uint64_t address = now->top;
    for (pyu_cycle_finder finder = {0}; !*found && address && address != thread->base_frame;) {
        pyu_raw_frame frame;
        if (pyu_closes_cycle(&finder, address) || finder.steps > 4 * (size_t)PYU_MAX_FRAMES)
            return pyu_fail_corrupt(error, "the frame", address, "is part of a cycle");
        if (!pyu_fetch_frame(&now->walker, address, &frame, error))
            return false;
        address = frame.previous;
        *found = address == self->frame.stored.frame;
    }
    return true;
}

static bool update(pyu_stepper *self, view *now, pyu_move *move, pyu_error *error) {
    if (!pyu_followed_frame_update(&self->frame, &now->walker, now->runtime, move, error))
        return false;
    self->step.instructions += *move != PYU_MOVE_NONE;
    if (*move == PYU_MOVE_TO_LINE && self->kind != PYU_STEP_OUT)
        self->step.state = PYU_STEP_AT_LINE;
    return true;
}

static bool follow_top(pyu_stepper *self, view *now, pyu_error *error) {
    if (!now->has_frames) {
        self->step.state = PYU_STEP_NO_FRAMES;
        return true;
    }
    return pyu_follow_frame(&self->frame, &now->walker, now->runtime, now->top, error) ||
           ((now->is_entering || !now->top) && !pyu_error_is_fatal(error) &&
            error->status != PYU_UNSUPPORTED);
}

static bool step_into(pyu_stepper *self, view *now, pyu_error *error) {
    pyu_move move;
    if (now->has_frames && self->frame.bytecode && now->top == self->frame.stored.frame)
        return update(self, now, &move, error);
    return follow_top(self, now, error);
}

static bool watches_link(const pyu_stepper *self) {
    return self->kind == PYU_STEP_OUT || self->registers > 1;
}

/* The frame is the innermost one. */
static bool judge(pyu_stepper *self, view *now, bool was_read, pyu_error *error) {
    self->cframe = self->thread.cframe;
    if (pyu_followed_frame_end(&self->frame) || self->thread.raised) {
        self->phase = LEAVING;
    } else if (was_read && self->phase == FOLLOWING) {
        self->phase = DOUBTING;
        self->single_steps = 0;
    } else if (self->phase == DOUBTING && ++self->single_steps > MAX_SINGLE_STEPS) {
        self->phase = FOLLOWING;
    }
    return self->kind != PYU_STEP_OUT || self->phase != LEAVING ||
           pyu_followed_frame_result(&self->frame, now->walker.objects, &self->step.value, error);
}

static bool leave(pyu_stepper *self, view *now, pyu_step_state how, pyu_error *error) {
    if (self->kind == PYU_STEP_OUT) {
        self->step.state = how;
        return true;
    }
    self->phase = FOLLOWING;
    now->is_entering = false;
    if (!follow_top(self, now, error))
        return false;
    if (!self->frame.bytecode)
        self->step.state = PYU_STEP_NO_FRAMES;
    return true;
}

static uint64_t state_address(const pyu_stepper *self, const pyu_layout *layout) {
    return self->frame.stored.frame - (uint64_t)layout->generator_frame +
           (uint64_t)layout->generator_state;
}

/* From 3.12, close() can end a generator without running it. */
static bool check_generator(pyu_stepper *self, view *now, pyu_error *error) {
    const pyu_layout *layout = now->layout;
    int8_t state = 0;
    self->phase = FOLLOWING;
    if (!self->frame.is_generator || !layout->has_entry_frames)
        return true;
    if (!pyu_read_part(now->walker.objects, state_address(self, layout), &state, 1, error))
        return false;
    if (state < layout->generator_running_state)
        self->phase = SUSPENDED;
    return state <= layout->generator_running_state || leave(self, now, PYU_STEP_CLOSED, error);
}

/* The frame is out of the chain. So is a generator's after a yield, or after throw() has passed
 * through it on the way to what it awaits. */
static bool has_ended(const pyu_stepper *self) {
    const pyu_followed_frame *frame = &self->frame;
    if (!frame->is_generator || frame->was_restored || pyu_followed_frame_end(frame))
        return true;
    return self->thread.raised &&
           (frame->unit < 0 || frame->bytecode->units[frame->unit].handler == PYU_NONE);
}

static bool step_in_frame(pyu_stepper *self, view *now, pyu_error *error) {
    uint64_t frame = self->frame.stored.frame;
    bool may_leave = self->phase == DOUBTING || self->phase == LEAVING;
    if (self->phase == SUSPENDED)
        return check_generator(self, now, error);
    if (now->top != frame && self->frame.is_generator && !may_leave &&
        !find_resumer(self, now, error))
        return false;
    if (now->top == frame) {
        pyu_move move;
        if (!update(self, now, &move, error))
            return false;
        /* RERAISE moves the position before it sets the exception. */
        if (move != PYU_MOVE_NONE && !self->frame.was_restored)
            self->phase = FOLLOWING;
        bool is_hit = self->has_begun && !may_leave;
        return judge(self, now, is_hit && (move == PYU_MOVE_NONE || self->kind == PYU_STEP_OUT),
                     error);
    }
    bool is_caller = false;
    if (may_leave && !has_callee(self, now, &is_caller, error))
        return false;
    if (is_caller && self->phase == LEAVING) /* a finalizer */
        return true;
    if (may_leave && !is_caller && has_ended(self))
        return leave(self, now, self->thread.raised ? PYU_STEP_RAISED : PYU_STEP_RETURNED, error);
    return check_generator(self, now, error);
}

/* The first ones matter most. Single steps make up for those that get no register. */
static void watch(pyu_stepper *self, uint64_t address, uint32_t size, bool with_reads) {
    if (self->step.watch_count < self->registers)
        self->watches[self->step.watch_count++] = (pyu_watch){address, size, with_reads};
    else
        self->step.single_steps = true;
}

static void watch_position(pyu_stepper *self, bool with_reads) {
    if (self->frame.bytecode)
        watch(self, self->frame.stored.field, self->frame.stored.field_size, with_reads);
}

static void choose_watches(pyu_stepper *self, const view *now) {
    const pyu_layout *layout = now->layout;
    const uint32_t word = sizeof(uint64_t);
    uint64_t frame = self->frame.stored.frame;
    bool has_cframes = pyu_has(layout->cframe_frame);
    uint64_t current = self->thread.address +
                       (uint64_t)(has_cframes ? layout->thread_cframe : layout->thread_frame);
    if (self->kind == PYU_STEP_INTO) {
        watch(self, current, word, false);
        watch_position(self, false);
        if (has_cframes)
            watch(self, self->thread.cframe + (uint64_t)layout->cframe_frame, word, false);
    } else if (self->phase == SUSPENDED) {
        watch(self, state_address(self, layout), 1, false);
    } else if (self->phase != FOLLOWING) {
        if (has_cframes && !self->frame.is_entry)
            current = self->cframe + (uint64_t)layout->cframe_frame;
        watch(self, current, word, false);
        const pyu_instruction *end = pyu_followed_frame_end(&self->frame);
        bool has_callee_watched = now->top != frame && (!has_cframes || self->frame.is_entry);
        if ((!end || end->handler != PYU_NONE) && !has_callee_watched)
            watch_position(self, false);
    } else {
        if (self->kind == PYU_STEP_OVER)
            watch_position(self, !watches_link(self));
        /* Every way out reads the link to the caller, or in 3.11 the flag that C is the caller. */
        if (watches_link(self) && pyu_has(layout->frame_is_entry))
            watch(self, frame + (uint64_t)layout->frame_is_entry, 1, true);
        else if (watches_link(self))
            watch(self, frame + (uint64_t)layout->frame_previous, word, true);
    }
    self->step.in_any_thread = self->kind != PYU_STEP_INTO && self->frame.is_generator &&
                               (self->phase == FOLLOWING || self->phase == SUSPENDED);
}

/* A position that was assumed lies ahead of the stored one, unless it was fused. */
static bool begin(pyu_stepper *self, const view *now, pyu_error *error) {
    pyu_followed_frame *frame = &self->frame;
    return self->has_begun ||
           pyu_position_read(now->runtime, frame->stored.frame, &frame->stored, error);
}

bool pyu_stepper_advance(pyu_stepper *stepper, const pyu_runtime *runtime, const pyu_step **step,
                         pyu_error *error) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_memory_reader_restart(&objects.reader, false);
    view now = {runtime, &runtime->layout, .walker = pyu_walker_open(&objects, NULL, NULL, false)};
    pyu_step *answer = &stepper->step;
    *answer = (pyu_step){
        .watches = stepper->watches, .value = answer->value, .instructions = answer->instructions};
    bool ok = begin(stepper, &now, error) && read_thread(stepper, &now, error) &&
              (stepper->kind == PYU_STEP_INTO ? step_into : step_in_frame)(stepper, &now, error);
    stepper->has_begun = true;
    if (ok && answer->state == PYU_STEP_RUNNING)
        choose_watches(stepper, &now);
    answer->frame = stepper->frame.stored.frame;
    answer->passed_unit = stepper->frame.is_behind ? stepper->frame.unit : -1;
    *step = answer;
    pyu_object_reader_free(&objects);
    return ok;
}

bool pyu_stepper_open(pyu_inspector *inspector, const pyu_runtime *runtime, size_t thread,
                      uint64_t frame, pyu_step_kind kind, uint32_t registers, bool is_behind,
                      pyu_stepper **stepper, pyu_error *error) {
    *stepper = NULL;
    if (thread >= inspector->list.threads.count || registers == 0 || kind > PYU_STEP_OUT)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "a step needs a thread, a kind and a register");
    pyu_stepper *self = calloc(1, sizeof *self);
    if (!self)
        return PYU_FAIL_MEMORY(error);
    self->kind = kind;
    self->registers = (uint32_t)pyu_min(registers, MAX_WATCHES);
    self->thread = inspector->list.threads.items[thread].state;
    if (!pyu_follow_frame(&self->frame, &inspector->walker, runtime, frame, error)) {
        pyu_stepper_destroy(self);
        return false;
    }
    self->frame.is_behind = is_behind;
    *stepper = self;
    return true;
}

void pyu_stepper_destroy(pyu_stepper *stepper) {
    if (stepper)
        pyu_bytecode_destroy(stepper->frame.bytecode);
    free(stepper);
}
