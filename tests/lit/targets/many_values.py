"""Threads that each have more variables than a stack may show, and together more than all may."""

from handshake import freeze, park, start_parked

names = [f"{'v' * 190}{number}" for number in range(900)]
source = f"def heavy(depth):\n {' = '.join(names)} = text\n heavy(depth - 1) if depth else park()"
scope = {"park": park, "text": "t" * 200}
exec(source, scope)


def light(value):
    park()


for number in range(17):
    start_parked(f"heavy-{number}", scope["heavy"], 13)
start_parked("light", light, 7)
freeze()
