// Touches known cells in rounds, each of which waits for an order. Usage: trapped FOLDER [again]
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

volatile long counter;
volatile long cells[8];

void tick(void) {
    counter++;
}
void finished(void) {
}

static void *count(void *unused) {
    for (int i = 0; i < 100; i++) {
        tick();
        for (int j = 0; j < 8; j++)
            (void)cells[j];
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc < 2 || chdir(argv[1]))
        return 1;
    int messages = open("messages", O_WRONLY), orders = open("orders", O_RDONLY);
    for (char order[2];;) {
        if (argc == 2)
            dprintf(messages, "{\"counter\": %ld}\n", counter);
        argc = 2;
        if (read(orders, order, 2) != 2 || order[0] == 'q')
            return 0;
        pthread_t thread;
        if (order[0] == 'c')
            count(NULL);
        if (order[0] == 't' && !pthread_create(&thread, NULL, count, NULL))
            pthread_join(thread, NULL);
        if (order[0] == 'l')
            dlopen("libm.so.6", RTLD_NOW);
        if (order[0] == 'e')
            execl(argv[0], argv[0], argv[1], "again", NULL);
        finished();
    }
}
