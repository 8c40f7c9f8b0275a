#include "symbolizer.h"

#include "sorted_ranges.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SCOPES = 128, MAX_NESTING = 256, MAX_OVERLAPS = 16, START_SIZE = 42 };

static int by_start(const void *left, const void *right) {
    const pyu_code_range *a = left;
    const pyu_code_range *b = right;
    if (a->start != b->start)
        return a->start > b->start ? 1 : -1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void sort(pyu_code_ranges *ranges) {
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
}

static const pyu_code_range *find_range(const pyu_code_ranges *ranges, uint64_t address) {
    size_t after = pyu_range_after(ranges->items, ranges->count, sizeof *ranges->items, address);
    for (size_t back = 1; back <= pyu_min(after, MAX_OVERLAPS); back++) {
        if (address < ranges->items[after - back].end)
            return &ranges->items[after - back];
    }
    return NULL;
}

/* Of several names for a function, the public one with the fewest underscores is best known. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name) {
    uint64_t is_public = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    return is_public << 32 | (UINT32_MAX - strspn(name, "_"));
}

static bool index_symbols(pyu_symbolizer *self) {
    int count = dwfl_module_getsymtab(self->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(self->module, i, &symbol, &start, &section, NULL, NULL);
        if (name && !symbol.st_size && strcmp(name, "_start") == 0)
            symbol.st_size = START_SIZE; /* which an old glibc does not give */
        if (!name || !*name || section == SHN_UNDEF || !symbol.st_size ||
            GELF_ST_TYPE(symbol.st_info) == STT_OBJECT || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        pyu_code_range range = {start, start + symbol.st_size, rank_of(&symbol, name), name, 0};
        if (!PYU_PUSH(self->symbols, range))
            return false;
    }
    sort(&self->symbols);
    return true;
}

static bool add_ranges(Dwarf_Die *scope, pyu_code_ranges *ranges) {
    pyu_code_range range = {.scope = dwarf_dieoffset(scope)};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &range.start, &range.end)) > 0;) {
        /* Code that the linker discarded is at 0. */
        if (range.start && range.start < range.end && !PYU_PUSH(*ranges, range))
            return false;
    }
    return true;
}

static bool index_units(pyu_symbolizer *self) {
    self->dwarf = dwfl_module_getdwarf(self->module, &self->bias);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         self->dwarf && dwarf_get_units(self->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        if (!add_ranges(&root, &self->units))
            return false;
    }
    sort(&self->units);
    return true;
}

typedef struct scopes {
    Dwarf_Die functions[MAX_SCOPES]; /* outermost first */
    size_t count;
} scopes;

static bool is_container(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type;
}

static bool is_function(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static bool add_children(Dwarf_Die *parent, unsigned depth, pyu_code_ranges *ranges) {
    Dwarf_Die child;
    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return true;
    do {
        int tag = dwarf_tag(&child);
        if ((is_function(tag) || tag == DW_TAG_lexical_block) && !add_ranges(&child, ranges))
            return false;
        if (is_container(tag) && !add_children(&child, depth + 1, ranges))
            return false;
    } while (dwarf_siblingof(&child, &child) == 0);
    return true;
}

/* NULL when memory runs out. */
static const pyu_code_ranges *children_of(pyu_symbolizer *self, Dwarf_Die *scope) {
    Dwarf_Off offset = dwarf_dieoffset(scope);
    size_t index = pyu_map_get(&self->children_by_scope, offset, 0);
    if (index == PYU_NONE) {
        index = self->children.count;
        if (!PYU_PUSH(self->children, (pyu_code_ranges){0}) ||
            !add_children(scope, 0, &self->children.items[index]) ||
            !pyu_map_put(&self->children_by_scope, offset, 0, index))
            return NULL;
        sort(&self->children.items[index]);
    }
    return &self->children.items[index];
}

/* dwarf_getscopes fails where link-time optimization has inlined from another unit. */
static bool find_scopes(pyu_symbolizer *self, Dwarf_Die scope, Dwarf_Addr address, scopes *found) {
    for (unsigned depth = 0; depth < MAX_NESTING && found->count < MAX_SCOPES; depth++) {
        const pyu_code_ranges *children = children_of(self, &scope);
        if (!children)
            return false;
        const pyu_code_range *child = find_range(children, address);
        if (!child || !dwarf_offdie(self->dwarf, child->scope, &scope))
            break;
        if (is_function(dwarf_tag(&scope)))
            found->functions[found->count++] = scope;
    }
    return true;
}

static bool is_mangled(const char *name) {
    return name && strncmp(name, "_Z", 2) == 0;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word if_absent) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : if_absent;
}

/* Only a mangled name has its namespace and class. */
static const char *name_of(Dwarf_Die *function, const char *symbol) {
    const char *linked = text_of(function, DW_AT_linkage_name);
    if (is_mangled(linked))
        return linked;
    const char *name = text_of(function, DW_AT_name);
    return name && !is_mangled(symbol) ? name : symbol;
}

/* The C++ library is loaded only for a stack that has C++ in it. */
static char *demangle(const char *name) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return NULL;
    char *(*demangler)(const char *, char *, size_t *, int *) = NULL;
    *(void **)&demangler = dlsym(library, "__cxa_demangle");
    int status = 0;
    char *plain = demangler ? demangler(name, NULL, NULL, &status) : NULL;
    (void)dlclose(library);
    return plain;
}

char *pyu_plain_symbol(const char *name) {
    char *copy = strndup(name, strcspn(name, "@")); /* a symbol's version follows */
    char *plain = is_mangled(copy) ? demangle(copy) : NULL;
    if (!plain)
        return copy;
    free(copy);
    return plain;
}

static char *copy_file(const char *folder, const char *file) {
    /* libdw has put a relative folder before the files that lie directly in it. */
    bool is_whole = !folder || file[0] == '/' || strncmp(file, folder, strlen(folder)) == 0;
    char *path = NULL;
    return asprintf(&path, "%s%s%s", is_whole ? "" : folder, is_whole ? "" : "/", file) < 0 ? NULL
                                                                                            : path;
}

typedef struct place {
    const char *folder, *file;
    int line;
} place;

static bool add_frame(pyu_source_frames *frames, const char *function, place at) {
    if (!PYU_PUSH(*frames, ((pyu_source_frame){.line = at.line})))
        return false;
    pyu_source_frame *frame = &frames->items[frames->count - 1];
    return (!function || (frame->function = pyu_plain_symbol(function))) &&
           (!at.file || at.line <= 0 || (frame->file = copy_file(at.folder, at.file)));
}

static place place_at(Dwarf_Die *unit, Dwarf_Addr address) {
    place at = {.folder = text_of(unit, DW_AT_comp_dir)};
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    if (row && dwarf_lineno(row, &at.line) == 0)
        at.file = dwarf_linesrc(row, NULL, NULL);
    return at;
}

static place place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined) {
    place at = {.folder = text_of(unit, DW_AT_comp_dir),
                .line = (int)pyu_min(number_of(inlined, DW_AT_call_line, 0), INT_MAX)};
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        at.file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file, SIZE_MAX), NULL, NULL);
    return at;
}

bool pyu_symbolizer_load(pyu_symbolizer *symbolizer) {
    if (!symbolizer->module || symbolizer->is_indexed)
        return true;
    symbolizer->is_indexed = true;
    return index_symbols(symbolizer) && index_units(symbolizer);
}

bool pyu_symbolize(pyu_symbolizer *symbolizer, uint64_t address, bool with_source,
                   pyu_source_frames *frames) {
    if (!pyu_symbolizer_load(symbolizer))
        return false;
    const pyu_code_range *symbol = find_range(&symbolizer->symbols, address);
    const char *name = symbol ? symbol->name : NULL;
    Dwarf_Addr linked = address - symbolizer->bias;
    const pyu_code_range *range = find_range(&symbolizer->units, linked);
    Dwarf_Die unit;
    if (!range || !dwarf_offdie(symbolizer->dwarf, range->scope, &unit))
        return add_frame(frames, name, (place){0});

    scopes found = {.count = 0};
    if (!find_scopes(symbolizer, unit, linked, &found))
        return false;
    place at = with_source ? place_at(&unit, linked) : (place){0};
    for (size_t i = found.count; i > 1; i--) {
        Dwarf_Die *inlined = &found.functions[i - 1];
        if (!add_frame(frames, name_of(inlined, NULL), at))
            return false;
        if (with_source)
            at = place_of_call(&unit, inlined);
    }
    return add_frame(frames, found.count ? name_of(&found.functions[0], name) : name, at);
}

void pyu_symbolizer_free(pyu_symbolizer *symbolizer) {
    free(symbolizer->symbols.items);
    free(symbolizer->units.items);
    for (size_t i = 0; i < symbolizer->children.count; i++)
        free(symbolizer->children.items[i].items);
    free(symbolizer->children.items);
    pyu_map_clear(&symbolizer->children_by_scope);
}

void pyu_source_frames_free(pyu_source_frames *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].function);
        free(frames->items[i].file);
    }
    free(frames->items);
}
