/* pathlib's POSIX paths. They cache their text only once it is asked for, so it is built here. */
#include "objects/str.h"
#include "repr/calls.h"

enum { MAX_PATH = 4096 };

typedef struct path {
    uint32_t points[MAX_PATH];
    size_t length;
    uint64_t given; /* characters, with those that an absolute segment has replaced */
} path;

/* As posixpath.join does. */
static bool join(pyu_printer *printer, uint64_t segment, path *joined) {
    pyu_str str;
    if (!pyu_locate_str(printer->objects, segment, &str, "the path", &printer->error))
        return false;
    if (!pyu_expect(printer, segment, str.length < MAX_PATH - joined->given))
        return false;
    joined->given += str.length + 1;
    for (uint64_t i = 0; i < str.length; i++) {
        uint32_t point = 0;
        if (!pyu_peek(printer, str.data + i * str.width, &point, str.width))
            return false;
        if (i == 0 && point == '/')
            joined->length = 0;
        else if (i == 0 && joined->length && joined->points[joined->length - 1] != '/')
            joined->points[joined->length++] = '/';
        joined->points[joined->length++] = point;
    }
    return true;
}

/* Drops empty parts and dots. POSIX gives exactly two leading slashes a meaning of their own. */
static void normalise(path *text) {
    uint32_t *points = text->points;
    size_t slashes = 0;
    while (slashes < text->length && points[slashes] == '/')
        slashes++;
    size_t root = slashes > 2 ? 1 : slashes;
    size_t kept = root;
    for (size_t start = slashes, end = start; start < text->length; start = ++end) {
        while (end < text->length && points[end] != '/')
            end++;
        if (end == start || (end == start + 1 && points[start] == '.'))
            continue;
        if (kept > root)
            points[kept++] = '/';
        memmove(points + kept, points + start, (end - start) * sizeof *points);
        kept += end - start;
    }
    if (!kept)
        points[kept++] = '.';
    text->length = kept;
}

static bool put_segments(pyu_printer *printer, const pyu_sequence *segments) {
    path text = {.length = 0};
    for (uint64_t i = 0; i < segments->count; i++) {
        uint64_t segment = 0;
        if (!pyu_peek_item(printer, segments, i, &segment) || !join(printer, segment, &text))
            return false;
    }
    normalise(&text);
    return pyu_put_points(printer, text.points, text.length);
}

bool pyu_put_path(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t list = 0;
    pyu_sequence segments;
    /* From 3.12 a path keeps its arguments as they were given. */
    return (pyu_require_attribute(printer, object, "_raw_paths", &list) ||
            (pyu_can_go_on(printer) && pyu_require_attribute(printer, object, "_parts", &list))) &&
           pyu_locate_sequence(printer->objects, list, &segments, &printer->error) &&
           pyu_put_short_type_name(printer, class->type.address) && pyu_put(printer, "(") &&
           put_segments(printer, &segments) && pyu_close_call(printer, object, class);
}
