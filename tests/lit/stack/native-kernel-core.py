# The core that a segfault leaves tells the signal, and C and Python frames in order.
# PYTHONS: system
# REQUIRES: kernel-cores
from harness.extensions import crashing_target, unwinding_session

with crashing_target() as target, unwinding_session() as session:
    session.open_core(target.dump_core(order="crash"), target.executable)
    text = session.run("py-stack all --native")
    expected = ["Thread 1 received SIGSEGV", "#0  store_pixel in crasher.so", "paint at"]
    expected += ["on_row at", "crasher_each_row in", "render at", "no Python thread state"]
    expected += ["watchdog in crasher.so"]
    places = [text.index(words) for words in expected]
    assert places == sorted(places) and "#?" not in text, text
