/* The reader of tachyon files. Here the input is the file itself. */
#include "checks.h"
#include "libfuzzer.h"
#include "profile/tachyon_format.h"

#include <string.h>

typedef struct file {
    const uint8_t *bytes;
    size_t size;
} file;

static bool read_file(void *context, uint64_t offset, void *buffer, size_t size) {
    const file *from = context;
    CHECK(offset <= from->size && size <= from->size - offset);
    memcpy(buffer, from->bytes + offset, size);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    pyu_error error;
    pyu_profile *profile = NULL;
    pyu_tachyon_info info = {.struct_size = sizeof info};
    pyu_tachyon_source source = {sizeof source, size, &(file){input, size}, read_file, NULL};
    if (check_outcome(pyu_tachyon_read(&source, &profile, &info, &error), &error)) {
        CHECK(check_profile(profile) <= PYU_TACHYON_MAX_SAMPLES);
        CHECK(info.interval >= 0 && info.mode <= PYU_MODE_EXCEPTION);
    }
    pyu_profile_destroy(profile);
    return 0;
}

static void add_to_field(uint8_t *field, uint64_t more) {
    uint64_t value = 0;
    memcpy(&value, field, sizeof value);
    value += more;
    memcpy(field, &value, sizeof value);
}

/* A file that grows or shrinks fails its first checks, so mend the sizes that it states. Which
 * tables have moved is a guess. */
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t most, unsigned seed) {
    size_t new_size = LLVMFuzzerMutate(input, size, most);
    if (new_size >= HEADER_SIZE + FOOTER_SIZE && seed % 4 > 0) {
        add_to_field(input + new_size - FOOTER_SIZE + FOOTER_FILE_SIZE, new_size - size);
        add_to_field(input + HEADER_FRAMES, seed % 4 > 1 ? new_size - size : 0);
        add_to_field(input + HEADER_STRINGS, seed % 4 > 2 ? new_size - size : 0);
    }
    return new_size;
}
