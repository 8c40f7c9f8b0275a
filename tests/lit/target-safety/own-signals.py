# Each of the target's own signals is delivered once, whichever thread takes it and however the
# debugger handles it. That holds for one that meets a run's last stop, and is followed by a detach.
import signal

from harness.session import Session
from harness.target_safety import PLACES, Trial

STOP, ANNOUNCE, PASS = {
    "gdb": [f"handle SIGUSR1 {how}" for how in ("stop", "nostop print", "noprint")],
    "lldb": [
        f"process handle SIGUSR1 --stop {stop} --notify {notify}"
        for stop, notify in (("true", "true"), ("false", "true"), ("false", "false"))
    ],
}[(session := Session()).kind]


def assert_each_came_once(report):
    assert report["signals"] == [signal.SIGUSR1] * report["done"] != [], report


with session, (trial := Trial(session, seed=5)).new_target() as target:
    trial.attach()
    session.run(STOP)
    for _ in range(24):
        place = trial.order("signal")
        assert trial.sample_until("signal")["detail"] == "SIGUSR1"
        assert (trial.selected_thread() == 1) == (place == "main")
        assert "send_signal" in session.run("py-stack")
    trial.sample()
    report = trial.detach(place)
    assert report["done"] == 24
    assert_each_came_once(report)

    for handling in (ANNOUNCE, PASS):
        for place in PLACES:
            trial.attach()
            session.run(handling)
            trial.order("keep-signal", place)
            for _ in range(12):
                assert trial.sample(10)["ended_by"] == "count"
            assert_each_came_once(trial.detach(place))
