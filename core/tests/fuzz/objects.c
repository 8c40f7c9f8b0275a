/* What expressions read inside the variables of one thread. The choice is which thread. */
#include "exercise.h"

#include "base/array.h"

#include <string.h>

enum { MOST_OBJECTS = 48, MOST_ITEMS = 8, MOST_FRAMES = 4 };

typedef struct visit {
    pyu_inspector *inspector;
    pyu_hash_key key;
    uint64_t queue[MOST_OBJECTS];
    size_t count;
    bool lacks_class_dicts; /* one vain search for them is enough */
} visit;

/* The first items of a part that has addresses. Returns how many words it stored. */
static size_t read_words(visit *self, uint64_t object, pyu_part part, uint64_t *words) {
    pyu_error error;
    pyu_contents contents;
    bool ok = pyu_inspector_read_contents(self->inspector, object, part, 0, MOST_ITEMS, &contents,
                                          &error);
    CHECK(contents.size % sizeof *words == 0 && contents.size <= sizeof *words * 2 * MOST_ITEMS);
    if (contents.size)
        memcpy(words, contents.data, contents.size);
    return check_outcome(ok, &error) ? contents.size / sizeof *words : 0;
}

static void enqueue_items(visit *self, uint64_t object, pyu_part part) {
    uint64_t words[2 * MOST_ITEMS];
    size_t step = part >= PYU_PART_DICT ? 2 : 1;
    size_t count = read_words(self, object, part, words);
    for (size_t i = step - 1; i < count && self->count < MOST_OBJECTS; i += step)
        self->queue[self->count++] = words[i];
}

static void read_class(visit *self, uint64_t object) {
    pyu_error error;
    pyu_class_info info;
    pyu_member member;
    uint64_t type = 0;
    uint64_t found = 0;
    pyu_inspector *inspector = self->inspector;
    if (!check_outcome(pyu_inspector_read_field(inspector, object, PYU_FIELD_TYPE, &type, &error),
                       &error) ||
        !check_outcome(pyu_inspector_read_class(inspector, type, &info, &error), &error) ||
        self->lacks_class_dicts)
        return;
    self->lacks_class_dicts = !check_outcome(
        pyu_inspector_find_name(inspector, type, PYU_PART_CLASS_DICT, "x", 1, &found, &error),
        &error);
    if (found &&
        check_outcome(pyu_inspector_read_member(inspector, found, object, &member, &error), &error))
        CHECK(member.kind <= PYU_MEMBER_DOUBLE);
}

/* As every type, since the caller's check of the class can be misled. */
static void read_object(visit *self, uint64_t object) {
    pyu_error error;
    pyu_contents contents;
    pyu_inspector *inspector = self->inspector;
    read_class(self, object);
    for (pyu_part part = PYU_PART_INT; part <= PYU_PART_BYTEARRAY; part++) {
        bool ok = pyu_inspector_read_contents(inspector, object, part, 1, 99, &contents, &error);
        if (check_outcome(ok, &error) && part == PYU_PART_STR)
            CHECK(contents.length > 1000 ||
                  pyu_inspector_read_contents(inspector, object, PYU_PART_FULL_TEXT, 0, 0,
                                              &contents, &error));
    }
    for (pyu_part part = PYU_PART_SEQUENCE; part <= PYU_PART_ATTRIBUTES; part++)
        enqueue_items(self, object, part);
    const uint64_t hashes[] = {1, 3, pyu_hash_string(&self->key, "key", 3)};
    for (size_t i = 0; i < 2 * PYU_COUNT_OF(hashes); i++) {
        pyu_part part = i % 2 ? PYU_PART_SET : PYU_PART_DICT;
        if (!check_outcome(
                pyu_inspector_find_hash(inspector, object, part, hashes[i / 2], &contents, &error),
                &error) &&
            error.address == object && part == PYU_PART_SET)
            break;
    }
}

bool exercise_objects(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    visit self = {0};
    if (!check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error))
        return false;
    CHECK(pyu_inspector_open(runtime, &self.inspector, &error));
    CHECK(pyu_inspector_find_hash_key(self.inspector, &self.key, &error));
    const pyu_snapshot *snapshot = pyu_inspector_snapshot(self.inspector);
    if (pyu_snapshot_thread_count(snapshot)) {
        size_t index = given->choice % pyu_snapshot_thread_count(snapshot);
        CHECK(pyu_inspector_read_stack(self.inspector, index, &error));
        const pyu_thread *thread = pyu_snapshot_thread(snapshot, index);
        for (size_t i = 0; i < pyu_min(thread->frame_count, MOST_FRAMES); i++)
            enqueue_items(&self, thread->addresses[i], PYU_PART_VARIABLES);
    }
    for (size_t i = 0; i < self.count; i++)
        read_object(&self, self.queue[i]);
    pyu_inspector_destroy(self.inspector);
    pyu_runtime_destroy(runtime);
    return self.count > 0;
}
