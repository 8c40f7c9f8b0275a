#include "core_notes.h"

#include <gelf.h>
#include <string.h>

/* Offsets in the kernel's elf_prstatus and elf_prpsinfo, which all 64-bit machines share. */
enum { STATUS_SIGNAL = 12, STATUS_TID = 32, STATUS_REGISTERS = 112, INFO_PID = 24 };
enum { WORD = 8, FILES_HEADER = 2 * WORD, FILES_ROW = 3 * WORD };

typedef struct note {
    const char *bytes;
    size_t size;
} note;

/* 0 past the end of the note. */
static uint64_t field(note from, size_t offset, size_t size) {
    uint64_t value = 0;
    if (offset + size <= from.size)
        memcpy(&value, from.bytes + offset, size);
    return value;
}

static bool add_thread(pyu_core_notes *notes, note status, unsigned machine) {
    if (status.size < STATUS_REGISTERS)
        return true;
    pyu_core_thread thread = {.tid = field(status, STATUS_TID, 4)};
    const pyu_architecture *architecture = pyu_architecture_of(machine);
    if (architecture) {
        uint64_t *words = thread.registers.words;
        for (size_t i = 0; i < architecture->count; i++)
            words[i] = field(status, STATUS_REGISTERS + i * WORD, WORD);
        for (; thread.call_count < architecture->call_count; thread.call_count++)
            thread.call[thread.call_count] = words[architecture->call[thread.call_count]];
        if (architecture->thread_pointer)
            thread.thread_pointer = words[architecture->thread_pointer];
    }
    if (!notes->threads.count)
        notes->signal = (uint32_t)field(status, STATUS_SIGNAL, 2);
    return PYU_PUSH(notes->threads, thread);
}

static void add_auxiliary_vector(pyu_core_notes *notes, note vector) {
    for (size_t at = 0; at < vector.size; at += 2 * WORD) {
        uint64_t type = field(vector, at, WORD);
        if (type == AT_ENTRY)
            notes->entry_point = field(vector, at + WORD, WORD);
        else if (type == AT_SYSINFO_EHDR)
            notes->vdso = field(vector, at + WORD, WORD);
    }
}

/* A count, the size of a page, a row for each mapping, and then their names. */
static bool add_mappings(pyu_core_notes *notes, note files) {
    uint64_t count = field(files, 0, WORD);
    if (files.size < FILES_HEADER || count > (files.size - FILES_HEADER) / FILES_ROW)
        return true;
    size_t names = FILES_HEADER + count * FILES_ROW;
    const char *name = files.bytes + names;
    for (size_t row = FILES_HEADER; row < names; row += FILES_ROW) {
        const char *end = memchr(name, 0, (size_t)(files.bytes + files.size - name));
        if (!end)
            break;
        pyu_core_mapping mapping = {
            .start = field(files, row, WORD),
            .end = field(files, row + WORD, WORD),
            .offset = field(files, row + 2 * WORD, WORD) * field(files, WORD, WORD),
            .path = name,
        };
        if (mapping.start < mapping.end && !PYU_PUSH(notes->mappings, mapping))
            return false;
        name = end + 1;
    }
    return true;
}

/* A thread's notes follow its status. */
static bool add_note(pyu_core_notes *notes, GElf_Word type, note contents, unsigned machine) {
    size_t threads = notes->threads.count;
    if (type == NT_PRSTATUS)
        return add_thread(notes, contents, machine);
    if (type == NT_FILE)
        return add_mappings(notes, contents);
    if (type == NT_PRPSINFO)
        notes->pid = field(contents, INFO_PID, 4);
    else if (type == NT_AUXV)
        add_auxiliary_vector(notes, contents);
    else if (type == NT_SIGINFO && threads == 1)
        notes->signal = (uint32_t)field(contents, 0, 4);
    else if (type == NT_ARM_TLS && threads)
        notes->threads.items[threads - 1].thread_pointer = field(contents, 0, WORD);
    return true;
}

static bool is_owner(note name, const char *owner) {
    return name.size >= strlen(owner) && memcmp(name.bytes, owner, strlen(owner)) == 0;
}

bool pyu_core_notes_add(pyu_core_notes *notes, Elf_Data *segment, unsigned machine) {
    const char *bytes = segment->d_buf;
    GElf_Nhdr header;
    size_t name_at = 0;
    size_t contents_at = 0;
    for (size_t at = 0; (at = gelf_getnote(segment, at, &header, &name_at, &contents_at));) {
        note name = {bytes + name_at, header.n_namesz};
        note contents = {bytes + contents_at, header.n_descsz};
        if (contents_at > segment->d_size || contents.size > segment->d_size - contents_at)
            break; /* libelf's check overflows for a size near 2^32 */
        if ((is_owner(name, "CORE") || is_owner(name, "LINUX")) &&
            !add_note(notes, header.n_type, contents, machine))
            return false;
    }
    return true;
}

void pyu_core_notes_free(pyu_core_notes *notes) {
    free(notes->threads.items);
    free(notes->mappings.items);
}
