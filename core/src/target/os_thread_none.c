/* The stand-in for systems without /proc. */
#include "target/os_thread.h"

bool pyu_os_thread_inspect(uint64_t pid, uint64_t tid, pyu_os_thread *thread) {
    (void)pid, (void)tid, (void)thread;
    return false;
}

uint64_t pyu_os_thread_choose(uint64_t pid) {
    (void)pid;
    return 0;
}

bool pyu_os_thread_stop(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return false;
}

uint64_t pyu_os_thread_find(pyu_os_thread_index *index, uint64_t pid, uint64_t own_id) {
    (void)index, (void)pid, (void)own_id;
    return 0;
}

bool pyu_os_thread_exists(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return false;
}

uint64_t pyu_os_thread_with_memory(uint64_t pid) {
    (void)pid;
    return 0;
}

pyu_activity pyu_os_thread_activity(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return PYU_ACTIVITY_UNKNOWN;
}
