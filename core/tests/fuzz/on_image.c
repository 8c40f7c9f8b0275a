/* Makes a fuzzer of the exercise that the build names as EXERCISE. */
#include "exercise.h"
#include "image.h"
#include "libfuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    image memory;
    if (!image_open(input, size, &memory))
        return -1;
    (void)EXERCISE(&(subject){.target = image_target(&memory), .choice = memory.header->choice});
    image_free(&memory);
    return 0;
}
