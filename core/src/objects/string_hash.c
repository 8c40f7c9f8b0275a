#include "objects/string_hash.h"

#include "objects/hash_tables.h"

static uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static void mix(uint64_t state[4], uint32_t rounds) {
    static const int turns[2][2] = {{13, 16}, {17, 21}};
    for (uint32_t half = 0; half < 2 * rounds; half++) {
        uint64_t first = state[0] + state[1];
        state[0] = state[2] + state[3];
        state[1] = rotate(state[1], turns[half % 2][0]) ^ first;
        state[3] = rotate(state[3], turns[half % 2][1]) ^ state[0];
        state[2] = rotate(first, 32);
    }
}

uint64_t pyu_hash_string(const pyu_hash_key *key, const void *data, size_t size) {
    if (!size)
        return 0;
    uint64_t state[4] = {key->low ^ 0x736f6d6570736575U, key->high ^ 0x646f72616e646f6dU,
                         key->low ^ 0x6c7967656e657261U, key->high ^ 0x7465646279746573U};
    for (size_t at = 0; at <= size; at += sizeof(uint64_t)) {
        uint64_t word = size - at < sizeof word ? (uint64_t)size << 56 : 0;
        memcpy(&word, (const uint8_t *)data + at, pyu_min(size - at, sizeof word));
        state[3] ^= word;
        mix(state, key->word_rounds);
        state[0] ^= word;
    }
    state[2] ^= UINT8_MAX;
    mix(state, key->final_rounds);
    uint64_t hash = state[0] ^ state[1] ^ state[2] ^ state[3];
    return hash == UINT64_MAX ? hash - 1 : hash; /* -1 means an error to the interpreter */
}

bool pyu_find_hash_key(pyu_object_reader *objects, uint64_t interpreter, uint64_t secret,
                       pyu_hash_key *key, pyu_error *error) {
    uint64_t words[2];
    uint64_t modules = 0;
    pyu_addresses found = {0};
    *key = (pyu_hash_key){0};
    if (!secret)
        return true;
    bool ok =
        pyu_read_part(objects, secret, words, sizeof words, error) &&
        pyu_read_member(objects, interpreter, objects->layout->interp_modules, &modules, error);
    /* SipHash-1-3 is the default from 3.11, and 2-4 before. A build can choose. */
    for (uint32_t rounds = 1; ok && rounds <= 2 && !found.count; rounds++) {
        pyu_hash_key tried = {words[0], words[1], rounds, rounds + 2};
        ok = pyu_probe_dict(objects, modules, pyu_hash_string(&tried, "sys", 3), &found, error);
        if (found.count)
            *key = tried;
    }
    free(found.items);
    return ok || !pyu_error_is_fatal(error);
}
