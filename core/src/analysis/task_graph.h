/* The unfinished tasks of a stopped target, and who awaits whom. */
#ifndef PYU_ANALYSIS_TASK_GRAPH_H
#define PYU_ANALYSIS_TASK_GRAPH_H

#include "objects/classifier.h"
#include "unwind/walker.h"

enum { PYU_MAX_TASKS = 1 << 22, PYU_MAX_TASK_WORK = 100000000 };
enum { PYU_TASK_KINDS = PYU_TASK_GREENLET + 1, PYU_MAX_TASK_FRAMES = 8 * PYU_MAX_FRAMES };

typedef struct pyu_task_node {
    uint64_t address;
    pyu_task_kind kind;
    size_t interpreter;     /* an index into the list of threads, as the graph was read with */
    uint64_t pthread;       /* of the thread that runs its loop, or 0 */
    uint64_t thread_state;  /* that thread's, in the task's interpreter, or 0 */
    uint32_t name, problem; /* strings of `strings`, or PYU_NONE */
    uint32_t first_frame, frame_count, first_awaiter, awaiter_count;
    uint64_t running_frame; /* its coroutine's, which lies on a thread's stack; else 0 */
    uint32_t nursery;       /* as in pyu_tasks_view */
    bool is_on_stack;       /* that frame and the newer ones have been added to its own */
    bool is_given_up;       /* a wait for it has just timed out or been cancelled */
    bool is_damaged; /* it has a problem, other than a sound chain that ends in compiled code */
    uint32_t mark;   /* scratch for walks over the graph */
} pyu_task_node;

/* The classes of one interpreter's _asyncio; 0 where that is not loaded. */
typedef struct pyu_task_classes {
    uint64_t task, future;
    uint64_t partial;     /* functools's */
    int32_t missing_size; /* of the members before a future's state that this release lacks */
} pyu_task_classes;

/* How one asyncio task awaits another. */
typedef enum pyu_await_trait {
    PYU_AWAIT_BLOCKS = 1,  /* it is suspended on a future that the other's end leads to */
    PYU_AWAIT_NEEDS = 2,   /* and no third task's success will do instead */
    PYU_AWAIT_CANCELS = 4, /* no shield stands between them */
    PYU_AWAIT_TIMED = 8,   /* the wait has a timeout that no timer's callback shows */
} pyu_await_trait;

/* It can be read again at each stop. */
typedef struct pyu_task_graph {
    const pyu_layout *layout;
    pyu_object_reader *objects;
    pyu_code_cache *codes;
    pyu_interner *strings; /* for names and problems */
    uint64_t wanted_kinds; /* 1 << each pyu_task_kind to read */
    bool wants_traits;
    const pyu_greenlet_search *greenlet_search; /* or NULL */

    PYU_ARRAY(pyu_task_node) tasks;
    pyu_stack frames;             /* each task's suspended ones, outermost first */
    PYU_ARRAY(uint32_t) awaiters; /* each task's, as indices */
    pyu_map by_address, by_running_frame;
    uint64_t loaded_kinds;              /* 1 << each kind whose finder has seen its library */
    pyu_error problems[PYU_TASK_KINDS]; /* not PYU_OK if tasks of that kind may be missing */
    pyu_error wait_problem; /* not PYU_OK if awaiters, holders or deadlocks may be missing */
    pyu_map traits;         /* from an awaiter and its task to their pyu_await_traits */
    size_t foreign;         /* tasks of other classes, which were left out */

    pyu_task_kind kind;       /* that is being read */
    pyu_task_classes classes; /* of the interpreter that is being read */
    pyu_map loops;            /* from a loop to the first of its tasks */
    pyu_map loop_threads;     /* from a loop to an index into the list of threads, or past it */
    uint64_t work_limit;      /* for the object reader's `fields_read` */
    pyu_map parents;          /* from a task's address to an awaiter that no callback shows */
    pyu_classifier classifier;
    struct {
        uint64_t entries, count; /* of sys.modules when it was searched */
        uint64_t module;
    } anyio;
    bool has_heads;
    int32_t thread_head, interpreter_head; /* where the lists of tasks start, from 3.14 */
    int32_t running_loop;                  /* where a thread state names its loop, from 3.14 */
} pyu_task_graph;

static inline pyu_task_graph pyu_task_graph_open(pyu_object_reader *objects, pyu_code_cache *codes,
                                                 pyu_interner *strings) {
    return (pyu_task_graph){.layout = objects->layout,
                            .objects = objects,
                            .codes = codes,
                            .strings = strings,
                            .wanted_kinds = 1 << PYU_TASK_ASYNCIO};
}

/* Only a fatal error fails. It may ask the debugger for a section. */
bool pyu_task_graph_read(pyu_task_graph *graph, const pyu_thread_list *list, pyu_error *error);
void pyu_task_graph_free(pyu_task_graph *graph);

/* The index of the task whose coroutine has this frame of a thread, or PYU_NONE. */
static inline uint32_t pyu_task_running_at(const pyu_task_graph *graph, const pyu_frame *frame) {
    return pyu_map_get(&graph->by_running_frame, frame->address, 0);
}

static inline unsigned pyu_await_traits_of(const pyu_task_graph *graph, uint32_t awaiter,
                                           uint32_t task) {
    uint32_t traits = pyu_map_get(&graph->traits, awaiter, task);
    return traits == PYU_NONE ? 0 : traits;
}

#endif
