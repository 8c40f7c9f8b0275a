#include "core_file.h"

#include "base/error.h"
#include "core_notes.h"
#include "sorted_ranges.h"

#include <gelf.h>
#include <string.h>

enum { MAX_SEGMENTS = 1 << 22 };

struct pyu_core {
    Elf *elf;
    const char *bytes;
    size_t length;
    size_t note_bytes; /* read so far */
    pyu_memory files;
    PYU_ARRAY(pyu_core_segment) segments;
    pyu_core_notes notes;
    pyu_core_info info;
};

/* The index of the first segment that starts above the address. */
static size_t segment_after(const pyu_core *core, uint64_t address) {
    return pyu_range_after(core->segments.items, core->segments.count, sizeof(pyu_core_segment),
                           address);
}

/* Reads as much as has one source, and returns how much; 0 if the first byte has none. */
static size_t read_part(const pyu_core *core, const pyu_memory *files, uint64_t address,
                        char *buffer, size_t size) {
    size_t next = segment_after(core, address);
    if (next > 0 && address < core->segments.items[next - 1].end) {
        const pyu_core_segment *segment = &core->segments.items[next - 1];
        uint64_t at = address - segment->start;
        if (at < segment->kept) {
            size = pyu_min(size, segment->kept - at);
            memcpy(buffer, core->bytes + segment->offset + at, size);
            return size;
        }
        /* Only constant data that was left out on purpose is still right in its own file. */
        if (segment->is_writable || at < segment->dumped)
            return 0;
        size = pyu_min(size, segment->end - address);
    } else if (next < core->segments.count) { /* gcore writes no segment for such data */
        size = pyu_min(size, core->segments.items[next].start - address);
    }
    return files && files->read && files->read(files->context, address, buffer, size) ? size : 0;
}

static bool read_all(const pyu_core *core, const pyu_memory *files, uint64_t address, char *buffer,
                     size_t size) {
    if (size > UINT64_MAX - address)
        return false;
    for (size_t done = 0; done < size;) {
        size_t part = read_part(core, files, address + done, buffer + done, size - done);
        if (!part)
            return false;
        done += part;
    }
    return true;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    const pyu_core *core = context;
    return read_all(core, &core->files, address, buffer, size);
}

static bool read_dumped(void *context, uint64_t address, void *buffer, size_t size) {
    return read_all(context, NULL, address, buffer, size);
}

static uint64_t bytes_kept(const pyu_core *core, const GElf_Phdr *header) {
    return pyu_min(header->p_filesz, core->length - pyu_min(header->p_offset, core->length));
}

static bool add_segment(pyu_core *core, const GElf_Phdr *header) {
    if (!header->p_memsz || header->p_memsz > UINT64_MAX - header->p_vaddr)
        return true;
    pyu_core_segment segment = {
        .start = header->p_vaddr,
        .end = header->p_vaddr + header->p_memsz,
        .offset = header->p_offset,
        .dumped = pyu_min(header->p_filesz, header->p_memsz),
        .kept = pyu_min(bytes_kept(core, header), header->p_memsz),
        .is_writable = header->p_flags & PF_W,
        .is_executable = header->p_flags & PF_X,
    };
    return PYU_PUSH(core->segments, segment);
}

static bool add_notes(pyu_core *core, const GElf_Phdr *header) {
    /* Segments that overlap must not multiply the work. */
    size_t size = pyu_min(bytes_kept(core, header), core->length - core->note_bytes);
    core->note_bytes += size;
    Elf_Data *data =
        size ? elf_getdata_rawchunk(core->elf, (int64_t)header->p_offset, size, ELF_T_NHDR) : NULL;
    return !data || pyu_core_notes_add(&core->notes, data, core->info.machine);
}

static int by_start(const void *left, const void *right) {
    const pyu_core_segment *a = left;
    const pyu_core_segment *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool read_segments(pyu_core *core, pyu_error *error) {
    GElf_Phdr header;
    for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(core->elf, i, &header); i++) {
        if ((header.p_type == PT_LOAD && !add_segment(core, &header)) ||
            (header.p_type == PT_NOTE && !add_notes(core, &header)))
            return PYU_FAIL_MEMORY(error);
    }
    if (!core->segments.count)
        return PYU_FAIL(error, PYU_CORRUPT, 0, "its table of segments is damaged or cut off");
    qsort(core->segments.items, core->segments.count, sizeof *core->segments.items, by_start);
    return true;
}

static bool read_core(pyu_core *core, int descriptor, pyu_error *error) {
    (void)elf_version(EV_CURRENT);
    core->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!core->elf || !gelf_getehdr(core->elf, &header) || header.e_type != ET_CORE)
        return PYU_FAIL(error, PYU_CORRUPT, 0, "its ELF header is damaged or cut off");
    core->info.machine = header.e_machine;
    core->info.pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    core->info.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    if (core->info.pointer_size != 8 || core->info.big_endian)
        return true; /* libpyunwind says why it cannot read it */
    core->bytes = elf_rawfile(core->elf, &core->length);
    if (!core->bytes)
        return PYU_FAIL(error, PYU_SYSTEM, 0, "it cannot be mapped: %s", elf_errmsg(-1));
    return read_segments(core, error);
}

bool pyu_core_open(int descriptor, const pyu_memory *files, pyu_core **core, pyu_error *error) {
    *core = NULL;
    pyu_core *opened = calloc(1, sizeof *opened);
    if (!opened)
        return PYU_FAIL_MEMORY(error);
    if (!read_core(opened, descriptor, error)) {
        pyu_core_destroy(opened);
        return false;
    }
    if (files)
        opened->files = *files;
    pyu_core_info *info = &opened->info;
    const pyu_core_notes *notes = &opened->notes;
    info->memory = (pyu_memory){.context = opened, .read = read_memory};
    info->dumped = (pyu_memory){.context = opened, .read = read_dumped};
    info->segments = opened->segments.items;
    info->segment_count = opened->segments.count;
    info->mappings = notes->mappings.items;
    info->mapping_count = notes->mappings.count;
    info->threads = notes->threads.items;
    info->thread_count = notes->threads.count;
    info->pid = notes->pid;
    info->entry_point = notes->entry_point;
    info->vdso = notes->vdso;
    info->signal = notes->signal;
    *core = opened;
    return true;
}

const pyu_core_info *pyu_core_describe(const pyu_core *core) {
    return &core->info;
}

void pyu_core_destroy(pyu_core *core) {
    if (!core)
        return;
    free(core->segments.items);
    pyu_core_notes_free(&core->notes);
    (void)elf_end(core->elf);
    free(core);
}
