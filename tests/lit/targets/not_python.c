/* Announces itself as the Python targets do, and waits. */
#include <fcntl.h>
#include <unistd.h>

#ifdef HAYSTACK_MIB
char haystack[HAYSTACK_MIB << 20];
#endif

int main(int argc, char **argv) {
    if (argc < 2 || chdir(argv[1]) != 0)
        return 1;
    int messages = open("messages", O_WRONLY);
    if (messages < 0 || write(messages, "{}\n", 3) != 3)
        return 1;
    for (;;)
        pause();
}
