"""A small program to try pyunwind on: it prices orders for ever, while two threads wait."""

from __future__ import annotations

import os
import queue
import threading


def is_prime(number: int) -> bool:
    divisor = 2
    while divisor * divisor <= number:
        if number % divisor == 0:
            return False
        divisor += 1
    return True


def discount(order: int) -> int:
    return sum(is_prime(number) for number in range(order, order + 300))


def label(order: int) -> str:
    return "-".join(f"{order * part:x}" for part in range(500))


def price_orders() -> None:
    order = 1_000_000
    while True:
        discount(order)
        label(order)
        order += 1


def ship(parcels: queue.SimpleQueue[str]) -> None:
    while True:
        print("shipped", parcels.get())


def main() -> None:
    parcels: queue.SimpleQueue[str] = queue.SimpleQueue()
    for number in range(2):
        threading.Thread(target=ship, args=[parcels], name=f"shipper-{number}", daemon=True).start()
    print(f"Pricing orders in process {os.getpid()}, a child of {os.getppid()}.", flush=True)
    price_orders()


if __name__ == "__main__":
    main()
