/* The classic deadlock of extensions. A thread of the library calls back into Python under the
 * library's lock, while Python calls into the library with the GIL. */
#include <pthread.h>
#include <semaphore.h>

int PyGILState_Ensure(void);

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_locked;

static void *call_back(void *unused) {
    pthread_mutex_lock(&registry_lock);
    sem_post(&is_locked);
    PyGILState_Ensure();
    return unused;
}

void look_up(void) {
    pthread_t thread;
    sem_init(&is_locked, 0, 0);
    pthread_create(&thread, NULL, call_back, NULL);
    sem_wait(&is_locked);
    pthread_mutex_lock(&registry_lock);
}
