# PYTHONS: 3.8 3.9 3.10 3.11 3.12 3.13 3.13t 3.14.0 3.14 3.14t 3.15
# DEBUGGERS: gdb
"""py-stack --tasks agrees with asyncio itself, on each layout of tasks."""

from harness.session import Session
from harness.target import Target
from harness.tasks import assert_tasks_match

with Target("tasks.py", 20) as target, Session() as session:
    session.attach(target)
    count = assert_tasks_match(session, target)
    text = session.run("py-stack --tasks")
    assert f"{count} asyncio tasks" in text, text
    assert text.count("Deadlock: ") == 1, text
    assert 'awaits "ping", which awaits "pong".' in text or 'which awaits "ping".' in text, text
    assert '\n    awaits 20 tasks "worker-' in text, text
    assert text.count('awaits task "shared"') == text.count('[awaits "shared", shown') == 1, text
    assert "name = 'pong'" in session.run("py-stack --tasks --locals")
