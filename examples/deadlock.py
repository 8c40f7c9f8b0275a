"""Two transfers take the same two locks in opposite orders."""

import threading


class Account:
    def __init__(self, owner: str, balance: int) -> None:
        self.owner = owner
        self.balance = balance
        self.lock = threading.Lock()


def transfer(source: Account, sink: Account, amount: int) -> None:
    with source.lock:
        both_started.wait()
        with sink.lock:
            source.balance -= amount
            sink.balance += amount


both_started = threading.Barrier(2)
rent, savings = Account("rent", 900), Account("savings", 4000)
threading.Thread(target=transfer, args=(rent, savings, 50), name="nightly").start()
transfer(savings, rent, 700)
