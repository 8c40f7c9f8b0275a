# Threads keep their names after gevent's patch_all.
# PYTHONS: gevent
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

with Target("patched.py") as target, Session() as session:
    session.attach(target)
    threads = session.json("py-stack all --json")["threads"]
    assert [thread["name"] for thread in threads] == ["front", "earlier"], threads
    _, rows = sample(session, "10")
    assert {thread for thread, _, _ in rows} == {"front", "earlier"}, rows
