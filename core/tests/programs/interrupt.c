/* interrupt STOPS COMMAND...: runs a Python, stops it again and again, and walks its threads in
 * each of the library's ways. For each walk that is rejected or differs, it prints the way, the
 * number of machine instructions that the thread takes to leave that state (-1 if it does not), the
 * reason and the stack. The last line is the number of stacks that were walked. */
#include "discovery/runtime.h"
#include "tracee.h"
#include "unwind/running_unwinder.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { RUN_NANOSECONDS = 300000, MOST_STEPS = 1000, BLOCKED_SECONDS = 5 };
typedef enum way { AS_SAMPLER, AS_SNAPSHOT, AS_RUNNING, WAYS } way;

typedef struct reading {
    pyu_interner interner;
    pyu_object_reader objects;
    pyu_code_cache codes;
    pyu_walker walker;
    pyu_thread_list list;
    pyu_stack chain, stack;
} reading;

static void open_reading(const pyu_runtime *runtime, reading *read) {
    pyu_error error;
    *read = (reading){.objects = pyu_object_reader_open(&runtime->target, &runtime->layout)};
    read->codes = pyu_code_cache_open(&read->objects, &read->interner, PYU_CODES_FOR_SAMPLING);
    read->walker = pyu_walker_open(&read->objects, &read->interner, &read->codes, false);
    require(pyu_thread_list_read(&read->objects, runtime->info.address, &read->list, &error),
            &error);
}

static void close_reading(reading *read) {
    free(read->chain.frames.items);
    free(read->stack.frames.items);
    pyu_thread_list_free(&read->list);
    pyu_walker_free(&read->walker);
    pyu_code_cache_free(&read->codes);
    pyu_object_reader_free(&read->objects);
    pyu_interner_free(&read->interner);
}

static bool walk_running(reading *read, const pyu_thread_state *thread, pyu_error *error) {
    pyu_read_plan plan = {0};
    pyu_running_unwinder unwinder = pyu_running_unwinder_open(&read->walker);
    pyu_doubts doubts;
    read->walker.plan = &plan;
    bool ok = pyu_walk_running(&unwinder, thread, &read->stack, &doubts, error);
    read->walker.plan = NULL;
    pyu_running_unwinder_free(&unwinder);
    pyu_read_plan_free(&plan);
    if (!ok || read->chain.fault != PYU_FAULT_NONE)
        return ok;
    /* The two disagree, by design, about the moment at which a call starts or ends. */
    size_t count = read->stack.frames.count, expected = read->chain.frames.count;
    return count == expected || doubts.is_on_edge ||
           PYU_FAIL(error, PYU_CORRUPT, 0, "it shows %zu frames of %zu", count, expected);
}

static bool walk(reading *read, const pyu_thread_state *thread, way how, pyu_error *error) {
    read->codes.with_opcodes = how != AS_SNAPSHOT;
    if (how != AS_RUNNING)
        return pyu_walk_chain(&read->walker, thread, &read->stack, error);
    (void)pyu_walk_chain(&read->walker, thread, &read->chain, error);
    return walk_running(read, thread, error);
}

static bool is_rejected(const pyu_runtime *runtime, uint64_t address, way how) {
    reading read;
    pyu_error error;
    bool rejected = false;
    open_reading(runtime, &read);
    for (size_t i = 0; i < read.list.threads.count; i++) {
        const pyu_thread_state *thread = &read.list.threads.items[i].state;
        rejected |= thread->address == address && !walk(&read, thread, how, &error);
    }
    close_reading(&read);
    return rejected;
}

static void wake(int number) {
    (void)number;
}

static bool await_trap(pid_t tid) {
    alarm(BLOCKED_SECONDS);
    bool trapped = waitpid(tid, NULL, __WALL) == tid;
    alarm(0);
    return trapped;
}

/* The other threads stay stopped. */
static int count_steps(const pyu_runtime *runtime, const pyu_thread_state *thread, way how) {
    pid_t tid = (pid_t)thread->tid;
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 || !await_trap(tid))
        return -1;
    int steps = 0;
    while (steps >= 0 && is_rejected(runtime, thread->address, how)) {
        ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL);
        steps = steps < MOST_STEPS ? steps + 1 : -1;
        if (!await_trap(tid)) {
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
            (void)await_trap(tid);
            steps = -1;
        }
    }
    tracee_release(tid);
    return steps;
}

/* Stepping outdates the reading, so a stop ends at its first rejected stack. */
static size_t walk_all(const pyu_runtime *runtime, way how) {
    static const char *const names[] = {"sampler", "snapshot", "running"};
    reading read;
    open_reading(runtime, &read);
    size_t walked = 0;
    while (walked < read.list.threads.count) {
        const pyu_thread_state *thread = &read.list.threads.items[walked++].state;
        pyu_error error;
        if (walk(&read, thread, how, &error))
            continue;
        printf("%s|%s|%d", names[how], error.message, count_steps(runtime, thread, how));
        pyu_catalog catalog = pyu_interner_catalog(&read.interner);
        for (size_t i = 0; i < read.stack.frames.count; i++)
            print_location(&catalog, read.stack.frames.items[i].location);
        putchar('\n');
        break;
    }
    close_reading(&read);
    return walked;
}

/* False once it has exited. */
static bool await_stop(pid_t pid) {
    int status = 0;
    return waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status);
}

/* The command must stop itself with SIGSTOP when it is ready. */
static pid_t start(char **command) {
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execv(command[0], command);
        _exit(1);
    }
    if (pid < 0 || !await_stop(pid))
        exit(1);
    return pid;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
    pid_t pid = start(argv + 2);
    pyu_error error;
    pyu_process *process = NULL;
    pyu_runtime *runtime = NULL;
    require(pyu_process_open((uint64_t)pid, &process, &error), &error);
    pyu_target target = tracee_target(&pid, *pyu_process_memory(process));
    require(pyu_runtime_open(&target, &runtime, &error), &error);
    size_t walked = 0;
    for (long stops = strtol(argv[1], NULL, 10); stops > 0; stops--) {
        kill(pid, SIGCONT);
        nanosleep(&(struct timespec){.tv_nsec = RUN_NANOSECONDS}, NULL);
        kill(pid, SIGSTOP);
        if (!await_stop(pid)) {
            (void)fputs("The command has ended.\n", stderr);
            return 1;
        }
        walked += walk_all(runtime, (way)(stops % WAYS));
    }
    printf("%zu\n", walked);
    kill(pid, SIGKILL);
    pyu_runtime_destroy(runtime);
    pyu_process_destroy(process);
    return 0;
}
