#include "module_table.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BUILD_ID = 64 };
#define DEBUG_FOLDER "/usr/lib/debug"

static int hand_over_file(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr start,
                          char **file_name, Elf **elf) {
    (void)handle, (void)name, (void)start, (void)file_name, (void)elf;
    pyu_module *module = *user_data;
    int descriptor = module->descriptor;
    module->descriptor = -1;
    return descriptor;
}

typedef struct build_id {
    const unsigned char *bytes;
    ssize_t size;
} build_id;

static int open_with_id(const pyu_module *module, const char *path, build_id wanted) {
    int descriptor = module->source->open(module->source->context, path);
    if (descriptor < 0)
        return -1;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const void *id = NULL;
    bool is_right = elf && dwelf_elf_gnu_build_id(elf, &id) == wanted.size &&
                    memcmp(id, wanted.bytes, (size_t)wanted.size) == 0;
    (void)elf_end(elf);
    if (is_right)
        return descriptor;
    (void)close(descriptor);
    return -1;
}

static int open_by_id(const pyu_module *module, build_id id) {
    char digits[2 * MAX_BUILD_ID + 1] = "";
    for (ssize_t i = 0; i < id.size; i++)
        (void)snprintf(digits + 2 * i, 3, "%02x", id.bytes[i]);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", digits, digits + 2);
    return open_with_id(module, path, id);
}

static int open_by_link(const pyu_module *module, const char *link, build_id id) {
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    if (link[0] == '/')
        return open_with_id(module, link, id);
    int descriptor = -1;
    for (size_t i = 0; descriptor < 0 && i < PYU_COUNT_OF(places); i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0],
                       (int)(module->name - module->path), module->path, places[i][1], link);
        descriptor = open_with_id(module, path, id);
    }
    return descriptor;
}

/* libdw's own search knows no root but ours, and asks servers on the network. It calls this again
 * for the file that several debug files share, once it has the module's own DWARF. */
static int find_debug_file(Dwfl_Module *handle, void **user_data, const char *name,
                           Dwarf_Addr start, const char *file_name, const char *link,
                           GElf_Word checksum, char **debug_name) {
    (void)name, (void)start, (void)file_name, (void)checksum, (void)debug_name;
    build_id id = {0};
    Dwarf_Addr address = 0;
    (void)dwfl_module_info(handle, NULL, NULL, NULL, &address, NULL, NULL, NULL);
    if (address == (Dwarf_Addr)-1) {
        id.size = dwfl_module_build_id(handle, &id.bytes, &address);
    } else {
        Dwarf *dwarf = dwfl_module_getdwarf(handle, &address);
        id.size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, (const void **)&id.bytes) : 0;
    }
    if (id.size <= 0 || id.size > MAX_BUILD_ID)
        return -1;
    int descriptor = open_by_id(*user_data, id);
    return descriptor < 0 && link ? open_by_link(*user_data, link, id) : descriptor;
}

bool pyu_module_table_init(pyu_module_table *table, const pyu_module_source *source) {
    static const Dwfl_Callbacks callbacks = {.find_elf = hand_over_file,
                                             .find_debuginfo = find_debug_file};
    *table = (pyu_module_table){.dwfl = dwfl_begin(&callbacks), .source = *source};
    return table->dwfl != NULL;
}

static bool report(pyu_module_table *table, pyu_module *module) {
    dwfl_report_begin_add(table->dwfl);
    Dwfl_Module *handle = dwfl_report_module(table->dwfl, module->path, module->start, module->end);
    if (dwfl_report_end(table->dwfl, NULL, NULL) != 0 || !handle)
        return false;
    void **user_data = NULL;
    (void)dwfl_module_info(handle, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    *user_data = module;
    module->symbolizer.module = handle;
    return true;
}

static bool add(pyu_module_table *table, const pyu_found_module *found, pyu_module **added) {
    pyu_module *module = malloc(sizeof *module);
    if (!module || !PYU_PUSH(table->modules, module)) {
        free(module);
        (void)close(found->descriptor);
        return false;
    }
    *module = (pyu_module){.start = found->start,
                           .end = found->end,
                           .descriptor = found->descriptor,
                           .source = &table->source};
    *added = module;
    if (!found->path)
        return true;
    if (!(module->path = strdup(found->path)) ||
        (found->problem && !(module->problem = strdup(found->problem))))
        return false;
    module->name = basename(module->path);
    return module->descriptor < 0 || report(table, module);
}

bool pyu_module_table_find(pyu_module_table *table, uint64_t address, pyu_module **module) {
    for (size_t i = 0; i < table->modules.count; i++) {
        *module = table->modules.items[i];
        if ((*module)->start <= address && address < (*module)->end)
            return true;
    }
    *module = NULL;
    pyu_found_module found = {.descriptor = -1};
    return !table->source.find(table->source.context, address, &found) ||
           add(table, &found, module);
}

void pyu_module_table_free(pyu_module_table *table) {
    dwfl_end(table->dwfl);
    for (size_t i = 0; i < table->modules.count; i++) {
        pyu_module *module = table->modules.items[i];
        if (module->descriptor >= 0)
            (void)close(module->descriptor);
        pyu_symbolizer_free(&module->symbolizer);
        free(module->path);
        free(module->problem);
        free(module);
    }
    free(table->modules.items);
}
