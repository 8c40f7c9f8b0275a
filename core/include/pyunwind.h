/* libpyunwind reads the Python stacks of another process, or of a core file, through callbacks.
 *
 * The library never prints, aborts, keeps global state or writes to the target.
 *
 * - A function that can fail returns false and fills its last argument, a pyu_error.
 * - What a create, open or take function hands out is the caller's until the matching destroy
 *   function, which accepts NULL. A pointer that an accessor returns lives as long as its owner.
 * - Unless a comment says otherwise, use each object from one thread at a time.
 *
 * A program keeps working with a later library, because structs change only in these ways:
 *
 * - One that starts with `struct_size` may grow. Set that to its sizeof, and zero the members that
 *   you do not use. A size that no header has, such as 0, is PYU_BAD_ARGUMENT. Setting a member
 * that the library is too old to know is PYU_UNSUPPORTED. New members start at the last release's
 *   sizeof, never in its padding, and have no padding of their own.
 * - One that the library returns singly, by pointer, may grow: pyu_runtime_info, pyu_catalog,
 *   pyu_thread, pyu_outline, pyu_tasks_view, pyu_profile_view and pyu_sampler_summary. Do not index
 *   such a pointer. Where you fill one yourself, the library reads only the members of release 0.1.
 * - Every other struct is fixed, so the stride of an array is the sizeof its element. New facts
 *   about the elements come in a parallel array.
 */
#ifndef PYUNWIND_H
#define PYUNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYU_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum pyu_status {
    PYU_OK = 0,
    PYU_NO_MEMORY = 1,    /* an allocation failed in this process */
    PYU_UNREADABLE = 2,   /* target memory, or a file, could not be read */
    PYU_CORRUPT = 3,      /* it was read, and makes no sense */
    PYU_NOT_PYTHON = 4,   /* no CPython runtime was found */
    PYU_UNSUPPORTED = 5,  /* this version, platform or build cannot do what was asked */
    PYU_LIMIT = 6,        /* past one of the documented limits */
    PYU_CANCELLED = 7,    /* a `cancelled` callback returned true */
    PYU_SYSTEM = 8,       /* a system call failed */
    PYU_BAD_ARGUMENT = 9, /* the caller's mistake */
} pyu_status;

typedef struct pyu_error {
    pyu_status status;
    uint64_t address;  /* in the target, or 0 */
    char message[256]; /* the cause, in lower case and without a full stop */
} pyu_error;

/* ---- The target ---- */

typedef struct pyu_range {
    uint64_t address;
    size_t size;
    void *buffer;
} pyu_range;

typedef struct pyu_memory {
    void *context;
    /* Reads all `size` bytes, or returns false. */
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    /* Optional. Reads the ranges in order, stops at the first that fails, and returns how many it
     * read whole. */
    size_t (*read_many)(void *context, const pyu_range *ranges, size_t count);
} pyu_memory;

enum {
    PYU_REGION_WRITABLE = 1, /* set it when in doubt */
    PYU_REGION_FILE = 2,     /* known to map a file; such regions are searched first */
};

typedef struct pyu_region {
    uint64_t start, end;
    uint64_t flags;
} pyu_region;

typedef struct pyu_target {
    size_t struct_size;
    pyu_memory memory;
    uint32_t pointer_size; /* in bytes */
    bool big_endian;

    /* For the three callbacks below, each of which is optional. None is called from another thread
     * or while the target runs. */
    void *context;
    /* Stores up to `capacity` candidate addresses of a symbol, or of a section if the name starts
     * with a dot, and returns how many it stored. Wrong candidates do no harm. */
    size_t (*lookup)(void *context, const char *name, uint64_t *addresses, size_t capacity);
    /* Stores up to `capacity` readable regions, and returns how many there are in all. */
    size_t (*regions)(void *context, pyu_region *regions, size_t capacity);
    /* Polled during long work; true ends that work with PYU_CANCELLED. */
    bool (*cancelled)(void *context);
} pyu_target;

/* ---- The direct reader: a process on this Linux host ---- */

typedef struct pyu_process pyu_process;

/* Fails with PYU_UNSUPPORTED in a build without the direct reader. */
PYU_API bool pyu_process_open(uint64_t pid, pyu_process **process, pyu_error *error);
PYU_API void pyu_process_destroy(pyu_process *process);
/* Whether the caller, or a child of the caller such as lldb-server, traces the process. This is how
 * a debugger knows that the pid names its own target and no stranger. */
PYU_API bool pyu_process_is_our_tracee(const pyu_process *process);
/* Callbacks for pyu_target.memory. They may be called from any thread. */
PYU_API const pyu_memory *pyu_process_memory(const pyu_process *process);
/* A phrase for people: process_vm_readv, or /proc/PID/mem where the system refuses that call. */
PYU_API const char *pyu_process_read_path(const pyu_process *process);
/* Whether a sampler could hold the process's threads by preempting them. `*how` is a phrase for
 * people, and the message of a PYU_UNSUPPORTED error says why not. */
PYU_API bool pyu_process_can_preempt(const pyu_process *process, const char **how,
                                     pyu_error *error);

/* ---- The runtime ---- */

typedef struct pyu_runtime pyu_runtime;

typedef enum pyu_phase {
    PYU_PHASE_NOT_STARTED = 0,
    PYU_PHASE_STARTING = 1,
    PYU_PHASE_RUNNING = 2,
    PYU_PHASE_FINALIZING = 3,
    PYU_PHASE_FINALIZED = 4,
} pyu_phase;

typedef struct pyu_runtime_info {
    uint64_t address; /* of _PyRuntime */
    uint32_t version; /* as sys.hexversion; 0 where an interpreter that is not running hides it */
    bool free_threaded;
    pyu_phase phase;      /* when the runtime was opened */
    const char *found_by; /* these four are phrases for people */
    const char *layout_source;
    const char *checks;   /* what a complete stack has passed, separated by ", " */
    const char *features; /* what this version can tell, separated by ", " */
    const char *warning;  /* NULL, or a doubt that the user should hear of */
} pyu_runtime_info;

/* Finds the CPython runtime of a stopped target. `target` is copied; its contexts must outlive the
 * runtime. With PYU_NOT_PYTHON, the message says what was tried. */
PYU_API bool pyu_runtime_open(const pyu_target *target, pyu_runtime **runtime, pyu_error *error);
PYU_API void pyu_runtime_destroy(pyu_runtime *runtime);
PYU_API const pyu_runtime_info *pyu_runtime_describe(const pyu_runtime *runtime);
/* Whether a runtime that was running when it was opened still is, as described, so that it can
 * serve at a later stop. It reads a little memory and does not search, so open a new one anyway
 * after an exec, or once a library has been loaded or unloaded. */
PYU_API bool pyu_runtime_is_current(const pyu_runtime *runtime);

/* ---- Strings and locations, which snapshots and profiles refer to by index ---- */

#define PYU_NONE UINT32_MAX   /* no such index */
#define PYU_NO_LINE INT32_MIN /* an instruction without a line */

typedef enum pyu_frame_kind {
    PYU_FRAME_PYTHON = 0,
    PYU_FRAME_GC = 1,     /* a garbage collection: "<GC>", with an empty file and no line */
    PYU_FRAME_NATIVE = 2, /* in profiles; its file is its module, and it has no line */
    PYU_FRAME_TASK = 3,   /* in profiles: "<task NAME>", with an empty file and no line */
} pyu_frame_kind;

typedef struct pyu_location {
    uint32_t function, file; /* strings */
    int32_t line;
    uint32_t kind; /* a pyu_frame_kind */
} pyu_location;

typedef struct pyu_catalog {
    /* String i is bytes [string_starts[i], string_starts[i + 1]) of `text`. It is UTF-8 in which
     * lone surrogates take three bytes (Python's "surrogatepass"), and has no terminator. */
    const char *text;
    const uint64_t *string_starts;
    size_t string_count;
    const pyu_location *locations;
    size_t location_count;
    /* Of a snapshot or of tasks, for each location: the address of the code object that runs there,
     * PYU_SEVERAL_CODES, or 0 for none. The library never reads it from a catalog of yours. */
    const uint64_t *codes;
} pyu_catalog;

#define PYU_SEVERAL_CODES UINT64_MAX

/* ---- The stacks of a stopped target ---- */

typedef struct pyu_snapshot pyu_snapshot;

typedef enum pyu_gil {
    PYU_GIL_UNKNOWN = 0,
    PYU_GIL_HOLDS = 1,
    PYU_GIL_WAITS = 2,
    PYU_GIL_RELEASED = 3,
    PYU_GIL_DISABLED = 4,
} pyu_gil;

typedef enum pyu_exception {
    PYU_EXCEPTION_NONE = 0,
    PYU_EXCEPTION_RAISED = 1,
    PYU_EXCEPTION_HANDLED = 2,
    PYU_EXCEPTION_UNREADABLE = 3,
} pyu_exception;

typedef enum pyu_check {
    PYU_CHECK_BASE_FRAME = 0,
    PYU_CHECK_CHAIN_END = 1,
    PYU_CHECK_GREENLET = 2,
} pyu_check;

/* Why a stack is not complete. */
typedef enum pyu_fault {
    PYU_FAULT_NONE = 0,
    PYU_FAULT_UNREADABLE = 1,    /* a frame, a chunk or a code object could not be read */
    PYU_FAULT_TORN = 2,          /* its parts contradict each other */
    PYU_FAULT_NO_BASE_FRAME = 3, /* the chain does not end where a whole one does */
    PYU_FAULT_CYCLE = 4,
    PYU_FAULT_TOO_DEEP = 5,
    PYU_FAULT_UNCONFIRMED = 6, /* a running thread's stack changed while it was being confirmed */
} pyu_fault;

enum { PYU_FAULT_SLOTS = 16 }; /* the length of arrays that are indexed by pyu_fault */

/* "torn", "no-base-frame" and so on; NULL for a number that is no fault. */
PYU_API const char *pyu_fault_name(pyu_fault fault);

/* A bound variable of a frame. One without a name says why others of that frame are missing. */
typedef struct pyu_variable {
    uint32_t frame; /* counts the stack's Python frames, from the innermost */
    uint32_t name;  /* a string, or PYU_NONE */
    uint32_t value; /* a string: bounded text like repr, or the reason */
} pyu_variable;

/* One thread state. An OS thread has one for each interpreter that it has entered. */
typedef struct pyu_thread {
    uint64_t tid;     /* as the target stored it: in its own PID namespace, and 0 if unknown */
    uint64_t pthread; /* threading.get_ident() */
    int64_t interpreter;
    uint32_t name; /* a string, or PYU_NONE */
    bool is_main;  /* the thread that started the runtime */
    pyu_gil gil;
    bool is_collecting; /* it runs the garbage collector */
    pyu_exception exception;
    uint32_t exception_type, exception_message; /* strings, if one is raised or handled */
    pyu_check checked_by;
    pyu_fault fault;
    const char *problem;    /* the fault in words; NULL for a complete stack */
    const uint32_t *frames; /* locations, innermost first */
    size_t frame_count;
    const uint64_t *anchors; /* one for each frame, for pyu_merge_frames */
    /* Where the version records no waiters, and another thread holds the GIL: the address of the
     * condition variable on which this one would wait. Otherwise 0. */
    uint64_t gil_condition;
    const pyu_variable *variables; /* in the order of their frames */
    size_t variable_count;
    const uint64_t *addresses; /* of each frame in the target; 0 for a PYU_FRAME_GC */
    /* False until an inspector has read the stack. Till then the members that tell of frames,
     * faults, the exception and the collector mean nothing. */
    bool has_stack;
} pyu_thread;

/* Whether a thread with this `gil_condition` waits for the GIL. The arguments are the first two of
 * the system call that it is in: rdi and rsi on x86-64, x0 and x1 on aarch64. */
PYU_API bool pyu_waits_for_gil(uint64_t gil_condition, uint64_t first_argument,
                               uint64_t second_argument);

typedef struct pyu_snapshot_options {
    size_t struct_size;
    size_t variable_frames; /* the variables of this many innermost frames are read */
    /* Optional, and not for tasks: in ascending order, the indices of the only threads whose
     * variables are read. While the target stays stopped, a thread has one index in all snapshots.
     */
    const uint32_t *variable_threads;
    size_t variable_thread_count;
    uint64_t task_kinds; /* only for tasks: 1 << each pyu_task_kind to read; 0 for asyncio alone */
    /* Optional, and only for tasks: it takes the place of a search of the heap. */
    const struct pyu_greenlet_search *greenlet_search;
} pyu_snapshot_options;

/* Reads every thread of every interpreter, oldest first. A thread that cannot be read whole gets a
 * fault and fails nothing else. `options` may be NULL. The snapshot may outlive the runtime. */
PYU_API bool pyu_snapshot_take(const pyu_runtime *runtime, const pyu_snapshot_options *options,
                               pyu_snapshot **snapshot, pyu_error *error);
PYU_API void pyu_snapshot_destroy(pyu_snapshot *snapshot);
PYU_API size_t pyu_snapshot_thread_count(const pyu_snapshot *snapshot);
PYU_API const pyu_thread *pyu_snapshot_thread(const pyu_snapshot *snapshot, size_t index);
PYU_API const pyu_catalog *pyu_snapshot_catalog(const pyu_snapshot *snapshot);
/* NULL, or why threads may be missing from the snapshot. */
PYU_API const char *pyu_snapshot_problem(const pyu_snapshot *snapshot);
/* How many garbage collections are in progress. One whose thread cannot be known counts here, and
 * sets no thread's `is_collecting`. */
PYU_API size_t pyu_snapshot_collection_count(const pyu_snapshot *snapshot);

/* ---- One thread, frame or object of a stopped target ---- */

/* An inspector reads only what is asked for. A thread is named by its index in the inspector's
 * snapshot, and a frame or an object by its address. It caches memory, so destroy it before the
 * target runs or is written to. After PYU_NO_MEMORY or PYU_CANCELLED it can only be destroyed. */
typedef struct pyu_inspector pyu_inspector;

/* Lists and names the threads, and reads no stack. The runtime must outlive the inspector. */
PYU_API bool pyu_inspector_open(const pyu_runtime *runtime, pyu_inspector **inspector,
                                pyu_error *error);
PYU_API void pyu_inspector_destroy(pyu_inspector *inspector);
/* What has been read so far. Each call below adds to it, and may move the catalog's arrays. The
 * indices of strings and locations stay. */
PYU_API const pyu_snapshot *pyu_inspector_snapshot(const pyu_inspector *inspector);
/* Reads a thread's frames and exception, unless it has them. A damaged stack gets a fault. */
PYU_API bool pyu_inspector_read_stack(pyu_inspector *inspector, size_t thread, pyu_error *error);
/* Replaces the `variables` of each of these threads by those of at most `frame_count` Python
 * frames, from `first_frame` outward. It reads their stacks first if need be. The limit on the text
 * of all variables applies to each call. */
PYU_API bool pyu_inspector_read_variables(pyu_inspector *inspector, const uint32_t *threads,
                                          size_t thread_count, size_t first_frame,
                                          size_t frame_count, pyu_error *error);
/* Finds the object that a frame's own variable holds, through its cell if it has one. `name` is
 * UTF-8. `*object` is 0 if the frame has no such variable, or it is unbound. */
PYU_API bool pyu_inspector_find_variable(pyu_inspector *inspector, uint64_t frame, const char *name,
                                         uint64_t *object, pyu_error *error);
/* Stores the index of a string: the object's text, as in pyu_variable. Any address is safe. */
PYU_API bool pyu_inspector_read_value(pyu_inspector *inspector, uint64_t object, uint32_t *text,
                                      pyu_error *error);
/* Whether an object is there: it has a class and, in a build with the GIL, a count of references
 * that a freed one would not have. Any address is safe. */
PYU_API bool pyu_inspector_is_object(pyu_inspector *inspector, uint64_t address, bool *is_object,
                                     pyu_error *error);

/* ---- What threads wait for ---- */

/* One thread of the system, and the futex call that it is in. Only the caller can learn that. */
typedef struct pyu_futex_call {
    uint64_t tid; /* as the caller knows it */
    /* The first four arguments. An `address` of 0 stands for a thread that is in no such call. */
    uint64_t address, operation, expected, timeout;
    /* 0, or on aarch64 the thread's pc: there the call counts only if the code at pc makes one. */
    uint64_t pc;
} pyu_futex_call;

typedef enum pyu_wait_kind {
    PYU_WAIT_NONE = 0, /* nothing, or nothing of these kinds */
    PYU_WAIT_LOCK = 1,
    PYU_WAIT_RLOCK = 2,
    PYU_WAIT_IMPORT = 3, /* a module's lock, which has its name, or the interpreter's */
    PYU_WAIT_JOIN = 4,   /* the owner is the thread that is to end */
    PYU_WAIT_MUTEX = 5,  /* a pthread_mutex_t of glibc */
    PYU_WAIT_GIL = 6,
    PYU_WAIT_CONDITION = 7,
    PYU_WAIT_EVENT = 8,
    PYU_WAIT_QUEUE = 9,
    PYU_WAIT_FUTURE = 10, /* the owner is the worker that runs it */
    PYU_WAIT_SEMAPHORE = 11,
    PYU_WAIT_BARRIER = 12,
} pyu_wait_kind;

typedef enum pyu_ownership {
    PYU_OWNERSHIP_NONE = 0,     /* no thread owns such an object */
    PYU_OWNERSHIP_RECORDED = 1, /* the object names `owner` */
    PYU_OWNERSHIP_INFERRED = 2, /* the stack of `owner` shows it */
    PYU_OWNERSHIP_DOUBTFUL = 3, /* `owner` took it, but may have released it */
    PYU_OWNERSHIP_UNKNOWN = 4,
    PYU_OWNERSHIP_GONE = 5,       /* `owner_id` has exited, or did not survive a fork */
    PYU_OWNERSHIP_UNLISTED = 6,   /* `owner_id` matches no thread, but may exist */
    PYU_OWNERSHIP_UNREADABLE = 7, /* with PYU_WAIT_NONE, the wait itself could not be read */
} pyu_ownership;

typedef struct pyu_wait {
    uint64_t address;   /* of the object */
    uint64_t owner_id;  /* as the object records it: a mutex's tid, or else an ident; or 0 */
    uint32_t kind;      /* a pyu_wait_kind */
    uint32_t ownership; /* a pyu_ownership */
    uint32_t owner;     /* an index of the calls, or PYU_NONE */
    uint32_t name;      /* a string, or PYU_NONE */
    uint32_t taken_at;  /* the location of the owner's `with`, or PYU_NONE */
    bool has_timeout;
    bool has_global_name; /* no other object has that name */
    bool is_unconfirmed;  /* `owner` has the recorded ident, but its stack shows no acquire */
} pyu_wait;

/* Fills one wait for each call. Give a call for every thread of the process, so that any can be
 * found as an owner. `call_of_thread` has an index of the calls, or PYU_NONE, for each thread of
 * the snapshot. It may read every stack. The answer is true only if the calls and the memory are of
 * one moment. */
PYU_API bool pyu_inspector_read_waits(pyu_inspector *inspector, const pyu_futex_call *calls,
                                      size_t count, const uint32_t *call_of_thread, bool with_names,
                                      pyu_wait *waits, pyu_error *error);

/* ---- Inside objects ----
 *
 * These read what an object stores, and know nothing of methods that its class overrides. Any
 * address is safe. Where a part or a field belongs to one type, check the object's class first. */

/* A part of an object, and the unit that it comes in. A pair is two uint64_t addresses. */
typedef enum pyu_part {
    PYU_PART_INT = 0,       /* whole: 1 if negative or else 0, then the magnitude, low byte first */
    PYU_PART_FLOAT = 1,     /* one double */
    PYU_PART_COMPLEX = 2,   /* two doubles */
    PYU_PART_STR = 3,       /* characters, in UTF-8 as in a catalog */
    PYU_PART_BYTES = 4,     /* bytes */
    PYU_PART_BYTEARRAY = 5, /* bytes */
    PYU_PART_SEQUENCE = 6,  /* the addresses of a tuple's or a list's items */
    PYU_PART_SET = 7,       /* the addresses of a set's or a frozenset's members */
    PYU_PART_DICT = 8,      /* pairs of a key and a value */
    PYU_PART_ATTRIBUTES = 9,  /* pairs: an instance's or a module's __dict__ */
    PYU_PART_CLASS_DICT = 10, /* pairs: a class's own __dict__ */
    /* Pairs, of a frame. An unbound variable's value is 0. Of two with one name, the first that is
     * bound counts. */
    PYU_PART_VARIABLES = 11,
    PYU_PART_NAME = 12,           /* a class's __name__, in UTF-8 */
    PYU_PART_QUALIFIED_NAME = 13, /* its __qualname__, or a static type's tp_name */
    PYU_PART_TEXT = 14,           /* whole: any object's text, as in pyu_variable */
    PYU_PART_FULL_TEXT = 15,      /* whole: the same, cut only at 16 MiB */
} pyu_part;

typedef struct pyu_contents {
    const void *data; /* lasts until the inspector's next call */
    size_t size;      /* in bytes */
    uint64_t length;  /* how many units the object has in all */
} pyu_contents;

/* Copies `count` units from `first` on, or as many as there are. More than 2**22 is PYU_LIMIT.
 * After a failure, `contents` has the pairs that came before it. */
PYU_API bool pyu_inspector_read_contents(pyu_inspector *inspector, uint64_t object, pyu_part part,
                                         uint64_t first, uint64_t count, pyu_contents *contents,
                                         pyu_error *error);

enum { PYU_UNBOUND = 1 };

/* Searches a part that has pairs for a str with this UTF-8. `*value` is its partner, 0 if there is
 * none, or PYU_UNBOUND for a function's variable that has no value. */
PYU_API bool pyu_inspector_find_name(pyu_inspector *inspector, uint64_t object, pyu_part part,
                                     const char *name, size_t size, uint64_t *value,
                                     pyu_error *error);
/* sys.modules[name] in a thread's interpreter, or 0. PYU_NONE stands for the main interpreter. */
PYU_API bool pyu_inspector_find_module(pyu_inspector *inspector, size_t thread, const char *name,
                                       uint64_t *module, pyu_error *error);
/* The pairs of a PYU_PART_DICT, or the members of a PYU_PART_SET, that have this hash. */
PYU_API bool pyu_inspector_find_hash(pyu_inspector *inspector, uint64_t object, pyu_part part,
                                     uint64_t hash, pyu_contents *contents, pyu_error *error);

typedef struct pyu_hash_key {
    uint64_t low, high;
    uint32_t word_rounds, final_rounds; /* of SipHash; 0 if the key was not found */
} pyu_hash_key;

/* The key with which the process hashes strings. It needs the symbol _Py_HashSecret. */
PYU_API bool pyu_inspector_find_hash_key(pyu_inspector *inspector, pyu_hash_key *key,
                                         pyu_error *error);
/* The hash of a bytes object, or of a str whose characters each take 1, 2 or 4 of these bytes. */
PYU_API uint64_t pyu_hash_string(const pyu_hash_key *key, const void *data, size_t size);

/* All but the last hold an object's address, or 0. */
typedef enum pyu_field {
    PYU_FIELD_TYPE = 0,    /* of any object */
    PYU_FIELD_GLOBALS = 1, /* of a frame */
    PYU_FIELD_BUILTINS = 2,
    PYU_FIELD_BASES = 3, /* of a class */
    PYU_FIELD_ARGS = 4,  /* of an exception */
    PYU_FIELD_CAUSE = 5,
    PYU_FIELD_CONTEXT = 6,
    PYU_FIELD_TRACEBACK = 7,
    PYU_FIELD_FUNCTION_NAME = 8, /* of a function */
    PYU_FIELD_FUNCTION_QUALIFIED_NAME = 9,
    PYU_FIELD_DEFAULTS = 10,
    PYU_FIELD_CELL_CONTENTS = 11, /* of a cell */
    PYU_FIELD_TUPLE_INDEX = 12,   /* of the descriptor of a named tuple's field */
} pyu_field;

PYU_API bool pyu_inspector_read_field(pyu_inspector *inspector, uint64_t object, pyu_field field,
                                      uint64_t *word, pyu_error *error);

typedef struct pyu_class_info {
    uint64_t mro;    /* a tuple */
    uint64_t getter; /* tp_getattro; classes that share it look up attributes alike */
    bool is_static;  /* C code defines it, and it never changes or goes away */
} pyu_class_info;

/* Fails with PYU_CORRUPT if no class is there. */
PYU_API bool pyu_inspector_read_class(pyu_inspector *inspector, uint64_t type, pyu_class_info *info,
                                      pyu_error *error);

typedef enum pyu_member_kind {
    PYU_MEMBER_UNKNOWN = 0,        /* of another C type, or declared by another class */
    PYU_MEMBER_OBJECT = 1,         /* an address, or 0 if it is not set */
    PYU_MEMBER_OBJECT_OR_NONE = 2, /* an address, or 0 for None */
    PYU_MEMBER_SIGNED = 3,
    PYU_MEMBER_UNSIGNED = 4,
    PYU_MEMBER_BOOL = 5,
    PYU_MEMBER_DOUBLE = 6,
} pyu_member_kind;

typedef struct pyu_member {
    uint64_t bits;
    pyu_member_kind kind;
} pyu_member;

/* What a member descriptor, such as one of __slots__, gives for this object. */
PYU_API bool pyu_inspector_read_member(pyu_inspector *inspector, uint64_t descriptor,
                                       uint64_t object, pyu_member *member, pyu_error *error);

/* ---- NumPy's arrays and scalars ---- */

typedef enum pyu_array_form {
    PYU_ARRAY_NONE = 0, /* any other object, and an instance of a subclass */
    PYU_ARRAY_NDARRAY = 1,
    PYU_ARRAY_SCALAR = 2,
} pyu_array_form;

typedef struct pyu_array_info {
    uint64_t data; /* the address of the first element */
    /* A length and a stride for each dimension. A negative stride wraps round. They last until the
     * inspector's next call. */
    const uint64_t *axes;
    size_t dimensions;
    uint64_t item_size;
    uint64_t dtype; /* that object, or 0 for a scalar */
    pyu_array_form form;
    uint32_t kind; /* the letter dtype.kind, or 0 for a dtype that is not a classic one */
} pyu_array_info;

typedef struct pyu_element {
    /* A bool, an integer (sign-extended), a count of time units, an object's address, or how many
     * characters a string has. */
    uint64_t word;
    double real, imaginary;
} pyu_element;

PYU_API bool pyu_inspector_read_array(pyu_inspector *inspector, uint64_t object,
                                      pyu_array_info *info, pyu_error *error);
/* What lies at `address`, in the dtype of `object`. Records and the like are PYU_UNSUPPORTED. */
PYU_API bool pyu_inspector_read_element(pyu_inspector *inspector, uint64_t object, uint64_t address,
                                        pyu_element *element, pyu_error *error);
/* The PYU_PART_TEXT or PYU_PART_FULL_TEXT of an array with the dtype of `object` and these
 * elements. Without dimensions, it is that of a scalar. */
PYU_API bool pyu_inspector_read_view_text(pyu_inspector *inspector, uint64_t object, uint64_t data,
                                          const uint64_t *axes, size_t dimensions, pyu_part part,
                                          pyu_contents *contents, pyu_error *error);

/* ---- What code tells of its source, to check a file against ---- */

typedef struct pyu_outlines pyu_outlines;

typedef struct pyu_code_line {
    uint64_t code; /* from a catalog of the same stop */
    int32_t line;
} pyu_code_line;

/* The source of one instruction. Columns count bytes of UTF-8 from 0, and exclude the end. */
typedef struct pyu_source_span {
    int32_t end_line, column, end_column;
} pyu_source_span;

typedef struct pyu_outline {
    int32_t first_line, last_line;
    /* Each item is like repr, and ends in a newline. A tuple gives its first 1,000 items. */
    const char *names; /* of globals, attributes and local variables */
    size_t names_size;
    const char *constants;
    size_t constants_size;
    const pyu_source_span *spans; /* those that start on the line; none before 3.11 */
    size_t span_count;
} pyu_outline;

PYU_API bool pyu_outlines_take(const pyu_runtime *runtime, const pyu_code_line *places,
                               size_t count, pyu_outlines **outlines, pyu_error *error);
/* NULL if the code at that index of `places` could not be read. */
PYU_API const pyu_outline *pyu_outlines_get(const pyu_outlines *outlines, size_t index);
PYU_API void pyu_outlines_destroy(pyu_outlines *outlines);

/* ---- Code and positions in it, for breakpoints and steps ----
 *
 * Bytecode is counted in units of two bytes. A line event is what sys.settrace would report. */

typedef struct pyu_codes pyu_codes;

typedef struct pyu_found_code {
    uint64_t address;
    uint32_t name, file; /* strings; the name is qualified on every version */
    int32_t first_line, last_line;
    bool is_function; /* not the body of a module or of a class */
} pyu_found_code;

typedef struct pyu_codes_info {
    pyu_catalog catalog;
    const pyu_found_code *codes;
    size_t code_count;
} pyu_codes_info;

/* The code objects whose file and last name end in these texts: `root` and those nested in it, or
 * with a `root` of 0 all in the process, which reads its whole heap. */
PYU_API bool pyu_codes_find(const pyu_runtime *runtime, uint64_t root, const char *file_end,
                            const char *name_end, pyu_codes **codes, pyu_error *error);
PYU_API void pyu_codes_destroy(pyu_codes *codes);
PYU_API const pyu_codes_info *pyu_codes_describe(const pyu_codes *codes);

/* A decoded copy of one code object's instructions. It may outlive the stop and the runtime. */
typedef struct pyu_bytecode pyu_bytecode;

typedef struct pyu_bytecode_info {
    uint64_t start; /* the address of unit 0 */
    uint64_t gate;  /* a byte that is read when a frame of this code starts or resumes */
    uint32_t unit_count;
    bool is_copied;           /* a thread may run its own copy of the bytecode */
    bool stores_before_fetch; /* a frame may name an instruction before that is read */
} pyu_bytecode_info;

/* Fails with PYU_UNSUPPORTED if the JIT has replaced an instruction. */
PYU_API bool pyu_bytecode_open(const pyu_runtime *runtime, uint64_t code, pyu_bytecode **bytecode,
                               pyu_error *error);
PYU_API void pyu_bytecode_destroy(pyu_bytecode *bytecode);
PYU_API const pyu_bytecode_info *pyu_bytecode_describe(const pyu_bytecode *bytecode);
/* Whether the same code object is still at its address. */
PYU_API bool pyu_bytecode_is_current(const pyu_bytecode *bytecode, const pyu_runtime *runtime);
/* PYU_NO_LINE if the unit has none, or is out of range. */
PYU_API int32_t pyu_bytecode_line(const pyu_bytecode *bytecode, int32_t unit);
/* The first line from this one on that has an instruction, or PYU_NO_LINE. */
PYU_API int32_t pyu_bytecode_next_line(const pyu_bytecode *bytecode, int32_t line);
/* Whether there is a line event as a frame goes from `previous`, or from -1 at its start, to
 * `unit`. It is false within one instruction, so a position may be seen twice. */
PYU_API bool pyu_bytecode_starts_line(const pyu_bytecode *bytecode, int32_t previous, int32_t unit);

/* The instruction that ran last, when `unit` is fetched and the frame names `stored`. The frame may
 * be behind: a C compiler can put a short instruction's store after the next fetch. */
PYU_API int32_t pyu_bytecode_find_previous(const pyu_bytecode *bytecode, int32_t stored,
                                           int32_t unit);

enum { PYU_NEVER_SILENT = -1, PYU_MAY_BE_SILENT = -2 };

/* An instruction at which a line event can happen. */
typedef struct pyu_line_entry {
    int32_t unit;
    /* For a caller that cannot know the previous unit: this one is reached with no event exactly
     * when the frame's last entry on the line was that unit. Or one of the two constants. */
    int32_t silent_after;
} pyu_line_entry;

/* Those of a line, or with PYU_NO_LINE the one that each call passes first, where a later pass
 * counts as silent. They last until the next call. */
PYU_API bool pyu_bytecode_find_entries(pyu_bytecode *bytecode, int32_t line,
                                       const pyu_line_entry **entries, size_t *count,
                                       pyu_error *error);

typedef struct pyu_position {
    uint64_t frame, code;
    uint64_t start; /* of the bytecode that this frame runs */
    uint64_t field; /* where the frame stores its position, at nearly every instruction */
    uint64_t tid;   /* as in pyu_thread, but 0 before 3.11 */
    uint32_t field_size;
    uint32_t thread; /* its index in a snapshot of the same stop */
    int32_t unit;    /* -1 before the first */
    /* 3.11 and 3.12: the next instruction, if this one runs it too with no store; else -1. */
    int32_t fused_unit;
} pyu_position;

/* Of a frame at a known address. It leaves `tid` 0 and `thread` PYU_NONE. */
PYU_API bool pyu_position_read(const pyu_runtime *runtime, uint64_t frame, pyu_position *position,
                               pyu_error *error);
/* Finds the frames of `code` on all threads' stacks, or with 0 the innermost frame of each thread
 * that may be running Python. It stores up to `capacity`, and counts them all. */
PYU_API bool pyu_positions_find(const pyu_runtime *runtime, uint64_t code, pyu_position *positions,
                                size_t capacity, size_t *count, pyu_error *error);
/* Whether the JIT is on. The code that it compiles fetches no bytecode. */
PYU_API bool pyu_runtime_has_jit(const pyu_runtime *runtime);
/* For a stop between the fetch of an instruction and the store of its position: all later reads
 * see the frame at this unit. NULL ends that, and must be given before the target runs. */
PYU_API void pyu_runtime_assume_position(pyu_runtime *runtime, const pyu_position *position);

/* ---- Exceptions as they are set, for breakpoints ---- */

typedef struct pyu_raise_fields {
    uint64_t thread_state;
    uint64_t gil_holder; /* where the running thread's state is stored; 0 if free-threaded */
    /* Offsets in a thread state. With `is_instance` it holds only the value, and the other two are
     * offsets in that. */
    uint32_t type, value, traceback;
    bool is_instance;
} pyu_raise_fields;

/* `thread` is an index in a snapshot of the same stop. If there is none, the addresses are 0. */
PYU_API bool pyu_raise_fields_find(const pyu_runtime *runtime, uint32_t thread,
                                   pyu_raise_fields *fields, pyu_error *error);

/* ---- Steps: which words to watch, and what each access to them means ---- */

typedef enum pyu_step_kind {
    PYU_STEP_OVER, /* to the frame's next line, or its caller's */
    PYU_STEP_INTO, /* to the thread's next line */
    PYU_STEP_OUT,  /* until the frame has returned or raised */
} pyu_step_kind;

typedef enum pyu_step_state {
    PYU_STEP_RUNNING,
    PYU_STEP_AT_LINE,
    PYU_STEP_RETURNED,
    PYU_STEP_RAISED,
    PYU_STEP_CLOSED,    /* a generator was closed, and did not run again */
    PYU_STEP_NO_FRAMES, /* the thread has left its last frame */
} pyu_step_state;

typedef struct pyu_watch {
    uint64_t address;
    uint32_t size;
    bool with_reads;
} pyu_watch;

typedef struct pyu_step {
    pyu_step_state state;
    uint32_t watch_count; /* at most the number of registers */
    const pyu_watch *watches;
    uint64_t frame;        /* the one that is followed */
    uint64_t value;        /* the object that was returned */
    uint64_t instructions; /* grows with each bytecode instruction that is seen to start */
    int32_t passed_unit;   /* of the line, if that has been fused with the one before; else -1 */
    bool single_steps;     /* registers are short: also advance after each machine instruction */
    bool in_any_thread;    /* hits in other threads count too, since they may resume a generator */
    bool has_moved;        /* one has, and is followed from now on */
} pyu_step;

typedef struct pyu_stepper pyu_stepper;

/* `frame` is one of that thread's. It reads the frame's position, which may be an assumed one, and
 * `is_behind` says that this is a `passed_unit`. The stepper outlives the inspector. */
PYU_API bool pyu_stepper_open(pyu_inspector *inspector, const pyu_runtime *runtime, size_t thread,
                              uint64_t frame, pyu_step_kind kind, uint32_t registers,
                              bool is_behind, pyu_stepper **stepper, pyu_error *error);
PYU_API void pyu_stepper_destroy(pyu_stepper *stepper);
/* Call it with no position assumed: before the target runs, and at each hit of the last answer's
 * watches, until the state is no longer PYU_STEP_RUNNING. The answer lasts until the next. */
PYU_API bool pyu_stepper_advance(pyu_stepper *stepper, const pyu_runtime *runtime,
                                 const pyu_step **step, pyu_error *error);

/* ---- Native frames, which the debugger unwinds ---- */

/* An anchor is an address in the native frame that runs a Python frame, or 0 if none is known.
 * Before 3.10 it is this instead: each Python frame has one call of the evaluation function. */
enum { PYU_ANCHOR_BY_COUNT = 1 };

typedef struct pyu_native_frame {
    uint64_t stack_start, stack_end; /* its stack pointer, and its caller's */
    const char *function, *module;   /* UTF-8, or NULL if unknown */
    bool in_interpreter;             /* its module is the one that holds the runtime */
} pyu_native_frame;

typedef struct pyu_native_stack {
    size_t struct_size;
    const pyu_native_frame *frames; /* innermost first */
    size_t count;
    bool is_whole;       /* the unwind reached the start of the thread */
    bool shows_plumbing; /* keep the frames by which the interpreter makes calls */
} pyu_native_stack;

typedef struct pyu_merged_frame {
    uint32_t python; /* an index, or PYU_NONE for a native frame */
    uint32_t native; /* an index; for a Python frame, of the one that runs it, or PYU_NONE */
} pyu_merged_frame;

/* Stores the frames of both kinds, innermost first, and returns how many. No Python frame is left
 * out. `frames` needs room for `count + native->count`. A `native` that breaks the rules for
 * `struct_size` counts as empty. */
PYU_API size_t pyu_merge_frames(const uint64_t *anchors, size_t count,
                                const pyu_native_stack *native, pyu_merged_frame *frames);

/* Fills `stack` for a stopped thread, whose ids are as in pyu_thread. What it points to must last
 * until the next call. False ends the run as interrupted. It must not call the sampler, or write
 * more than the `struct_size` bytes that `stack` arrives with. */
typedef bool (*pyu_unwind)(void *context, uint64_t tid, uint64_t pthread, pyu_native_stack *stack);

/* ---- The tasks of a stopped target ---- */

typedef struct pyu_tasks pyu_tasks;

typedef enum pyu_task_kind {
    PYU_TASK_ASYNCIO = 0,
    PYU_TASK_TRIO = 1,
    PYU_TASK_GREENLET = 2,
} pyu_task_kind;

/* A task of any kind. */
typedef struct pyu_asyncio_task {
    uint64_t address;
    uint64_t pthread; /* of the thread that runs its loop; 0 if none does, or it is unknown */
    int64_t interpreter;
    uint32_t name, problem;                  /* strings, or PYU_NONE */
    uint32_t first_frame, frame_count;       /* its part of the view's frames, innermost first */
    uint32_t first_awaiter, awaiter_count;   /* its part of the view's awaiters */
    uint32_t first_variable, variable_count; /* its part of the view's variables */
    bool is_running;
} pyu_asyncio_task;

typedef enum pyu_cycle_end {
    PYU_CYCLE_NONE = 0,
    PYU_CYCLE_DEADLOCK = 1,
    PYU_CYCLE_MAY_END = 2, /* by a timeout or a cancellation */
    PYU_CYCLE_UNKNOWN = 3, /* the view's `wait_problem` says why */
} pyu_cycle_end;

/* What an asyncio task waits for, beyond the tasks that it awaits. */
typedef struct pyu_task_wait {
    uint64_t lock;      /* the address of an asyncio.Lock, or 0 */
    uint32_t name;      /* the lock's: a string, or PYU_NONE */
    uint32_t ownership; /* a pyu_ownership; PYU_OWNERSHIP_NONE while the lock changes hands */
    uint32_t holder;    /* the index of a task, or PYU_NONE */
    uint32_t taken_at;  /* the location of the holder's `async with`, or PYU_NONE */
    /* A task that this one waits for, and that waits for this one in the end; or PYU_NONE. */
    uint32_t next_in_cycle;
    uint32_t cycle_end;   /* a pyu_cycle_end */
    bool has_global_name; /* no other object has that name */
} pyu_task_wait;

typedef struct pyu_tasks_view {
    const pyu_catalog *catalog;
    const pyu_asyncio_task *tasks;
    size_t task_count;
    const uint32_t *frames; /* locations */
    size_t frame_count;
    const uint32_t *awaiters; /* indices of tasks */
    size_t awaiter_count;
    const pyu_variable *variables;
    size_t variable_count;
    const char *problem;   /* NULL, or why tasks may be missing: the first of `kind_problems` */
    const uint32_t *kinds; /* a pyu_task_kind for each task */
    uint64_t loaded_kinds; /* 1 << each kind that was asked for, and whose library is loaded */
    /* For each pyu_task_kind: NULL, or why some or all of those tasks may be missing. */
    const char *const *kind_problems;
    size_t kind_count;
    /* For each task: which of its awaiter's trio nurseries it is in, from 1 for the outermost; or
     * 0. */
    const uint32_t *nurseries;
    const char *wait_problem;   /* NULL, or why awaiters or waits may be missing */
    const pyu_task_wait *waits; /* one for each task */
} pyu_tasks_view;

/* Reads every unfinished task of every interpreter. One that cannot be read whole gets a problem
 * and fails nothing else. `options` may be NULL. */
PYU_API bool pyu_tasks_take(const pyu_runtime *runtime, const pyu_snapshot_options *options,
                            pyu_tasks **tasks, pyu_error *error);
PYU_API const pyu_tasks_view *pyu_tasks_describe(const pyu_tasks *tasks);
PYU_API void pyu_tasks_destroy(pyu_tasks *tasks);

/* To find parked greenlets, pyu_tasks_take reads the whole heap of a target that has loaded that
 * library. This does that part beforehand, so that a later stop can be short. It reads `process`,
 * and passes over the pages that were never used. Unless `is_running`, the target must stay stopped
 * until its tasks are taken. */
typedef struct pyu_greenlet_search pyu_greenlet_search;

PYU_API bool pyu_greenlet_search_take(const pyu_runtime *runtime, pyu_process *process,
                                      bool is_running, pyu_greenlet_search **search,
                                      pyu_error *error);
/* For a stopped target: whether the greenlets that were made since the search began can be found
 * too. If not, tasks that are taken with it have a problem that says so. */
PYU_API bool pyu_greenlet_search_is_current(const pyu_runtime *runtime,
                                            const pyu_greenlet_search *search);
PYU_API void pyu_greenlet_search_destroy(pyu_greenlet_search *search);

/* ---- Profiles ---- */

typedef struct pyu_profile pyu_profile;

/* Stacks form a tree. A stack is named by its innermost node; a parent comes before its child. */
typedef struct pyu_node {
    uint32_t parent; /* the caller's node, or PYU_NONE */
    uint32_t location;
} pyu_node;

typedef struct pyu_profile_thread {
    uint64_t tid;
    int64_t interpreter;
    uint32_t name; /* a string, or PYU_NONE */
    uint32_t is_main;
    uint64_t pthread;
} pyu_profile_thread;

typedef struct pyu_count {
    uint32_t thread, node;
    uint64_t samples;
} pyu_count;

typedef struct pyu_profile_view {
    const pyu_catalog *catalog;
    const pyu_node *nodes;
    size_t node_count;
    const pyu_profile_thread *threads;
    size_t thread_count;
    const pyu_count *counts; /* one for each distinct thread and stack */
    size_t count_count;
    const char *order_problem; /* NULL, or why the order in time is lost; the counts are whole */
    const char *task_problem;  /* NULL, or why tasks may not be under their awaiters */
} pyu_profile_view;

PYU_API const pyu_profile_view *pyu_profile_describe(const pyu_profile *profile);
/* With PYU_TASKS_ALL: the most waiting tasks that gave no sample at one tick, for lack of a known
 * thread or because their class cannot be read. */
PYU_API uint64_t pyu_profile_omitted_tasks(const pyu_profile *profile);
/* Where tasks were asked for: 1 << each pyu_task_kind that the target uses, and that was not
 * followed. That is so of greenlets, and of a release of trio whose layout is not known. */
PYU_API uint64_t pyu_profile_omitted_task_kinds(const pyu_profile *profile);
PYU_API void pyu_profile_destroy(pyu_profile *profile);

/* A thread's samples of one stack in a row. A tick without a sample of that thread ends a run. */
typedef struct pyu_run {
    uint32_t thread, node;
    uint64_t samples;
    /* Nanoseconds from the start of the profile, less those for which ticks held the target. No
     * time between the two is kept. */
    uint64_t first, last;
} pyu_run;

/* Reads one thread's runs in order. Beyond 64 KiB a profile keeps them in a file without a name, in
 * TMPDIR or /tmp. The profile must outlive the reader, and have no order_problem. */
typedef struct pyu_runs pyu_runs;

PYU_API bool pyu_runs_open(const pyu_profile *profile, uint32_t thread, pyu_runs **runs,
                           pyu_error *error);
/* The batch is good until the next call. A count of 0 is the end. */
PYU_API bool pyu_runs_next(pyu_runs *runs, const pyu_run **batch, size_t *count, pyu_error *error);
PYU_API void pyu_runs_destroy(pyu_runs *runs);

/* ---- Holding a local process still, without a debugger ---- */

typedef enum pyu_hold_result {
    PYU_HOLD_KEPT = 0,    /* the work ran, and the thread stood still throughout */
    PYU_HOLD_BROKEN = 1,  /* the thread got away, before the work or during it; try again */
    PYU_HOLD_REFUSED = 2, /* the thread cannot be held in this way, and the work did not run */
} pyu_hold_result;

typedef void (*pyu_work)(void *context);

/* One way to keep the target still. An implementation has this as a member. */
typedef struct pyu_hold {
    /* Holds the thread that this host calls `tid`, runs `work`, and lets go. It may hold more than
     * that thread, and may run the work on another thread than the caller's. A `tid` of 0 names no
     * thread in particular. */
    pyu_hold_result (*run)(struct pyu_hold *hold, uint64_t tid, pyu_work work, void *context);
} pyu_hold;

/* Stops that the caller makes itself, as with ptrace. Between them the process runs free. */
typedef struct pyu_stops {
    pyu_hold thread;
    pyu_hold process; /* stops every thread, starting with the one that is named */
    /* Whether the program has exited or called exec. */
    bool (*has_ended)(const struct pyu_stops *stops);
    uint64_t held_nanoseconds; /* each stop adds to it */
} pyu_stops;

/* Runs `work`, on another thread, while no Python stack can change. Unless `all_threads` is set, it
 * stops one thread or none where that is enough. If a hold is broken, the work runs again. */
PYU_API bool pyu_runtime_hold(const pyu_runtime *runtime, const pyu_process *process,
                              pyu_stops *stops, bool all_threads, pyu_work work, void *context,
                              pyu_error *error);

/* ---- Sampling ---- */

/* The debugger runs the target, and a thread of the sampler's own paces the ticks. When that thread
 * needs a stop, or is done, it sends SIGSTOP, which the debugger must report and not pass on:
 *
 *     do {
 *         pyu_sampler_resuming(sampler);
 *         causes = let the target run until it stops;
 *     } while (pyu_sampler_stopped(sampler, causes) == PYU_ENDING_NONE);
 *
 * If something else stopped the target first, a request may be left over, and would freeze the
 * target after a detach. While pyu_sampler_unanswered is true, go round again with only that
 * thread resumed. It takes the signal before it runs an instruction.
 */
typedef struct pyu_sampler pyu_sampler;

typedef enum pyu_stopping {
    PYU_STOPPING_AS_NEEDED = 0, /* only for stacks that no cheaper read can give exactly */
    PYU_STOPPING_ALWAYS = 1,
    PYU_STOPPING_NEVER = 2, /* nor is a thread preempted; doubtful stacks are dropped */
} pyu_stopping;

/* When a thread's stack counts. */
typedef enum pyu_mode {
    PYU_MODE_WALL = 0,      /* always */
    PYU_MODE_CPU = 1,       /* while it runs or is ready to; needs the direct reader */
    PYU_MODE_GIL = 2,       /* while it holds the GIL */
    PYU_MODE_EXCEPTION = 3, /* while it raises or handles an exception */
} pyu_mode;

/* Any but the first rules out PYU_STOPPING_NEVER. */
typedef enum pyu_task_choice {
    PYU_TASKS_NONE = 0,
    PYU_TASKS_RUNNING = 1, /* a running asyncio task shows under the tasks that await it */
    PYU_TASKS_ALL = 2,     /* and each waiting task that is above no other is a sample too */
} pyu_task_choice;

typedef struct pyu_thread_id {
    uint64_t tid, pthread; /* as in pyu_thread */
} pyu_thread_id;

typedef struct pyu_sampler_options {
    size_t struct_size;
    uint64_t ticks; /* 0 for no limit */
    double seconds; /* from the first tick; 0 for no limit */
    double rate;    /* ticks in a second of the target's running; may be infinite */
    pyu_stopping stopping;
    /* The direct reader behind the runtime's memory. With NULL, every tick is a stop, and memory is
     * read only within the sampler's functions, on their caller's thread. */
    const pyu_process *process;
    /* Asks for a stop where the sampler has no thread to signal. It is called from any thread, and
     * again if no stop follows. It must not call the sampler. */
    void (*request_stop)(void *context);
    void *context;
    pyu_mode mode;
    const pyu_thread_id *threads; /* with a count of 0, every thread is sampled */
    size_t thread_count;
    /* Optional: adds native frames, and makes every tick a stop. It is called with `context`,
     * within pyu_sampler_stopped. */
    pyu_unwind unwind;
    pyu_task_choice tasks;
    /* Without `process`: the id of a target on this Linux host that the caller traces, so that it
     * can be signalled all the same. Otherwise 0. */
    uint64_t local_pid;
    /* The share of wall time, up to 1, for which ticks may hold the target. Past it the rate falls.
     * 0 for no limit. */
    double max_pause;
    /* Optional, with `process`: the sampler makes its stops with these, and the target runs free
     * even where a function asks for it stopped. No signal is sent, and `request_stop` only tells
     * that the run has ended. Any callback may then be called from another thread, and `unwind` is
     * called just after a stop of the whole process. */
    pyu_stops *stops;
} pyu_sampler_options;

enum {
    PYU_STOP_REQUESTED = 1, /* a SIGSTOP, or what request_stop brings about */
    PYU_STOP_OTHER = 2,     /* a breakpoint, another signal, an exit; both can happen at once */
};

typedef enum pyu_ending {
    PYU_ENDING_NONE = 0,
    PYU_ENDING_COUNT = 1,
    PYU_ENDING_DURATION = 2,
    PYU_ENDING_INTERRUPT = 3,
    PYU_ENDING_ERROR = 4,
    PYU_ENDING_OUTSIDE = 5, /* a stop that the sampler did not ask for */
} pyu_ending;

typedef struct pyu_sampler_summary {
    uint64_t ticks, samples, empty;
    uint64_t rejected[PYU_FAULT_SLOTS];
    uint64_t stops;              /* those that took a tick */
    uint64_t nanoseconds;        /* from the first tick to the last */
    uint64_t paused_nanoseconds; /* the part of that time for which ticks held the target */
    pyu_ending ending;
    uint64_t skipped;       /* stacks that the mode left out */
    uint64_t marred_ticks;  /* ticks at which some stack was rejected */
    uint64_t partial_ticks; /* ticks at which the list of threads could not be read whole */
    uint64_t preemptions;   /* ticks that took a processor from a thread, and no stop */
    uint64_t slowed_ticks;  /* ticks after which max_pause lowered the rate */
} pyu_sampler_summary;

/* The target must be stopped. The runtime and the process must outlive the sampler. */
PYU_API bool pyu_sampler_create(const pyu_runtime *runtime, const pyu_sampler_options *options,
                                pyu_sampler **sampler, pyu_error *error);
PYU_API void pyu_sampler_destroy(pyu_sampler *sampler);
PYU_API void pyu_sampler_resuming(pyu_sampler *sampler);
/* Takes the tick that was waiting for this stop, if any. `causes` holds PYU_STOP_ flags. */
PYU_API pyu_ending pyu_sampler_stopped(pyu_sampler *sampler, uint32_t causes);
/* `tid` is 0 for a request that went through request_stop. */
PYU_API bool pyu_sampler_unanswered(pyu_sampler *sampler, uint64_t *tid);
/* After the run has ended: makes an unanswered request to this thread of a local target. */
PYU_API void pyu_sampler_stop_thread(pyu_sampler *sampler, uint64_t tid);

/* These three may be called from any thread, at any time. */
PYU_API bool pyu_sampler_is_slowed(const pyu_sampler *sampler); /* by max_pause, just now */
PYU_API void pyu_sampler_interrupt(pyu_sampler *sampler);
PYU_API void pyu_sampler_progress(pyu_sampler *sampler, uint64_t *ticks, uint64_t *samples);

/* These three are for when the run has ended. */
PYU_API const pyu_sampler_summary *pyu_sampler_describe(const pyu_sampler *sampler);
/* NULL, or the cause of PYU_ENDING_ERROR. */
PYU_API const pyu_error *pyu_sampler_failure(const pyu_sampler *sampler);
/* Call it once. `same_program` says that the target has neither exited nor called exec. */
PYU_API bool pyu_sampler_take_profile(pyu_sampler *sampler, bool same_program,
                                      pyu_profile **profile, pyu_error *error);

/* ---- Tachyon files: CPython's binary profiles, format version 1 ---- */

enum { PYU_TACHYON_MAX_DEPTH = 256, PYU_TACHYON_MAX_SAMPLES = 1000000000 };

/* A deeper stack keeps its innermost frames, under an outermost one of this name. */
#define PYU_TACHYON_CUT_MARKER "<truncated>"

typedef struct pyu_tachyon_info {
    size_t struct_size;
    double interval;         /* the seconds that a tick stands for; 0 if unknown */
    uint32_t python_version; /* as sys.hexversion, less its lowest byte; 0 if unknown */
    pyu_mode mode;
    bool has_mode;
    bool has_order; /* false if the times of the runs are made up */
} pyu_tachyon_info;

typedef struct pyu_tachyon_source {
    size_t struct_size;
    uint64_t size; /* of the file */
    void *context;
    /* Reads all `size` bytes, or returns false. It is never asked for any past the file's end. */
    bool (*read)(void *context, uint64_t offset, void *buffer, size_t size);
    bool (*cancelled)(void *context); /* optional, as in pyu_target */
} pyu_tachyon_source;

/* Reads a file of either byte order, plain or compressed, and leaves out its empty stacks. Memory
 * and time are bounded by the file's size, whatever it claims. A failure's message calls the file
 * "it"; a truncated, damaged or foreign one is PYU_CORRUPT. `info` may be NULL. */
PYU_API bool pyu_tachyon_read(const pyu_tachyon_source *source, pyu_profile **profile,
                              pyu_tachyon_info *info, pyu_error *error);

/* A file is the header, each body in turn, and the tail. The header comes last of all, so a caller
 * that cannot seek must hold the bodies, or encode twice: equal calls give equal bytes. */
typedef struct pyu_tachyon_writer pyu_tachyon_writer;

/* Good until the writer's next call. It may be empty. */
typedef struct pyu_span {
    const void *data;
    size_t size;
} pyu_span;

/* The view must outlive the writer, which does not use its counts. No two of its threads may share
 * both tid and interpreter. After any failure the writer can only be destroyed. */
PYU_API bool pyu_tachyon_writer_create(const pyu_profile_view *view, const pyu_tachyon_info *info,
                                       pyu_tachyon_writer **writer, pyu_error *error);
PYU_API void pyu_tachyon_writer_destroy(pyu_tachyon_writer *writer);
/* Takes the next runs, in time order within each thread. The node PYU_NONE is an empty stack. A
 * call does a bounded amount of work, and stores how many runs it has finished, perhaps none. Pass
 * the rest next. */
PYU_API bool pyu_tachyon_encode(pyu_tachyon_writer *writer, const pyu_run *runs, size_t count,
                                size_t *used, pyu_span *body, pyu_error *error);
PYU_API bool pyu_tachyon_finish(pyu_tachyon_writer *writer, pyu_span *header, pyu_span *tail,
                                pyu_error *error);

#ifdef __cplusplus
}
#endif

#endif
