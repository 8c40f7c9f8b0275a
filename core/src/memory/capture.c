#include "memory/capture.h"

#include "base/error.h"

#include <string.h>

/* A piece outlives its last use for a while, since a program returns to what it just did. */
enum { MAX_IDLE_READS = 16, MAX_PIECES = 1 << 18 };
/* Past this many pieces a search would make a deep walk quadratic, so they are indexed. */
enum { MAX_SEARCHED = 64 };

static bool update_index(pyu_capture *capture) {
    size_t count = capture->pieces.count;
    for (; count > MAX_SEARCHED && capture->indexed < count; capture->indexed++) {
        uint64_t address = capture->pieces.items[capture->indexed].address;
        if (!pyu_map_put(&capture->index, address, 0, capture->indexed))
            return false;
    }
    return true;
}

static void forget_index(pyu_capture *capture) {
    pyu_map_clear(&capture->index);
    capture->indexed = 0;
}

static void put_lead_first(pyu_capture *capture) {
    pyu_piece *pieces = capture->pieces.items;
    for (size_t i = 1; i < capture->pieces.count && pieces[0].address != capture->lead; i++) {
        if (pieces[i].address == capture->lead) {
            pyu_piece lead = pieces[i];
            memmove(pieces + 1, pieces, i * sizeof *pieces);
            pieces[0] = lead;
            forget_index(capture);
        }
    }
}

static bool plan(pyu_capture *capture, pyu_ranges *ranges) {
    put_lead_first(capture);
    size_t kept = 0;
    bool ok = PYU_RESERVE(*ranges, ranges->count + capture->pieces.count);
    for (size_t i = 0; i < capture->pieces.count; i++) {
        pyu_piece piece = capture->pieces.items[i];
        if (piece.next_size > piece.size) {
            free(piece.bytes);
            piece.size = piece.next_size;
            piece.bytes = malloc(piece.size);
            ok = ok && piece.bytes;
        }
        if (!ok || piece.failed || ++piece.idle_reads > MAX_IDLE_READS) {
            free(piece.bytes);
            continue;
        }
        capture->pieces.items[kept++] = piece;
        ranges->items[ranges->count++] = (pyu_range){piece.address, piece.size, piece.bytes};
    }
    if (kept < capture->pieces.count)
        forget_index(capture);
    capture->pieces.count = kept;
    capture->missed = false;
    return ok && update_index(capture);
}

static void mark_failed(pyu_capture *const *captures, size_t index) {
    while (index >= (*captures)->pieces.count)
        index -= (*captures++)->pieces.count;
    (*captures)->pieces.items[index].failed = true;
}

bool pyu_captures_refresh(pyu_reader *reader, pyu_capture *const *captures, size_t count,
                          pyu_ranges *scratch, pyu_error *error) {
    scratch->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!plan(captures[i], scratch))
            return PYU_FAIL_MEMORY(error);
    }
    for (size_t done = 0; done < scratch->count; done++) {
        done += pyu_read_ranges(reader, scratch->items + done, scratch->count - done);
        if (done < scratch->count)
            mark_failed(captures, done);
    }
    return true;
}

static bool holds(const pyu_piece *piece, uint64_t address, size_t size) {
    return size <= piece->size && address - piece->address <= piece->size - size;
}

static pyu_piece *find_piece(pyu_capture *capture, uint64_t address, size_t size, pyu_region span) {
    size_t count = capture->pieces.count;
    if (count > MAX_SEARCHED) {
        uint32_t index = pyu_map_get(&capture->index, span.start, 0);
        pyu_piece *piece = index == PYU_NONE ? NULL : &capture->pieces.items[index];
        return piece && holds(piece, address, size) ? piece : NULL;
    }
    for (size_t tried = 0, i = capture->last_hit; tried < count; tried++, i++) {
        i = i < count ? i : 0;
        pyu_piece *piece = &capture->pieces.items[i];
        if (holds(piece, address, size)) {
            capture->last_hit = i;
            return piece;
        }
    }
    return NULL;
}

static pyu_piece *add_piece(pyu_capture *capture, pyu_reader *reader, pyu_region span,
                            const char *what, pyu_error *error) {
    if (capture->pieces.count >= MAX_PIECES) {
        pyu_error_set(error, PYU_LIMIT, span.start, "the stack lies in more than %d places",
                      MAX_PIECES);
        return NULL;
    }
    pyu_piece piece = {.address = span.start, .size = span.end - span.start};
    piece.failed = !pyu_probe(reader, piece.address, piece.size, what, error);
    piece.bytes = piece.failed ? NULL : malloc(piece.size);
    if ((!piece.failed && !piece.bytes) || !PYU_PUSH(capture->pieces, piece)) {
        free(piece.bytes);
        (void)PYU_FAIL_MEMORY(error);
        return NULL;
    }
    capture->missed = true;
    pyu_piece *added = &capture->pieces.items[capture->pieces.count - 1];
    added->failed =
        piece.failed || !pyu_read_once(reader, piece.address, piece.bytes, piece.size, what, error);
    if (added->failed && pyu_error_is_fatal(error))
        return NULL;
    return update_index(capture) || PYU_FAIL_MEMORY(error) ? added : NULL;
}

const uint8_t *pyu_capture_get(pyu_capture *capture, pyu_reader *reader, uint64_t address,
                               size_t size, pyu_region span, size_t *available, const char *what,
                               pyu_error *error) {
    pyu_piece *piece = NULL;
    if (pyu_min(address, span.start) != 0 && span.start <= address && address < span.end &&
        size <= span.end - address) {
        piece = find_piece(capture, address, size, span);
        if (!piece && !(piece = add_piece(capture, reader, span, what, error)))
            return NULL;
    }
    if (!piece || piece->failed) {
        pyu_fail_unreadable(error, what, address);
        return NULL;
    }
    piece->idle_reads = 0;
    if (piece->address == span.start)
        piece->next_size = pyu_max(piece->next_size, span.end - span.start);
    *available = piece->size - (address - piece->address);
    return piece->bytes + (address - piece->address);
}

void pyu_capture_free(pyu_capture *capture) {
    for (size_t i = 0; i < capture->pieces.count; i++)
        free(capture->pieces.items[i].bytes);
    free(capture->pieces.items);
    pyu_map_clear(&capture->index);
    *capture = (pyu_capture){0};
}
