#define _GNU_SOURCE /* mkostemp */
#include "profile/spool.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PATH_SIZE = 4096 };

bool pyu_spool_start(pyu_spool *spool, pyu_error *error) {
    const char *chosen = getenv("TMPDIR");
    const char *folder = chosen && *chosen ? chosen : "/tmp";
    size_t size = strlen(folder) + 1;
    *spool = (pyu_spool){.folder = malloc(size), .descriptor = -1};
    if (!spool->folder)
        return PYU_FAIL_MEMORY(error);
    memcpy(spool->folder, folder, size);
    return true;
}

static bool fail(const pyu_spool *spool, const char *verb, int cause, pyu_error *error) {
    return PYU_FAIL(error, PYU_SYSTEM, 0, "cannot %s a temporary file in %.150s (%s)", verb,
                    spool->folder, strerror(cause));
}

static bool make_file(pyu_spool *spool, pyu_error *error) {
    char path[PATH_SIZE];
    if (snprintf(path, sizeof path, "%s/pyunwind-XXXXXX", spool->folder) >= PATH_SIZE)
        return fail(spool, "make", ENAMETOOLONG, error);
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    if (spool->descriptor < 0)
        return fail(spool, "make", errno, error);
    (void)unlink(path);
    return true;
}

bool pyu_spool_append(pyu_spool *spool, const void *data, size_t size, pyu_error *error) {
    /* A write past `ulimit -f` would kill the debugger with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && spool->size + size > limit.rlim_cur)
        return fail(spool, "write", EFBIG, error);
    if (spool->descriptor < 0 && !make_file(spool, error))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(spool->descriptor, (const char *)data + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return fail(spool, "write", written ? errno : ENOSPC, error);
    }
    spool->size += size;
    return true;
}

bool pyu_spool_read(const pyu_spool *spool, uint64_t offset, void *buffer, size_t size,
                    pyu_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(spool->descriptor, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return fail(spool, "read", got ? errno : EIO, error);
    }
    return true;
}

void pyu_spool_free(pyu_spool *spool) {
    if (spool->descriptor >= 0)
        (void)close(spool->descriptor);
    free(spool->folder);
    *spool = (pyu_spool){.descriptor = -1};
}
