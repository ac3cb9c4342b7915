"""When one motor may run for bring-up, and that nothing old can start it."""

import pytest

from eelbot.protocol.choices import DRIVE, MODE, VERDICT
from eelfw.core.drive.interlock import Interlock, refusal

JOG, OTHER = 17, 18
LEASE_MS = 128
MODES = {"unknown": -1} | {name: number for number, name in enumerate(MODE.names)}


def number(verdict):
    return VERDICT.names.index(verdict)


class Desk:
    def __init__(self):
        self.lock = Interlock()

    def offer(self, against="done"):
        return VERDICT.names[self.lock.offer(number(against))]

    def ask(self, job=JOG, against="done", ticket=None):
        ticket = self.lock.ticket if ticket is None else ticket
        return VERDICT.names[self.lock.ask(ticket, job, number(against))]

    def wait(self, ms, against="done"):
        for _ in range(ms):
            self.lock.step(number(against))
        return self.lock.job


@pytest.fixture
def running():
    desk = Desk()
    assert (desk.offer(), desk.lock.job, desk.ask(), desk.lock.job) == ("done", 0, "done", JOG)
    return desk


@pytest.mark.parametrize(
    "mode, drive, heat_q20, has_driver_fault, verdict",
    [
        ("rest", "off", 900_000, False, "done"),
        ("rest", "off", 900_001, False, "too_hot"),
        ("rest", "off", 0, True, "driver_fault"),
        ("stop", "off", 0, False, "estop"),
        ("run", "off", 0, False, "moving"),
        ("home", "off", 0, False, "moving"),
        ("unknown", "off", 0, False, "bus1_lost"),
        *(("rest", drive, 0, False, "moving") for drive in ("running", "easing", "homing")),
    ],
)
def test_only_a_cool_board_at_rest_may_be_probed(mode, drive, heat_q20, has_driver_fault, verdict):
    found = refusal(MODES[mode], DRIVE.names.index(drive), heat_q20, has_driver_fault)
    assert VERDICT.names[found] == verdict


def test_nothing_runs_without_a_ticket():
    desk = Desk()
    assert (desk.offer("moving"), desk.ask(ticket=0), desk.lock.job) == ("moving", "lapsed", 0)


@pytest.mark.parametrize("wrong", [-1, 1])
def test_another_ticket_neither_starts_nor_prolongs(running, wrong):
    running.wait(LEASE_MS - 1)
    assert running.ask(ticket=running.lock.ticket + wrong) == "lapsed"
    assert running.wait(1) == 0


def test_each_request_leases_the_same_time(running):
    for _ in range(3):
        assert (running.wait(LEASE_MS - 1), running.ask()) == (JOG, "done")
    assert (running.wait(LEASE_MS), running.ask(), running.lock.job) == (0, "lapsed", 0)


@pytest.mark.parametrize("late_ms, verdict", [(LEASE_MS - 1, "done"), (LEASE_MS, "lapsed")])
def test_a_request_that_was_held_up_starts_nothing(late_ms, verdict):
    desk = Desk()
    desk.offer()
    desk.wait(late_ms)
    assert desk.ask() == verdict


def test_an_refusal_ends_it_for_good_and_the_first_is_told(running):
    assert running.wait(1, "estop") == 0
    assert (running.ask(against="moving"), running.ask(), running.lock.job) == ("estop", "estop", 0)


def test_an_refusal_at_the_start_uses_the_ticket_up():
    desk = Desk()
    desk.offer()
    assert (desk.ask(against="too_hot"), desk.ask(), desk.lock.job) == ("too_hot", "too_hot", 0)


def test_a_new_ticket_does_not_revive_an_old_request(running):
    old = running.lock.ticket
    running.wait(LEASE_MS)
    assert (running.offer(), running.ask(ticket=old), running.ask()) == ("done", "lapsed", "done")


def test_asking_again_for_an_unused_ticket_gives_the_same():
    desk = Desk()
    assert [(desk.offer(), desk.lock.ticket, desk.wait(100)) for _ in "123"] == [("done", 1, 0)] * 3


def test_tickets_use_all_that_the_frame_has_room_for():
    desk, tickets = Desk(), []
    for _ in range(4097):
        desk.offer()
        desk.lock.end(number("finished"))
        tickets.append(desk.lock.ticket)
    assert tickets == [*range(1, 4096), 0, 1]


def test_one_job_at_a_time(running):
    running.wait(LEASE_MS - 1)
    assert (running.offer(), running.ask(OTHER), running.lock.job) == ("busy", "busy", JOG)
    assert running.wait(1) == 0


def test_a_start_waits_for_the_main_loop_but_a_run_goes_on():
    desk = Desk()
    desk.offer()
    desk.lock.is_storing = True
    assert (desk.ask(), desk.lock.job) == ("busy", 0)
    desk.lock.is_storing = False
    desk.ask()
    desk.lock.is_storing = True
    assert desk.ask() == "done"
