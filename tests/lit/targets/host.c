/* A program that embeds Python, and takes Python's arguments. With LINKED it calls the Python that
 * it was linked with. Otherwise the environment names the files:
 *
 *   HOST_DECOY    a library to load first and never start
 *   HOST_MAPPED   a file to map, writable, before and after loading Python
 *   HOST_LIBRARY  the library to run
 */
#ifdef LINKED

int Py_BytesMain(int count, char **words); // NOLINT(readability-identifier-naming)

int main(int count, char **words) {
    return Py_BytesMain(count, words);
}

#else

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void *load(const char *path, int scope) {
    void *library = path ? dlopen(path, RTLD_NOW | scope) : NULL;
    if (path && !library)
        errx(1, "%s", dlerror());
    return library;
}

static void map(const char *path) {
    if (!path)
        return;
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) ||
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) ==
            MAP_FAILED)
        err(1, "%s", path);
}

int main(int count, char **words) {
    load(getenv("HOST_DECOY"), RTLD_LOCAL);
    map(getenv("HOST_MAPPED"));
    void *python = load(getenv("HOST_LIBRARY"), RTLD_GLOBAL);
    map(getenv("HOST_MAPPED"));
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(python, "Py_BytesMain");
    return run ? run(count, words) : 1;
}

#endif
