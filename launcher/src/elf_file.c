#include "elf_file.h"

#include "symbolizer.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* The address that the file's first byte was linked for. */
static bool find_link_address(Elf *elf, uint64_t *address) {
    GElf_Phdr segment;
    for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            *address = segment.p_vaddr - segment.p_offset;
            return true;
        }
    }
    return false;
}

static bool has_name(Elf *elf, size_t strings, size_t offset, const char *name) {
    const char *text = elf_strptr(elf, strings, offset);
    return text && strcmp(text, name) == 0;
}

static bool find_section(Elf *elf, const char *name, uint64_t *address) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
            has_name(elf, names, header.sh_name, name)) {
            *address = header.sh_addr;
            return true;
        }
    }
    return false;
}

static bool find_symbol(Elf *elf, GElf_Word table_type, const char *name, uint64_t *address) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != table_type)
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; table && i < INT_MAX && gelf_getsym(table, i, &symbol); i++) {
            if (symbol.st_shndx != SHN_UNDEF &&
                has_name(elf, header.sh_link, symbol.st_name, name)) {
                *address = symbol.st_value;
                return true;
            }
        }
    }
    return false;
}

bool pyu_elf_lookup(int descriptor, uint64_t start, const char *name, uint64_t *address) {
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    uint64_t linked = 0;
    uint64_t value = 0;
    bool found = elf && find_link_address(elf, &linked) &&
                 (name[0] == '.' ? find_section(elf, name, &value)
                                 : find_symbol(elf, SHT_DYNSYM, name, &value) ||
                                       find_symbol(elf, SHT_SYMTAB, name, &value));
    (void)elf_end(elf);
    *address = start + (value - linked);
    return found;
}

static const char *find_variable(Elf *elf, uint64_t value, uint64_t *offset) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; table && i < INT_MAX && gelf_getsym(table, i, &symbol); i++) {
            *offset = value - symbol.st_value;
            if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
                *offset < symbol.st_size)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
        }
    }
    return NULL;
}

bool pyu_elf_variable_at(int descriptor, uint64_t start, uint64_t address, char *name,
                         size_t capacity, uint64_t *offset) {
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    uint64_t linked = 0;
    const char *symbol = elf && find_link_address(elf, &linked)
                             ? find_variable(elf, address - start + linked, offset)
                             : NULL;
    char *plain = symbol ? pyu_plain_symbol(symbol) : NULL;
    bool found = plain && snprintf(name, capacity, "%s", plain) > 0;
    free(plain);
    (void)elf_end(elf);
    return found;
}
