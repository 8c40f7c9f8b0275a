/* CPython's binary profile, version 1: a header, sample records, strings, frames, optional
 * statistics and a footer. Nothing is aligned, and fixed-width numbers are in the writer's order.
 */
#ifndef PYU_PROFILE_TACHYON_FORMAT_H
#define PYU_PROFILE_TACHYON_FORMAT_H

#include "pyunwind.h"

enum { TACHYON_MAGIC = 0x54414348, TACHYON_VERSION = 1 };

enum {
    HEADER_MAGIC = 0,
    HEADER_VERSION = 4,
    HEADER_PYTHON = 8, /* a byte each for major, minor and micro */
    HEADER_START = 12, /* times are in microseconds */
    HEADER_INTERVAL = 20,
    HEADER_SAMPLES = 28,
    HEADER_THREADS = 36,
    HEADER_STRINGS = 40, /* the offsets of the tables */
    HEADER_FRAMES = 48,
    HEADER_COMPRESSION = 56, /* of the records alone */
    HEADER_CONFIGURATION = 60,
    HEADER_SIZE = 64,
};

enum { FOOTER_STRINGS = 0, FOOTER_FRAMES = 4, FOOTER_FILE_SIZE = 8, FOOTER_SIZE = 32 };

/* The statistics open with two doubles, and close with a tag that gives their size. */
enum { STATISTICS_DURATION = 0, STATISTICS_RATE = 8, STATISTICS_LEAST_SIZE = 32 };
enum { TAG_VERSION = 8, TAG_STATISTICS_SIZE = 12, TAG_SIZE = 16 };
#define TACHYON_TAG "TACHSTAT"

enum { COMPRESSION_NONE = 0, COMPRESSION_ZSTD = 1 };

/* The lowest bits of the configuration. */
enum { MODE_UNKNOWN, MODE_WALL, MODE_CPU, MODE_GIL, MODE_ALL, MODE_EXCEPTION, MODE_MASK = 7 };

/* A record opens with its thread, its interpreter and one of these kinds. Its frames come innermost
 * first, on top of what is left of that thread's last stack, which is empty at the start. */
enum { RECORD_THREAD = 0, RECORD_INTERPRETER = 8, RECORD_KIND = 12, RECORD_HEAD_SIZE = 13 };
enum {
    KIND_REPEAT = 0,   /* count, then a delay and a status for each sample */
    KIND_FULL = 1,     /* delay, status, count, frames */
    KIND_SUFFIX = 2,   /* delay, status, frames kept, count, frames */
    KIND_POP_PUSH = 3, /* delay, status, frames dropped, count, frames */
};

enum {
    STATUS_HAS_GIL = 1,
    STATUS_ON_CPU = 2,
    STATUS_CPU_UNKNOWN = 4,
    STATUS_HAS_EXCEPTION = 16,
    STATUS_MAIN = 32,
};

enum { NO_POSITION = -1, NO_OPCODE = 255 };
#define MARKER_FILE "~" /* of frames that have no source, such as "<GC>" */

#endif
