/* The sampler's own thread, against a debugger's thread and an onlooker's. The target is a scene,
 * in this process or in a traced child. ThreadSanitizer runs this too. */
#include "collecting.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICKS = 40 };

typedef struct session {
    scene *scene;
    pid_t child; /* 0 without the direct reader */
    pyu_process *process;
    pyu_sampler *sampler;
    sem_t requests;
    pthread_t onlooker;
    bool interrupts, saw_nonsense; /* the onlooker's */
    atomic_bool is_over;
} session;

/* A child has the scene's pages where this process has them. */
static bool read_child(void *context, uint64_t address, void *buffer, size_t size) {
    session *self = context;
    const fake_mapping *mapping = fake_mapping_at(&self->scene->py.memory, address);
    const pyu_memory *memory = pyu_process_memory(self->process);
    return mapping && size <= mapping->start + mapping->size - address &&
           memory->read(memory->context, (uintptr_t)mapping->bytes + (address - mapping->start),
                        buffer, size);
}

static void await_child(const session *self) {
    int status = 0;
    assert_int_equal(waitpid(self->child, &status, 0), self->child);
    assert_true(WIFSTOPPED(status));
}

static void start_child(session *self) {
    pyu_error error;
    self->child = fork();
    assert_true(self->child >= 0);
    if (self->child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    assert_int_equal(ptrace(PTRACE_ATTACH, self->child, NULL, NULL), 0);
    await_child(self);
    if (!pyu_process_open((uint64_t)self->child, &self->process, &error))
        fail_msg("%s", error.message);
    self->scene->target.memory = (pyu_memory){.context = self, .read = read_child};
}

static void request_stop(void *context) {
    sem_post(&((session *)context)->requests);
}

static void *look_on(void *context) {
    session *self = context;
    /* Relaxed, so that this flag orders nothing and hides no race. */
    for (uint64_t before = 0; !atomic_load_explicit(&self->is_over, memory_order_relaxed);) {
        uint64_t ticks = 0, samples = 0;
        pyu_sampler_progress(self->sampler, &ticks, &samples);
        self->saw_nonsense |= ticks < before || samples != ticks;
        before = ticks;
        if (self->interrupts && ticks >= TICKS)
            pyu_sampler_interrupt(self->sampler);
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return NULL;
}

static void start(session *self, pyu_sampler_options options) {
    pyu_error error;
    options.struct_size = sizeof options;
    options.process = self->process;
    options.request_stop = request_stop;
    options.context = self;
    atomic_store(&self->is_over, false);
    if (!pyu_sampler_create(self->scene->runtime, &options, &self->sampler, &error))
        fail_msg("%s", error.message);
    assert_int_equal(pthread_create(&self->onlooker, NULL, look_on, self), 0);
}

static void finish(session *self) {
    atomic_store_explicit(&self->is_over, true, memory_order_relaxed);
    pthread_join(self->onlooker, NULL);
    pyu_sampler_destroy(self->sampler);
    assert_false(self->saw_nonsense);
}

static void resume(session *self) {
    while (sem_trywait(&self->requests) == 0) /* repeats of a request that has been answered */
        continue;
    pyu_sampler_resuming(self->sampler);
    if (self->child)
        assert_int_equal(ptrace(PTRACE_CONT, self->child, NULL, NULL), 0);
}

static pyu_ending run_to_the_end(session *self) {
    pyu_ending ending = PYU_ENDING_NONE;
    for (uint64_t tid = 0; !ending || pyu_sampler_unanswered(self->sampler, &tid);) {
        resume(self);
        if (self->child)
            await_child(self);
        else
            assert_int_equal(sem_wait(&self->requests), 0);
        ending = pyu_sampler_stopped(self->sampler, PYU_STOP_REQUESTED);
    }
    return ending;
}

/* Returns the number of ticks, each of which must have given the scene's stack. */
static uint64_t check_profile(session *self) {
    pyu_error error;
    pyu_profile *profile = NULL;
    if (!pyu_sampler_take_profile(self->sampler, true, &profile, &error))
        fail_msg("%s", error.message);
    uint64_t ticks = pyu_sampler_describe(self->sampler)->ticks;
    assert_int_equal(samples_of(self->scene, profile, GOOD_STACK), ticks);
    pyu_profile_destroy(profile);
    return ticks;
}

static void end_by_count(session *self, pyu_sampler_options options) {
    options.ticks = TICKS;
    start(self, options);
    assert_int_equal(run_to_the_end(self), PYU_ENDING_COUNT);
    assert_int_equal(check_profile(self), TICKS);
    bool always_stops = !self->child || options.stopping == PYU_STOPPING_ALWAYS;
    assert_int_equal(pyu_sampler_describe(self->sampler)->stops, always_stops ? TICKS : 0);
    finish(self);
}

static void end_by_interrupt(session *self, pyu_sampler_options options) {
    self->interrupts = true;
    start(self, options);
    assert_int_equal(run_to_the_end(self), PYU_ENDING_INTERRUPT);
    assert_true(check_profile(self) >= TICKS);
    finish(self);
    self->interrupts = false;
}

/* Waits until the sampler's thread has ticked, or has asked for a stop. */
static void get_under_way(session *self, pyu_sampler_options options) {
    start(self, options);
    resume(self);
    if (!self->child) {
        assert_int_equal(sem_wait(&self->requests), 0);
    } else if (options.stopping == PYU_STOPPING_ALWAYS) {
        await_child(self);
    } else {
        for (uint64_t ticks = 0, samples = 0; ticks == 0; sched_yield())
            pyu_sampler_progress(self->sampler, &ticks, &samples);
        assert_int_equal(kill(self->child, SIGUSR1), 0);
        await_child(self);
    }
}

static void end_by_other_stop(session *self, pyu_sampler_options options) {
    get_under_way(self, options);
    assert_int_equal(pyu_sampler_stopped(self->sampler, PYU_STOP_OTHER), PYU_ENDING_OUTSIDE);
    check_profile(self);
    finish(self);
}

static void end_by_destroy(session *self, pyu_sampler_options options) {
    get_under_way(self, options);
    finish(self);
}

static void end_in_every_way(session *self, pyu_stopping stopping) {
    static const double rates[] = {2000, INFINITY}; /* at which the thread sleeps, and spins */
    open_runtime(self->scene);
    assert_int_equal(sem_init(&self->requests, 0, 0), 0);
    for (size_t i = 0; i < PYU_COUNT_OF(rates); i++) {
        pyu_sampler_options options = {.rate = rates[i], .stopping = stopping};
        end_by_count(self, options);
        end_by_interrupt(self, options);
        end_by_other_stop(self, options);
        end_by_destroy(self, options);
    }
    sem_destroy(&self->requests);
}

static void runs_end_without_the_direct_reader(scene *s) {
    end_in_every_way(&(session){.scene = s}, PYU_STOPPING_AS_NEEDED);
}

static void runs_end_with_the_direct_reader(scene *s) {
    session self = {.scene = s};
    start_child(&self);
    end_in_every_way(&self, PYU_STOPPING_AS_NEEDED);
    end_in_every_way(&self, PYU_STOPPING_NEVER);
    end_in_every_way(&self, PYU_STOPPING_ALWAYS);
    pyu_process_destroy(self.process);
    kill(self.child, SIGKILL);
    waitpid(self.child, NULL, 0);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(runs_end_without_the_direct_reader, is_newest),
        SCENE_TEST(runs_end_with_the_direct_reader, is_newest),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
