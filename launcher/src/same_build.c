#include "same_build.h"

#include "base/array.h"

#include <gelf.h>
#include <string.h>

enum { COMPARED_BYTES = 1024 };

typedef struct comparison {
    const pyu_memory *memory;
    const char *file;
    size_t length;
    pyu_build_match match;
} comparison;

static void compare(comparison *both, uint64_t offset, uint64_t address, uint64_t size) {
    char mapped[COMPARED_BYTES];
    size = pyu_min(pyu_min(size, sizeof mapped), both->length - pyu_min(offset, both->length));
    if (size && both->match != PYU_BUILD_OTHER &&
        both->memory->read(both->memory->context, address, mapped, size))
        both->match = memcmp(mapped, both->file + offset, size) ? PYU_BUILD_OTHER : PYU_BUILD_SAME;
}

/* The notes hold the build id. A file without one still has its own table of segments. */
static void compare_segments(comparison *both, Elf *elf, uint64_t start) {
    /* Stripping changes the ELF header. */
    const uint64_t skipped = sizeof(Elf64_Ehdr);
    uint64_t bias = 0;
    bool has_bias = false;
    GElf_Phdr segment;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && !has_bias) {
            bias = start - (segment.p_vaddr - segment.p_offset);
            has_bias = true;
            uint64_t end = pyu_min(segment.p_offset + segment.p_filesz, COMPARED_BYTES);
            compare(both, skipped, start + skipped, end - pyu_min(skipped, end));
        } else if (segment.p_type == PT_NOTE && has_bias) {
            compare(both, segment.p_offset, bias + segment.p_vaddr, segment.p_filesz);
        }
    }
}

pyu_build_match pyu_compare_build(int descriptor, uint64_t start, const pyu_memory *memory) {
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    comparison both = {.memory = memory, .match = PYU_BUILD_NOT_ELF};
    if (elf_kind(elf) == ELF_K_ELF && (both.file = elf_rawfile(elf, &both.length))) {
        both.match = PYU_BUILD_UNKNOWN;
        compare_segments(&both, elf, start);
    }
    (void)elf_end(elf);
    return both.match;
}
