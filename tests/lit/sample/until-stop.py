# --until-stop profiles the stretch between two breakpoints, however many ticks that takes.
from harness.profiles import sample, samples_in
from harness.session import Session
from harness.target import Target

with Target("stretches.py") as target, Session() as session:
    session.attach(target)
    session.break_at("getppid")
    session.break_at("getpgrp")
    for options, fewest in (("--rate max", 1001), ("--blocking --rate 50", 3)):
        target.send("go")
        session.resume()
        summary, rows = sample(session, f"--until-stop {options}")
        assert summary["ended_by"] == "breakpoint" and summary["ticks"] >= fewest, summary
        assert 0 < samples_in(rows, "work") <= samples_in(rows, "between"), rows
        assert samples_in(rows, "after") == 0, rows
        assert "getpgrp" in session.run("bt 1")
