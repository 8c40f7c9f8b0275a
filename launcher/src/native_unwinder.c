#include "native_unwinder.h"

#include "base/error.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ANY_THREAD = 1, MAX_STACK_SWITCHES = 16, PROBLEM_SIZE = 512 };
/* libdw ends at a pc of 0, though a signal can strike there. This stands in for it. */
enum { NULL_PC = 1 };

/* What the unwind table says of a frame's caller. */
typedef enum step_kind {
    STEP_BY_RULE,
    STEP_BY_GUESS,      /* there is no table, so libdw follows the frame pointer */
    STEP_OUT_OF_SIGNAL, /* to where the signal struck, which is no return address */
    STEP_NONE,          /* the thread started here */
} step_kind;

/* What one address means. */
typedef struct code_site {
    uint32_t first, count; /* of the unwinder's `sources` */
    step_kind step;
} code_site;

typedef struct walk {
    pyu_registers registers;
    const pyu_memory *memory;
    size_t most;
    bool with_source;
    bool is_out_of_memory;
    bool must_restart;
    step_kind step;      /* from the last frame */
    uint64_t unreadable; /* an address that this step wanted, or 0 */
    size_t stack_switches;
    char problem[PROBLEM_SIZE];
} walk;

struct pyu_unwinder {
    const pyu_architecture *architecture;
    Elf64_Ehdr header; /* from which libdw learns the machine */
    Elf *elf;
    pyu_module_table modules;
    pyu_map site_index; /* by address, and whether with source */
    PYU_ARRAY(code_site) sites;
    pyu_source_frames sources;
    PYU_ARRAY(pyu_unwound_frame) frames;
    walk walk;
};

#define GIVE_UP(walk, ...) ((void)snprintf((walk)->problem, PROBLEM_SIZE, __VA_ARGS__), false)

static pid_t list_no_threads(Dwfl *dwfl, void *context, void **thread) {
    (void)dwfl, (void)context, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t tid, void *context, void **thread) {
    (void)dwfl, (void)tid;
    *thread = context;
    return true;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context) {
    (void)dwfl;
    walk *state = &((pyu_unwinder *)context)->walk;
    if (!state->memory->read(state->memory->context, address, word, sizeof *word)) {
        state->unreadable = pyu_max(address, 1);
        return false;
    }
    if (state->step == STEP_OUT_OF_SIGNAL && !*word)
        *word = NULL_PC;
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
    const pyu_unwinder *self = context;
    const pyu_architecture *architecture = self->architecture;
    const uint64_t *words = self->walk.registers.words;
    Dwarf_Word numbered[PYU_MOST_REGISTERS];
    for (size_t i = 0; i < architecture->dwarf_count; i++)
        numbered[i] = words[architecture->by_dwarf_number[i]];
    dwfl_thread_state_register_pc(thread, words[architecture->pc]);
    return dwfl_thread_state_registers(thread, 0, architecture->dwarf_count, numbered);
}

static step_kind step_by(Dwfl_Module *module, Dwarf_CFI *(*table_of)(Dwfl_Module *, Dwarf_Addr *),
                         uint64_t address) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI *table = module ? table_of(module, &bias) : NULL;
    Dwarf_Frame *rules = NULL;
    if (!table || dwarf_cfi_addrframe(table, address - bias, &rules) != 0)
        return STEP_BY_GUESS;
    bool is_signal = false;
    int return_address = dwarf_frame_info(rules, NULL, NULL, &is_signal);
    Dwarf_Op room[3], *rule = NULL;
    size_t length = 0;
    bool is_undefined =
        dwarf_frame_register(rules, return_address, room, &rule, &length) == 0 && rule && !length;
    free(rules);
    if (is_undefined)
        return STEP_NONE;
    return is_signal ? STEP_OUT_OF_SIGNAL : STEP_BY_RULE;
}

static bool find_site(pyu_unwinder *self, pyu_module *module, uint64_t address, code_site *site) {
    bool with_source = self->walk.with_source;
    uint32_t index = pyu_map_get(&self->site_index, address, with_source);
    if (index != PYU_NONE) {
        *site = self->sites.items[index];
        return true;
    }
    site->first = (uint32_t)self->sources.count;
    if (!pyu_symbolize(&module->symbolizer, address, with_source, &self->sources))
        return false;
    site->count = (uint32_t)self->sources.count - site->first;
    site->step = step_by(module->symbolizer.module, dwfl_module_eh_cfi, address);
    if (site->step == STEP_BY_GUESS)
        site->step = step_by(module->symbolizer.module, dwfl_module_dwarf_cfi, address);
    return PYU_PUSH(self->sites, *site) &&
           pyu_map_put(&self->site_index, address, with_source, self->sites.count - 1);
}

static bool add_frames(pyu_unwinder *self, pyu_module *module, pyu_unwound_frame frame,
                       bool is_return_address) {
    code_site site;
    /* A call can be the last instruction of its line, or of its function. */
    if (!find_site(self, module, frame.pc - is_return_address, &site))
        return false;
    self->walk.step = site.step;
    frame.module = module->path;
    for (size_t i = 0; i < site.count && self->frames.count < self->walk.most; i++) {
        const pyu_source_frame *source = &self->sources.items[site.first + i];
        frame.function =
            site.step == STEP_OUT_OF_SIGNAL ? "<signal handler called>" : source->function;
        frame.file = source->file;
        frame.line = source->line;
        if (!PYU_PUSH(self->frames, frame))
            return false;
    }
    return true;
}

/* A stack grows down, except where a signal handler or a coroutine has one of its own. */
static bool makes_progress(pyu_unwinder *self, pyu_unwound_frame frame) {
    if (!self->frames.count)
        return true;
    const pyu_unwound_frame *callee = &self->frames.items[self->frames.count - 1];
    return frame.sp > callee->sp || ((frame.sp != callee->sp || frame.pc != callee->pc) &&
                                     ++self->walk.stack_switches <= MAX_STACK_SWITCHES);
}

static bool run_out(walk *state) {
    state->is_out_of_memory = true;
    return false;
}

/* A call through a bad pointer has run nothing, so the return address is where the call put it.
 * Has libdw start again from the caller. */
static bool undo_bad_call(pyu_unwinder *self, Dwfl_Frame *step, pyu_unwound_frame frame) {
    walk *state = &self->walk;
    const pyu_architecture *architecture = self->architecture;
    frame.pc = frame.pc == NULL_PC ? 0 : frame.pc;
    state->step = STEP_BY_RULE;
    if (!PYU_PUSH(self->frames, frame))
        return run_out(state);
    uint64_t *words = state->registers.words;
    for (unsigned i = 0; i < architecture->dwarf_count; i++)
        (void)dwfl_frame_reg(step, i, &words[architecture->by_dwarf_number[i]]);
    uint64_t caller = words[architecture->link];
    if (!architecture->link) {
        if (!read_word(NULL, frame.sp, &caller, self))
            return GIVE_UP(state, "the stack cannot be read at 0x%" PRIx64, frame.sp);
        words[architecture->sp] += sizeof caller;
    }
    words[architecture->pc] = caller - 1; /* libdw takes the first address as exact */
    state->must_restart = self->frames.count < state->most;
    return false;
}

/* False ends the unwind. */
static bool take_frame(pyu_unwinder *self, Dwfl_Frame *step) {
    walk *state = &self->walk;
    pyu_unwound_frame frame = {0};
    pyu_module *module = NULL;
    if (!dwfl_frame_pc(step, &frame.pc, NULL) ||
        dwfl_frame_reg(step, self->architecture->dwarf_sp, &frame.sp) != 0)
        return GIVE_UP(state, "the caller's registers cannot be recovered");
    bool is_exact = !self->frames.count || state->step == STEP_OUT_OF_SIGNAL;
    frame.pc += state->must_restart;
    state->must_restart = false;
    state->unreadable = 0;
    if (!pyu_module_table_find(&self->modules, frame.pc, &module))
        return run_out(state);
    if (!makes_progress(self, frame))
        return GIVE_UP(state, "the stack is damaged");
    if (!module && is_exact)
        return undo_bad_call(self, step, frame);
    if (!module)
        return GIVE_UP(state, "its return address, 0x%" PRIx64 ", is in no code", frame.pc);
    if (!add_frames(self, module, frame, !is_exact))
        return run_out(state);
    if (module->problem) /* to guess could skip frames, or make some up */
        return GIVE_UP(state, "%s", module->problem);
    return self->frames.count < state->most;
}

static int on_frame(Dwfl_Frame *step, void *context) {
    return take_frame(context, step) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* libdw takes a return address that is 0, or that it cannot read, for the start of the thread. */
static void explain_ending(walk *state, int result) {
    if (result == DWARF_CB_ABORT || state->step == STEP_NONE)
        return;
    if (state->step == STEP_BY_GUESS)
        (void)GIVE_UP(state, "its code has no unwind table");
    else if (state->unreadable)
        (void)GIVE_UP(state, "the stack cannot be read at 0x%" PRIx64, state->unreadable);
    else
        (void)GIVE_UP(state, "%s", result ? dwfl_errmsg(-1) : "it has no return address");
}

bool pyu_unwinder_unwind(pyu_unwinder *unwinder, const pyu_registers *registers,
                         const pyu_memory *memory, size_t most, bool with_source,
                         pyu_unwound *unwound, pyu_error *error) {
    walk *state = &unwinder->walk;
    *state =
        (walk){.registers = *registers, .memory = memory, .most = most, .with_source = with_source};
    unwinder->frames.count = 0;
    int result = 0;
    do {
        result = dwfl_getthread_frames(unwinder->modules.dwfl, ANY_THREAD, on_frame, unwinder);
    } while (result == DWARF_CB_ABORT && state->must_restart && !state->problem[0]);
    explain_ending(state, result);
    *unwound = (pyu_unwound){unwinder->frames.items, unwinder->frames.count,
                             state->problem[0] ? state->problem : NULL};
    return !state->is_out_of_memory || PYU_FAIL_MEMORY(error);
}

bool pyu_unwinder_load(pyu_unwinder *unwinder, uint64_t address, const char **module) {
    pyu_module *found = NULL;
    if (!pyu_module_table_find(&unwinder->modules, address, &found))
        return false;
    *module = found ? found->path : NULL;
    return !found || pyu_symbolizer_load(&found->symbolizer);
}

static bool start(pyu_unwinder *self, const pyu_module_source *source, pyu_error *error) {
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = list_no_threads,
                                                    .get_thread = get_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    self->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_machine = self->architecture->machine,
        .e_version = EV_CURRENT,
    };
    (void)elf_version(EV_CURRENT);
    self->elf = elf_memory((char *)&self->header, sizeof self->header);
    if (!self->elf || !pyu_module_table_init(&self->modules, source))
        return PYU_FAIL_MEMORY(error);
    return dwfl_attach_state(self->modules.dwfl, self->elf, ANY_THREAD, &callbacks, self) ||
           PYU_FAIL(error, PYU_UNSUPPORTED, 0, "libdw cannot unwind: %s", dwfl_errmsg(-1));
}

bool pyu_unwinder_create(unsigned machine, const pyu_module_source *source, pyu_unwinder **unwinder,
                         pyu_error *error) {
    *unwinder = NULL;
    const pyu_architecture *architecture = pyu_architecture_of(machine);
    if (!architecture)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "without a debugger, only x86-64 and aarch64 can be unwound");
    pyu_unwinder *created = calloc(1, sizeof *created);
    if (!created)
        return PYU_FAIL_MEMORY(error);
    created->architecture = architecture;
    if (!start(created, source, error)) {
        pyu_unwinder_destroy(created);
        return false;
    }
    *unwinder = created;
    return true;
}

void pyu_unwinder_destroy(pyu_unwinder *unwinder) {
    if (!unwinder)
        return;
    pyu_module_table_free(&unwinder->modules);
    (void)elf_end(unwinder->elf);
    pyu_map_clear(&unwinder->site_index);
    free(unwinder->sites.items);
    pyu_source_frames_free(&unwinder->sources);
    free(unwinder->frames.items);
    free(unwinder);
}
