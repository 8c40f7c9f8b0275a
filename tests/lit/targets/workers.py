"""Threads that compute until an order comes. Each then tells how far it got, and with what sum."""

import signal
import threading
import time
import zlib


def parts(number):
    for index in range(3):
        yield number + index  # break


def checked(number):
    if number % 3 == 0:
        raise ValueError(number)  # break
    return zlib.crc32(b"%d" % number)  # break


def mix(total, number):
    for part in parts(number):
        try:
            total = (total * 31 + checked(part)) % 1000003  # break
        except ValueError:
            total += 1  # break
    return total


def expected(rounds):
    total = 0
    for number in range(rounds):
        total = mix(total, number)
    return total


def work(results, done):
    total = rounds = 0
    while not done.is_set():
        total = mix(total, rounds)  # break
        rounds += 1
        time.sleep(0.003)
    results.append((rounds, total))


def main():
    from handshake import announce, poll_order

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # GDB passes on a second Ctrl-C
    results, done = [], threading.Event()
    threads = [threading.Thread(target=work, args=(results, done)) for _ in range(3)]
    for thread in threads:
        thread.start()
    announce()
    while not poll_order():
        time.sleep(0.01)
    done.set()
    for thread in threads:
        thread.join()
    announce(results=results)


if __name__ == "__main__":
    main()
