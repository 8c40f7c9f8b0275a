# Threads are chosen by the debugger's selection, by number and by name; --limit cuts each stack.
from harness.session import Session
from harness.target import Target

with Target("service.py") as target, Session() as session:
    session.attach(target)

    def threads(arguments):
        return session.json(f"py-stack --json {arguments}")["threads"]

    def names(arguments):
        return [thread["name"] for thread in threads(arguments)]

    everyone = threads("all")
    assert len(everyone) == 7
    for thread in everyone:
        assert threads(thread["thread"]) == [thread]
        session.select_thread(thread["thread"])
        assert threads("") == [thread]
        assert str(thread["tid"]) in session.run(
            "thread" if session.kind == "gdb" else "thread info"
        )

    assert names("2") == ["request handler"]
    assert names("name:2") == ["2"]
    assert names("name:all") == ["all"]
    assert names("'request handler'") == names('"request handler"') == ["request handler"]
    assert names("walker-1 1") == ["walker-1", "MainThread"]
    assert names("") == [everyone[-1]["name"]], "py-stack changed the selected thread"

    assert len(threads("walker-0")[0]["frames"]) == 105, "JSON never folds"
    for whole, cut in zip(everyone, threads("all --limit 4")):
        assert cut["frames"] == whole["frames"][:4]
        assert cut["omitted_frames"] == len(whole["frames"]) - len(cut["frames"])
        assert cut["verdict"] == "complete"
