"""Two transfers take the same two locks in opposite orders."""

import threading


class Account:
    def __init__(self, balance: int) -> None:
        self.balance = balance
        self.lock = threading.Lock()


def transfer(source: Account, sink: Account, amount: int) -> None:
    with source.lock:
        both_started.wait()
        with sink.lock:
            source.balance -= amount
            sink.balance += amount


RENT, SAVINGS = Account(900), Account(4000)
both_started = threading.Barrier(2)
threading.Thread(target=transfer, args=(SAVINGS, RENT, 50), name="nightly").start()
transfer(RENT, SAVINGS, 700)
