/* A fuzzer's input as an address space: the few words of a real process that some code read.
 *
 * It is a header, then the symbols, the ranges, the changes and each range's words. Any bytes make
 * an image: a part that runs past the end is cut short. */
#ifndef IMAGE_H
#define IMAGE_H

#include "pyunwind.h"

enum { IMAGE_PAGE_SIZE = 4096 };

typedef struct image_header {
    uint32_t symbol_count, range_count, change_count;
    uint32_t has_whole_pages; /* if odd, what a page holds beside its ranges reads as zeros */
    uint64_t choice;          /* for the exercise: a thread, a mode, an address */
    pyu_region stray_region;  /* listed beside the ranges, as by a damaged core */
} image_header;

typedef struct image_symbol {
    char name[40];
    uint64_t address;
} image_symbol;

typedef struct image_range {
    uint64_t address;
    uint32_t word_count;
    uint32_t rank; /* the later it was first read, the higher */
} image_range;

/* Just before a read, counted from 0, a word gets a new value. */
typedef struct image_change {
    uint32_t read, word;
    uint64_t value;
} image_change;

typedef struct image_span {
    uint64_t start, end;
    const uint8_t *bytes;
    uint32_t rank;
} image_span;

typedef struct image {
    image_header *header; /* it owns a copy of the input, in which the next four lie */
    image_symbol *symbols;
    image_range *ranges;
    image_change *changes;
    uint64_t *words;
    size_t word_count;
    image_span *spans; /* the ranges, in order and without overlaps */
    size_t span_count;
    uint64_t reads, bytes_read, polls;
    size_t changes_made;
} image;

/* False if the input is shorter than a header. */
bool image_open(const uint8_t *input, size_t size, image *opened);
void image_free(image *self);
pyu_target image_target(image *self);

#endif
