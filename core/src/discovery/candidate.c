/* Proving that an address holds a CPython runtime, and of which version. */
#include "discovery/runtime.h"
#include "objects/dict.h"

uint64_t pyu_find_symbol(const pyu_target *target, const char *name) {
    uint64_t address = 0;
    return target->lookup && target->lookup(target->context, name, &address, 1) ? address : 0;
}

/* The main interpreter must lead back to the runtime, so that a copy of a runtime proves nothing.
 * `*interpreter` is 0 for a runtime that has none. */
static bool follow_pointers(pyu_object_reader *objects, uint64_t runtime, uint64_t *interpreter,
                            pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    const char *what = "the runtime";
    if (!pyu_read_field(objects, runtime, layout->runtime_main_interpreter, interpreter, what,
                        error))
        return false;
    if (!*interpreter)
        return true;
    bool leads_back = false;
    uint64_t word = 0;
    if (layout->published) { /* it lies inside the runtime */
        leads_back = *interpreter - runtime < (uint64_t)layout->runtime_size;
    } else if (pyu_has(layout->interp_runtime)) {
        if (!pyu_read_field(objects, *interpreter, layout->interp_runtime, &word, what, error))
            return false;
        leads_back = word == runtime;
    } else { /* 3.8 has no link to the runtime, but its threads link to their interpreter */
        if (!pyu_read_field(objects, *interpreter, layout->interp_threads, &word, what, error) ||
            (word && !pyu_read_field(objects, word, layout->thread_interp, &word, what, error)))
            return false;
        leads_back = word == *interpreter;
    }
    return leads_back || pyu_fail_corrupt(error, what, runtime, "has a foreign interpreter");
}

static bool read_hexversion(pyu_object_reader *objects, uint64_t interpreter, uint64_t *version,
                            pyu_error *error) {
    uint64_t sys = 0;
    uint64_t number = 0;
    return pyu_read_field(objects, interpreter, objects->layout->interp_sysdict, &sys, "sys",
                          error) &&
           pyu_dict_get(objects, sys, "hexversion", &number, error) &&
           (!number || pyu_read_unsigned(objects, number, version, error));
}

/* To 3.12, Py_TRACE_REFS starts each object with two links of a list of all objects, which moves
 * every other field. The dict of `sys` shows it: it is in that list, and its moved type leads to
 * `type`, which is its own type. */
static bool find_traced_objects(pyu_object_reader *objects, uint64_t interpreter, bool *found,
                                pyu_error *error) {
    enum { NEXT_OBJECT = 0, PREVIOUS_OBJECT = 8, LINKS_SIZE = 16 };
    int32_t type_place = objects->layout->object_type + LINKS_SIZE;
    const char *what = "sys";
    uint64_t sys = 0;
    uint64_t word = 0;
    uint64_t metatype = 0;
    if (!pyu_read_field(objects, interpreter, objects->layout->interp_sysdict, &sys, what, error) ||
        !pyu_read_field(objects, sys, NEXT_OBJECT, &word, what, error) ||
        !pyu_read_field(objects, word, PREVIOUS_OBJECT, &word, what, error))
        return !pyu_error_is_fatal(error);
    if (word != sys)
        return true;
    if (!pyu_read_field(objects, sys, type_place, &word, what, error) ||
        !pyu_read_field(objects, word, type_place, &metatype, what, error) ||
        !pyu_read_field(objects, metatype, type_place, &word, what, error))
        return !pyu_error_is_fatal(error);
    *found = word == metatype;
    return true;
}

static void refuse_traced_objects(pyu_candidate *candidate) {
    candidate->status = PYU_CANDIDATE_REFUSED;
    (void)PYU_FAIL(&candidate->refusal, PYU_UNSUPPORTED, 0,
                   "this CPython was built with Py_TRACE_REFS (--with-trace-refs), which changes "
                   "the layout of every object and is not supported");
}

typedef struct findings {
    bool consistent, traces_objects;
    uint64_t interpreter, version;
} findings;

static bool try_layout(const pyu_target *target, uint64_t address, const pyu_layout *layout,
                       findings *found, pyu_error *error) {
    pyu_object_reader objects = pyu_object_reader_open(target, layout);
    *found = (findings){0};
    found->consistent = follow_pointers(&objects, address, &found->interpreter, error);
    bool ok = found->consistent &&
              (layout->published || !found->interpreter ||
               read_hexversion(&objects, found->interpreter, &found->version, error));
    ok = ok || !pyu_error_is_fatal(error);
    if (ok && found->consistent && found->interpreter && !layout->published && !found->version)
        ok = find_traced_objects(&objects, found->interpreter, &found->traces_objects, error);
    pyu_object_reader_free(&objects);
    return ok;
}

static void conclude(pyu_candidate *candidate, const findings *found) {
    if (found->consistent)
        candidate->status = found->interpreter ? PYU_CANDIDATE_LIVE : PYU_CANDIDATE_DORMANT;
}

static void adopt_version(pyu_candidate *candidate, uint64_t version) {
    candidate->version_known = version >> 16 == candidate->layout.version >> 16;
    if (candidate->version_known &&
        !pyu_layout_for_version((uint32_t)version, false, &candidate->layout, &candidate->refusal))
        candidate->status = PYU_CANDIDATE_REFUSED;
}

/* Without a sys module, only the exported symbols tell the version. */
static bool judge_by_symbols(pyu_memory_reader *reader, pyu_candidate *candidate,
                             pyu_error *error) {
    const pyu_target *target = reader->target;
    if (pyu_find_symbol(target, "PyModule_Create2TraceRefs")) {
        refuse_traced_objects(candidate);
        return true;
    }
    uint64_t version = 0;
    uint64_t place = pyu_find_symbol(target, "Py_Version");
    if (place && !pyu_read_word(reader, place, &version, "the version", error))
        version = 0;
    if (version >> 24 == 3 && !pyu_layout_for_version((uint32_t)version, false, &candidate->layout,
                                                      &candidate->refusal)) {
        candidate->status = PYU_CANDIDATE_REFUSED;
        return true;
    }
    for (size_t i = pyu_layout_count(); i-- > 0;) {
        candidate->layout = pyu_layout_table(i);
        if (candidate->layout.published ||
            !pyu_find_symbol(target, candidate->layout.marker_symbol))
            continue;
        /* A newer version without its cookie: the symbols are those of another file. */
        if (version >> 24 == 3 && version >> 16 > candidate->layout.version >> 16)
            return true;
        findings found;
        if (!try_layout(target, candidate->address, &candidate->layout, &found, error))
            return false;
        conclude(candidate, &found);
        if (found.consistent)
            adopt_version(candidate, version);
        return true;
    }
    return true;
}

static bool judge_unpublished(pyu_memory_reader *reader, bool named, pyu_candidate *candidate,
                              pyu_error *error) {
    for (size_t i = 0; i < pyu_layout_count(); i++) {
        candidate->layout = pyu_layout_table(i);
        if (candidate->layout.published)
            break;
        findings found;
        if (!try_layout(reader->target, candidate->address, &candidate->layout, &found, error))
            return false;
        if (found.traces_objects) {
            refuse_traced_objects(candidate);
            return true;
        }
        if (found.version >> 16 == candidate->layout.version >> 16) {
            conclude(candidate, &found);
            adopt_version(candidate, found.version);
            return true;
        }
    }
    return !named || judge_by_symbols(reader, candidate, error);
}

bool pyu_examine_candidate(const pyu_target *target, uint64_t address, bool named,
                           pyu_candidate *candidate, pyu_error *error) {
    *candidate = (pyu_candidate){.address = address};
    pyu_memory_reader reader = pyu_memory_reader_open(target, false);
    uint8_t copy[PYU_DEBUG_OFFSETS_SIZE];
    if (!pyu_read(&reader, address, copy, sizeof copy, "the runtime", error) ||
        !pyu_is_debug_offsets(copy))
        return judge_unpublished(&reader, named, candidate, error);

    candidate->version_known = true;
    if (!pyu_layout_from_debug_offsets(copy, &candidate->layout, &candidate->refusal)) {
        candidate->status = PYU_CANDIDATE_REFUSED;
        return true;
    }
    findings found;
    if (!try_layout(target, address, &candidate->layout, &found, error))
        return false;
    conclude(candidate, &found);
    return true;
}
