/* A collector that has seen a program's whole past agrees with snapshots, which remember nothing.
 */
#include "collecting.h"

#include <stdio.h>

enum { SEEDS = IS_SANITIZED ? 1 : 4 }; /* the sanitizers make each ten times as slow */
enum { STEPS = 250, THREADS = 5, DEPTH = 7, LARGE_FRAME_SLOTS = 900 };

/* Each place in a stack has a code address of its own, so that code can be freed on a return. */
typedef struct call {
    uint64_t code, frame, local_bytecode;
    uint32_t unit;
    bool is_generator;
    uint64_t current, chunk, top, limit; /* the thread's, before the call */
} call;

typedef struct actor {
    uint64_t state;
    bool is_alive;
    size_t depth;
    call calls[DEPTH];
} actor;

typedef struct sighting {
    uint64_t pthread, samples;
    int64_t interpreter;
    int first_step;
    char stack[256];
} sighting;

typedef struct program {
    scene *scene;
    fake_python *py;
    uint64_t random, second_interpreter;
    unsigned seed;
    int step;
    actor actors[THREADS];
    PYU_ARRAY(sighting) expected;
} program;

static uint32_t below(program *p, uint32_t bound) {
    p->random = p->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(p->random >> 33) % bound;
}

static uint64_t current_frame_slot(fake_python *py, uint64_t thread) {
    return pyu_has(py->layout.cframe_frame)
               ? FAKE_GET(py, thread, thread_cframe) + (uint64_t)py->layout.cframe_frame
               : thread + (uint64_t)py->layout.thread_frame;
}

static void move(program *p, call *moved, uint32_t unit) {
    moved->unit = unit;
    fake_move(p->py, moved->frame, unit);
    FAKE_SET_SIZED(p->py, moved->frame, frame_tlbc_index, 0, 4);
}

static void compile(program *p, const actor *a, call *next) {
    fake_python *py = p->py;
    char name[16];
    (void)snprintf(name, sizeof name, "f%u", below(p, 4));
    uint32_t slots = below(p, 4) ? 4 + below(p, 2) : LARGE_FRAME_SLOTS;
    uint64_t code = fake_code(py, name, 1 + (int32_t)below(p, 3), slots);
    if (!next->code) {
        next->code = code;
        return;
    }
    for (int32_t offset = 0; offset < PYU_MAX_EXTENT; offset += 8)
        fake_store(&py->memory, next->code, offset, fake_load(&py->memory, code, offset), 8);
    uint64_t interpreter = FAKE_GET(py, a->state, thread_interp);
    FAKE_SET(py, interpreter, interp_code_generation,
             FAKE_GET(py, interpreter, interp_code_generation) + 1);
}

static void push(program *p, actor *a) {
    fake_python *py = p->py;
    if (a->depth == DEPTH)
        return;
    call *next = &a->calls[a->depth];
    if (!next->code || below(p, 2))
        compile(p, a, next);
    next->current = fake_load(&py->memory, current_frame_slot(py, a->state), 0);
    next->chunk = FAKE_GET(py, a->state, thread_chunk);
    next->top = FAKE_GET(py, a->state, thread_chunk_top);
    next->limit = FAKE_GET(py, a->state, thread_chunk_limit);
    next->unit = below(p, FAKE_PLAIN_UNIT + 1);
    uint32_t way = a->depth ? below(p, 5) : 0;
    next->is_generator = way == 1;
    if (a->depth && next->is_generator && py->layout.has_entry_frames)
        move(p, next - 1, FAKE_RESUME_UNIT);
    else if (a->depth && next[-1].unit >= FAKE_PLAIN_UNIT)
        move(p, next - 1, below(p, FAKE_PLAIN_UNIT));
    next->frame = (way == 0   ? fake_call_from_c
                   : way == 1 ? fake_resume_generator
                              : fake_call)(py, a->state, next->code, next->unit);
    a->depth++;
}

static void pop(program *p, actor *a) {
    fake_python *py = p->py;
    if (!a->depth)
        return;
    const call *last = &a->calls[--a->depth];
    fake_end_frame(py, last->frame);
    fake_store(&py->memory, current_frame_slot(py, a->state), 0, last->current, 8);
    FAKE_SET_SIZED(py, a->state, thread_calls_left, FAKE_GET(py, a->state, thread_calls_left) + 1,
                   4);
    if (a->depth)
        FAKE_SET_SIZED(py, last->current, frame_stack_depth, -1, 4);
    FAKE_SET(py, a->state, thread_chunk_top, last->chunk ? last->top : last->frame);
    uint64_t chunk = FAKE_GET(py, a->state, thread_chunk);
    if (last->chunk && last->chunk != chunk) {
        fake_mapping_at(&py->memory, chunk)->absent = true;
        FAKE_SET(py, a->state, thread_chunk, last->chunk);
        FAKE_SET(py, a->state, thread_chunk_limit, last->limit);
    }
}

/* Nothing else changes, as when the same calls are made again from another line. */
static void move_caller(program *p, actor *a) {
    call *moved = a->depth ? &a->calls[below(p, (uint32_t)a->depth)] : NULL;
    if (moved && moved->unit != FAKE_RESUME_UNIT)
        move(p, moved, below(p, FAKE_PLAIN_UNIT));
}

static void replace_callee(program *p, actor *a) {
    pop(p, a);
    push(p, a);
}

/* A new copy overlaps the last, so that one address stands for another instruction. */
static void copy_bytecode(program *p, actor *a) {
    fake_python *py = p->py;
    if (!a->depth || !pyu_has(py->layout.code_tlbc))
        return;
    call *top = &a->calls[a->depth - 1];
    if (!top->local_bytecode)
        top->local_bytecode = fake_allocate(py, 4 * (uint64_t)FAKE_CODE_UNITS);
    uint64_t start = top->local_bytecode + 2 * (uint64_t)below(p, 2);
    const uint64_t copies[] = {2, top->code + (uint64_t)py->layout.code_bytecode, start};
    uint64_t array = fake_allocate(py, sizeof copies);
    fake_write(&py->memory, array, copies, sizeof copies);
    FAKE_SET(py, top->code, code_tlbc, array);
    top->unit = below(p, 2);
    FAKE_SET_SIZED(py, top->frame, frame_tlbc_index, 1, 4);
    FAKE_SET(py, top->frame, frame_instruction, start + 2 * (uint64_t)top->unit);
    uint64_t interpreter = FAKE_GET(py, a->state, thread_interp);
    FAKE_SET_SIZED(py, interpreter, interp_tlbc_generation,
                   FAKE_GET(py, interpreter, interp_tlbc_generation) + 1, 4);
}

static void start_thread(program *p, actor *a) {
    uint64_t interpreter = p->py->interpreter;
    /* A second interpreter turns some caching off, so it comes late. */
    if (p->step > STEPS * 2 / 3 && below(p, 2)) {
        if (!p->second_interpreter)
            p->second_interpreter = fake_add_interpreter(p->py, 1);
        interpreter = p->second_interpreter;
    }
    a->state = a->state && below(p, 3) ? fake_add_thread_at(p->py, interpreter, a->state)
                                       : fake_add_thread(p->py, interpreter);
    a->is_alive = true;
}

static void end_thread(program *p, actor *a) {
    while (a->depth)
        pop(p, a);
    fake_unlink_thread(p->py, a->state);
    a->is_alive = false;
}

static void change(program *p, actor *a) {
    static void (*const changes[])(program *, actor *) = {
        push,        push,           push,           push,          pop,           move_caller,
        move_caller, replace_callee, replace_callee, copy_bytecode, copy_bytecode, end_thread};
    if (!a->is_alive) {
        start_thread(p, a);
        return;
    }
    fake_take_gil(p->py, a->state);
    changes[below(p, PYU_COUNT_OF(changes))](p, a);
}

static sighting *find(program *p, uint64_t pthread, int64_t interpreter, const char *stack) {
    for (size_t i = 0; i < p->expected.count; i++) {
        sighting *known = &p->expected.items[i];
        if (known->pthread == pthread && known->interpreter == interpreter &&
            strcmp(known->stack, stack) == 0)
            return known;
    }
    sighting added = {.pthread = pthread, .interpreter = interpreter, .first_step = p->step};
    (void)snprintf(added.stack, sizeof added.stack, "%s", stack);
    if (!PYU_PUSH(p->expected, added))
        abort();
    return &p->expected.items[p->expected.count - 1];
}

static void compare_tick(program *p, pyu_tick tick) {
    scene *s = p->scene;
    take_snapshot(s);
    size_t threads = pyu_snapshot_thread_count(s->snapshot);
    size_t stacks = 0;
    for (size_t i = 0; i < threads; i++) {
        const pyu_thread *thread = pyu_snapshot_thread(s->snapshot, i);
        assert_int_equal(thread->fault, PYU_FAULT_NONE);
        if (thread->frame_count) {
            find(p, thread->pthread, thread->interpreter, stack_text(s, thread))->samples++;
            stacks++;
        }
    }
    if (tick.has_drops || tick.accepted != stacks || tick.empty != threads - stacks)
        fail_msg("seed %u, step %d: %u stacks and %u empty ones, for %zu and %zu", p->seed, p->step,
                 tick.accepted, tick.empty, stacks, threads - stacks);
}

static void compare_profile(program *p, const pyu_profile *profile) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    for (size_t i = 0; i < view->count_count; i++) {
        const pyu_count *count = &view->counts[i];
        const pyu_profile_thread *thread = &view->threads[count->thread];
        find(p, thread->pthread, thread->interpreter, count_text(p->scene, profile, count))
            ->samples -= count->samples;
    }
    for (size_t i = 0; i < p->expected.count; i++) {
        const sighting *left = &p->expected.items[i];
        if (left->samples)
            fail_msg("seed %u, from step %d: the profile is %lld short of %s", p->seed,
                     left->first_step, (long long)left->samples, left->stack);
    }
}

static void run_programs(scene *s, uint32_t stops_in_four) {
    program p = {.scene = s, .py = &s->py};
    for (p.seed = 0; p.seed < SEEDS; p.seed++) {
        p.random = (p.seed * pyu_layout_count() + s->table) * s->py.memory.page_size;
        p.expected.count = 0;
        pyu_collector *collector = start_collector(s);
        actor *a = p.actors;
        for (p.step = 0; p.step < STEPS; p.step++) {
            for (uint32_t changes = below(&p, 4); changes > 0; changes--) {
                a = below(&p, 6) ? a : &p.actors[below(&p, THREADS)];
                change(&p, a);
            }
            compare_tick(&p, take_tick(collector, below(&p, 4) < stops_in_four));
        }
        pyu_profile *profile = finish_collector(collector);
        compare_profile(&p, profile);
        pyu_profile_destroy(profile);
        for (a = p.actors; a < p.actors + THREADS; a++) {
            if (a->is_alive)
                end_thread(&p, a);
        }
        FAKE_SET(p.py, p.py->runtime, runtime_interpreters, p.py->interpreter);
        p.second_interpreter = 0;
    }
    free(p.expected.items);
}

static void running_ticks_agree_with_snapshots(scene *s) {
    run_programs(s, 0);
}

static void stopped_ticks_agree_with_snapshots(scene *s) {
    run_programs(s, 4);
}

static void mixed_ticks_agree_with_snapshots(scene *s) {
    run_programs(s, 2);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(running_ticks_agree_with_snapshots, NULL),
        SCENE_TEST(stopped_ticks_agree_with_snapshots, NULL),
        SCENE_TEST(mixed_ticks_agree_with_snapshots, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
