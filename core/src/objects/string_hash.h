/* The hash of a str or a bytes object: SipHash, under a key that each process draws at its start.
 */
#ifndef PYU_OBJECTS_STRING_HASH_H
#define PYU_OBJECTS_STRING_HASH_H

#include "objects/object_reader.h"

/* `secret` is the address of _Py_HashSecret, or 0. A key is accepted only if it finds `sys` among
 * the interpreter's modules; otherwise its rounds are 0. Only a fatal error fails. */
bool pyu_find_hash_key(pyu_object_reader *objects, uint64_t interpreter, uint64_t secret,
                       pyu_hash_key *key, pyu_error *error);

#endif
