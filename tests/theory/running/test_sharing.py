import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import theory
from theory import timelimit
from theory.errors import InputError
from theory.running import sharing
from theory.running.sharing import Offer, second_process, shared_map
from theory.running.watching import watched


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(sharing, "cores", lambda jobs: jobs or 2)


def taken(offer):
    """Publish an offer, and leave it to the second process."""
    offer.publish()
    while not (offer.is_under_way or offer._theirs.done()):
        time.sleep(0.01)
    return offer


def refuse():
    raise InputError("No.", "Try again.", line=3)


def hang_in_a_child():
    return timelimit.limited(time.sleep, 60, seconds=0.2) if timelimit.is_child() else "done here"


def sleep_after_saying_who(path):
    path.write_text(str(os.getpid()))
    time.sleep(60)


def test_the_second_process_takes_work_and_is_kept_for_the_next_run():
    pids = []
    for _ in range(2):
        with second_process(None):
            pids.append(taken(Offer(os.getpid)).result())
    assert pids[0] == pids[1] != os.getpid()


def test_one_job_and_other_threads_do_their_own_work():
    with second_process(1):
        assert set(shared_map(lambda _: os.getpid(), range(4))) == {os.getpid()}
    with second_process(2), ThreadPoolExecutor() as pool:
        assert pool.submit(lambda: Offer(lambda: os.getpid()).publish().result()).result() == os.getpid()


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_results_come_in_order(count):
    with second_process(2):
        taken(Offer(os.getpid)).result()
        assert list(shared_map(str, range(count))) == [str(n) for n in range(count)]


def test_an_error_comes_back_whole():
    with second_process(2), pytest.raises(InputError) as caught:
        taken(Offer(refuse)).result()
    assert (caught.value.cause, caught.value.line) == ("No.", 3)


def test_the_same_bytes_from_either_process(monkeypatch):
    problem = {"psi": "-z^2/2", "d": [100], "k": [2], "trials": 0, "c": [1, 2]}
    alone = theory.verify(problem, only="truncated_error", jobs=1)
    publish = Offer.publish

    def left_to_the_other(offer):
        with monkeypatch.context() as inner:
            inner.setattr(Offer, "publish", publish)
            return taken(offer)

    monkeypatch.setattr(Offer, "publish", left_to_the_other)
    assert theory.verify(problem, only="truncated_error", jobs=2).model_dump_json() == alone.model_dump_json()


def test_a_whole_run_is_the_same_on_one_core(l0_report):
    alone = theory.verify(l0_report.input, jobs=1)
    assert alone.quantities == l0_report.quantities
    assert alone.lessons == l0_report.lessons


def test_a_step_that_runs_out_of_time_there_brings_the_work_back():
    with second_process(2):
        assert taken(Offer(hang_in_a_child)).result() == "done here"
        assert list(shared_map(str, range(4))) == ["0", "1", "2", "3"]


@pytest.mark.skipif(sys.platform == "win32", reason="There, signal 0 is Ctrl-C.")
def test_an_interrupt_ends_the_second_process(tmp_path):
    said = tmp_path / "pid"
    with pytest.raises(KeyboardInterrupt), second_process(2):
        Offer(sleep_after_saying_who, said).publish()
        while not (said.exists() and said.read_text()):
            time.sleep(0.01)
        raise KeyboardInterrupt
    with pytest.raises(ProcessLookupError):
        os.kill(int(said.read_text()), 0)


def test_verdicts_are_announced_in_the_order_of_the_report():
    heard = []
    with watched(lambda name, claim: heard.append((name, claim))):
        report = theory.verify({"name": "well", "psi": "-z^4"}, only="assumption-3,assumption-1")
    assert heard == [("well", claim) for claim in report.claims[:2]]
