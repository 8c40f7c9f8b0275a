# Every kind of code, set before a run and in a stopped process, and several at once.
# PYTHONS: oldest 3.11 3.14t
import shutil

from harness import matrix
from harness.breakpoints import hit_of, hits_until_exit, prepare, traced_lines
from harness.session import Session
from harness.target import TARGETS

SOURCE = (TARGETS / "shop.py").read_text().splitlines()


def line(mark):
    return next(number for number, text in enumerate(SOURCE, 1) if text.endswith(f"# {mark}"))


def arrive(place):
    session.run(f"py-break {place} --once")
    return hit_of(session.resume())


def check_together(*marks):
    lines = [line(mark) for mark in marks]
    for number in lines:
        session.run(f"py-break shop.py:{number}")
    expected = [(function, number) for function, number in events if number in lines]
    assert hits_until_exit(session, session.dialect.start) == expected
    session.run("py-break --delete all")


shutil.copy(TARGETS / "shop.py", ".")
events = traced_lines("shop")
with Session() as session:
    prepare(session, "-S", TARGETS / "run_module.py", "shop", 1)
    assert "waits" in session.run(f"py-break shop.py:{line('module')} --once")
    assert hit_of(session.run(session.dialect.start)) == ("<module>", line("module"))
    assert "not defined" in session.fail("py-show LIMIT")
    assert arrive("shop.py:main")[0] == "main"
    # The module's body is gone, and only a closure leads to the method.
    assert "Cart.total" in session.fail("py-break shop.py:total")
    assert arrive("Order.total") == ("total", line("method"))
    assert f"is on line {line('method')}" in session.run(f"py-break shop.py:{line('blank')} --once")
    assert hit_of(session.resume()) == ("total", line("method"))
    assert session.run("py-show count") == "1\n"
    assert arrive("Cart.total.inner") == ("inner", line("nested"))
    assert arrive("shop.py:numbers") == ("numbers", line("generator"))
    assert arrive("fetch") == ("fetch", line("coroutine"))
    assert arrive("shop.py:<lambda>")[0] == "<lambda>"
    session.run("py-break countdown")
    assert '"worker", countdown at' in session.resume()
    assert session.run("py-show count") == "3\n"
    assert hits_until_exit(session, "continue") == [], "A loop's next turn is no call"
    session.run("py-break --delete all")

    check_together("method", "nested", "generator")
    check_together("last loop", "with", "method")
    if matrix.this_python() != "3.14t":  # which needs a register more for each running function
        check_together("outer loop", "middle loop")
