"""One timeline, held against what was injected, whatever the host's clock did."""

import functools
import json
import tomllib

import numpy as np
import pytest
from pytest import approx

from analysis.swims import SMALL, events, rebuilt, saved, swim
from eelbot import simulate
from eelbot.analysis import analyse
from eelbot.console.reconnect import LOST_S
from eelbot.live.replay_log import Playback
from eelbot.logs.clock import LiveClock
from eelbot.logs.readers.log import Log
from eelbot.protocol.frames import HEAD_ROBOT, HEAD_STATUS, NODE_DISTRESS, NODE_STATUS
from eelbot.protocol.wire import Message
from support.paths import EXAMPLES
from support.pool import CRUISE, decoded
from support.shell import eel_here
from support.timeline_oracle import misses, misses_of_pair

JAM = {"t_s": 2, "kind": "motor_jam", "vertebra": 3, "motor": 1}
CUT = {"t_s": 2, "kind": "bus_cut", "bus": 2}
NOW_S = 1_798_700_000


@functools.cache
def leak_after_jam():
    return swim(8, fault=[JAM, {"t_s": 3, "kind": "leak"}])


def names(entries):
    return [one["name"] for one in entries]


def grouped(summary):
    return [(one["name"], one["source"], names(one["consequences"])) for one in summary["problems"]]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("safety/*.toml")), ids=lambda path: path.stem)
def test_each_safety_example_meets_its_expectations_and_is_named_alike_everywhere(path):
    scenario = tomllib.loads(path.read_text())
    found, shown = misses(scenario, None)
    assert scenario["expect"] and found == []
    assert shown == len(scenario.get("fault", ()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(10), 323, 443, 536])
def test_a_pair_of_faults_is_named_alike_everywhere(seed):
    assert misses_of_pair(seed)[0] == []


def test_a_leak_after_a_jam_is_told_with_its_remedy_first(tmp_path):
    run = leak_after_jam()
    log = saved(tmp_path, run.frames)
    report = json.loads(eel_here("report", log, "--json").stdout)
    for summary in (run.summary, report):
        assert names(summary["faults"]) == ["motor_jam", "leak"]
        assert summary["faults"][1]["t_s"] == approx(3.05, abs=0.05)
        assert names(summary["problems"]) == ["leak", "motor_jam"]
    text = eel_here("report", log, "--force").stdout
    assert text.index("A leak probe is wet") < text.index("out at once") < text.index("Free the")


def test_a_part_keeps_the_time_of_a_fault_that_still_stands(tmp_path):
    summary = rebuilt(tmp_path, leak_after_jam().frames, start_s=7).summary
    assert [one["t_s"] for one in summary["faults"]] == approx([2.2, 3.05], abs=0.15)
    assert rebuilt(tmp_path, leak_after_jam().frames, end_s=1.9).summary["faults"] == []


@pytest.mark.parametrize(
    "deaf_s, unheard", [((0, 2.6), 1), ((0, 4), 2), ((1, 4), 2), ((0.3, 2), 0)]
)
def test_a_fault_that_began_unheard_is_not_passed_off_as_new(deaf_s, unheard, tmp_path):
    frames = leak_after_jam().frames
    log = saved(tmp_path, frames[(frames["t_s"] < deaf_s[0]) | (frames["t_s"] > deaf_s[1])])
    assert eel_here("report", log).stdout.count("it began earlier, unheard") == unheard


def test_a_node_shows_the_end_of_its_jam_while_the_head_is_not_heard(tmp_path):
    rescue = {"t_s": 4, "action": "clear"}, {"t_s": 4.5, "action": "arm_degraded"}
    run = swim(6, *rescue, fault=[JAM, CUT | {"t_s": 2.8}])
    for summary in (run.summary, rebuilt(tmp_path, run.frames).summary):
        (jam,) = (one for one in summary["problems"] if one["name"] == "motor_jam")
        assert 4 <= jam["t_s"] + jam["for_s"] < 4.8 and not jam["is_present"]


def test_a_click_on_a_faults_consequence_goes_to_the_stopped_robot(tmp_path):
    frames = swim(3, fault=[{"t_s": 2, "kind": "bus_cut", "bus": 1}]).frames
    found = rebuilt(tmp_path, frames).trace.events
    (stop_s,) = (one.t_s for one in found if one.text == "fault")
    assert [one.effect_s for one in found if "not heard" in one.text] == [stop_s]


def test_a_click_on_a_silence_or_a_boot_goes_to_what_followed(tmp_path):
    run = swim(5, fault=[{"t_s": 1, "kind": "head_reset"}, CUT | {"t_s": 3}])
    shown_s = {e.text: e.effect_s or e.t_s for e in rebuilt(tmp_path, run.frames).trace.events}
    assert shown_s["the head's clock starts again"] >= shown_s["fault"]
    assert min(shown_s["unknown"], shown_s["bus 2 not heard from here on"]) > 3 + LOST_S


def test_a_leak_outlasts_a_clear_and_a_jam_does_not(tmp_path):
    run = swim(5, {"t_s": 3.5, "action": "clear"}, fault=[JAM, {"t_s": 2.5, "kind": "leak"}])
    assert [one["is_present"] for one in run.summary["problems"]] == [True, False]
    assert names(rebuilt(tmp_path, run.frames, start_s=4).summary["faults"]) == ["leak"]


@pytest.mark.parametrize(
    "fault, root, source, consequence",
    [
        ({"kind": "head_reset"}, "head_reset", "head", "bus1_lost"),
        ({"kind": "node_hang", "node": 2}, "watchdog", "node 2", "node_silent"),
        ({"kind": "bus_off", "node": 1, "bus": 2}, "bus2_off", "node 1", "node_silent"),
        ({"kind": "bus_off", "node": 0, "bus": 1}, "bus1_off", "head", "bus1_lost"),
    ],
)
def test_consequences_are_grouped_under_their_cause(fault, root, source, consequence, tmp_path):
    run = swim(3.5, fault=[fault | {"t_s": 2}])
    for summary in (run.summary, rebuilt(tmp_path, run.frames).summary):
        ((name, where, consequences),) = grouped(summary)
        assert (name, where) == (root, source) and consequence in consequences
        assert summary["problems"][0]["t_s"] == approx(2.1, abs=0.13)
        assert {one["source"] for one in summary["faults"]} == {source}


def test_over_the_link_a_reset_of_the_head_silences_the_whole_robot(tmp_path):
    frames = swim(3.5, fault=[{"t_s": 2, "kind": "head_reset"}]).frames
    summary = rebuilt(tmp_path, frames[(frames["t_s"] < 2) | (frames["t_s"] > 2.4)]).summary
    assert grouped(summary) == [("head_reset", "head", ["not_heard", "bus1_lost"])]


def test_statuses_of_noise_give_a_timeline_all_the_same(tmp_path):
    frames, rng = leak_after_jam().frames[:3000].copy(), np.random.default_rng(0)
    is_hit = rng.random(len(frames)) < 0.2
    frames["data"][is_hit] = rng.integers(256, size=(is_hit.sum(), 8))
    result = eel_here("report", saved(tmp_path, frames))
    assert result.returncode == 0 and "Update eelbot" in result.stdout


def test_a_second_reset_of_the_head_is_a_second_fault(tmp_path):
    run = swim(3.5, fault=[{"t_s": t_s, "kind": "head_reset"} for t_s in (1, 2.5)])
    for summary in (run.summary, rebuilt(tmp_path, run.frames).summary):
        resets_s = [one["t_s"] for one in summary["faults"] if one["name"] == "head_reset"]
        assert resets_s == approx([1, 2.5], abs=0.03) and len(summary["problems"]) == 2


@pytest.mark.parametrize("bus", [1, 2])
def test_a_lossy_bus_is_named_although_it_stops_nothing(bus, tmp_path):
    loss = {"t_s": 1, "for_s": 1, "kind": "frame_loss", "bus": bus, "rate": 0.3}
    frames = swim(3, fault=[loss] * (bus == 1)).frames
    if bus == 2:  # The simulator's recorder hears even the frames that the boards lose.
        is_lost = np.random.default_rng(0).random(len(frames)) < 0.3
        frames = frames[~(is_lost & (frames["bus"] == 2) & (abs(frames["t_s"] - 1.5) < 0.5))]
    (problem,) = rebuilt(tmp_path, frames).summary["problems"]
    assert (problem["name"], problem["source"]) == ("frames_lost", f"bus {bus}")
    assert (problem["t_s"], problem["for_s"]) == approx((1, 1), abs=0.2)


def test_a_second_jam_on_one_node_is_told_by_its_wrist(tmp_path):
    run = swim(3.5, fault=[JAM, JAM | {"vertebra": 4}])
    problems = rebuilt(tmp_path, run.frames).summary["problems"]
    assert sorted(one["vertebra"] for one in problems) == [3, 4]


def test_what_a_cut_bus_2_hid_is_not_called_sound(tmp_path):
    frames = swim(5, fault=[CUT]).frames
    text = eel_here("report", saved(tmp_path, frames)).stdout
    assert "in the 2.0 s heard, of 5.0 s" in text and "warning  bus2_down (head) from 2.2" in text
    assert "unknown; the head was not heard for 3.0" in text
    assert "no faults while heard" in (tmp_path / "pool_report.html").read_text("utf-8")
    is_new = np.isin(frames["id"], [HEAD_ROBOT.ident, *(NODE_DISTRESS.ident + n for n in (1, 2))])
    assert names(rebuilt(tmp_path, frames[~is_new]).summary["warnings"]) == ["bus2_down"]  # as 0.1


def test_a_recorder_that_loses_bus_2_is_no_warning_of_the_robots(tmp_path):
    frames = leak_after_jam().frames
    is_lost = (frames["bus"] == 2) & (frames["t_s"] > 1)
    assert grouped(rebuilt(tmp_path, frames[~is_lost]).summary) == [("not_heard", "bus 2", [])]


def test_bus_1_shows_a_reset_of_a_head_that_is_not_heard(tmp_path):
    run = swim(5, fault=[CUT, {"t_s": 3, "kind": "head_reset"}])
    first, *_ = rebuilt(tmp_path, run.frames).summary["faults"]
    assert (first["name"], first["t_s"]) == ("head_reset", approx(3, abs=0.05))


def test_overruns_while_a_fault_is_stored_are_counted_apart(tmp_path):
    frames = leak_after_jam().frames.copy()
    health = rebuilt(tmp_path, frames).summary["bus_health"]
    assert [(one["overruns"], one["bus1_missed"]) for one in health] == [(0, 0)] * 3
    counted = [decoded(frames, name)["overruns"][-1] for name in ("HeadBuses", "NodeStatus02")]
    assert [one["overruns_storing"] for one in health] == [counted[0], 0, counted[1]] != [0] * 3
    frames["data"][(frames["id"] == NODE_STATUS.ident + 1) & (frames["t_s"] > 1), 6] += 1 << 4
    assert rebuilt(tmp_path, frames).summary["bus_health"][1]["overruns"] == 1  # in the swim


def test_overruns_of_a_fault_at_rest_are_counted_apart(tmp_path):
    run = swim(3, {"t_s": 1, "action": "estop"}, fault=[{"t_s": 2, "kind": "leak", "node": 2}])
    node = rebuilt(tmp_path, run.frames).summary["bus_health"][2]
    assert (node["overruns"], node["overruns_storing"]) == (0, 1)


def test_overruns_as_bus_2_comes_back_are_counted_apart(tmp_path):
    frames = swim(3.5, fault=[CUT | {"for_s": 0.8}], robot={"vertebrae": 12}).frames
    head = rebuilt(tmp_path, frames).summary["bus_health"][0]
    assert head["overruns_backlog"] == decoded(frames, "HeadBuses")["overruns"][-1] > 0
    assert head["overruns"] == 0


def stepped(frames, step_s, at_s=1.5):
    frames = frames.copy()
    frames["t_s"] += (step_s < 0) * NOW_S + step_s * (frames["t_s"] > at_s)
    return frames


@pytest.mark.parametrize("step_s", [NOW_S, 3600, -3600, 3, 0.4])
def test_a_step_of_the_hosts_clock_changes_nothing(step_s, tmp_path):
    frames = leak_after_jam().frames
    sound = rebuilt(tmp_path, frames, start_s=1, end_s=4)
    log = Log(saved(tmp_path, stepped(frames, step_s)))
    found = analyse(log, start_s=1, end_s=4)
    assert found.summary["distance_m"] == approx(sound.summary["distance_m"], rel=0.02)
    assert [events(found, kind) for kind in ("fault", "gap")] == [events(sound, "fault"), []]
    assert ("closed up" in "".join(found.summary["notes"])) == (abs(step_s) > 60)
    assert Playback(log, 2, 5).duration_s == approx(3, abs=0.02)
    assert Playback(log).duration_s == approx(8 + step_s * (abs(step_s) < 60), abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("step_s", [NOW_S, -3600])
def test_a_log_with_a_step_can_be_verified(step_s, tmp_path):
    run = simulate({"duration_s": 4, "at": [CRUISE | {"t_s": 0.5}]}, SMALL)
    result = eel_here("replay", saved(tmp_path, stepped(run.frames, step_s)), "--verify")
    assert result.returncode == 0 and "closed up" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize("rows, off_s", [([900], -NOW_S), ([70, 2000], 1e5), ([0, 1, 2], 3600)])
def test_a_few_wild_timestamps_do_not_stretch_the_log(rows, off_s, tmp_path):
    frames = leak_after_jam().frames.copy()
    frames["t_s"] += NOW_S
    frames["t_s"][rows] += off_s
    log = Log(saved(tmp_path, frames))
    summary = analyse(log, start_s=2).summary
    assert summary["faults"][1]["t_s"] == approx(3.05, abs=0.05) and summary["notes"]
    assert (summary["duration_s"], Playback(log).duration_s) == approx((6, 8), abs=0.02)


def test_one_buss_frames_after_the_others_are_no_step(tmp_path):
    frames = leak_after_jam().frames
    summary = rebuilt(tmp_path, frames[np.argsort(frames["bus"], kind="stable")]).summary
    assert (summary["duration_s"], summary["silences"]) == (approx(8, abs=0.02), [])


@pytest.mark.parametrize("rounded", [np.round, np.floor, lambda t_s: t_s.round(1), np.zeros_like])
def test_rounded_times_are_rebuilt_from_the_robots_clock(rounded, tmp_path):
    run = leak_after_jam()
    sound, frames = rebuilt(tmp_path, run.frames).summary, run.frames.copy()
    frames["t_s"] = rounded(frames["t_s"] + 0.3)
    summary = rebuilt(tmp_path, frames).summary
    for key in ("distance_m", "duration_s", "energy_wh"):
        assert summary[key] == approx(sound[key], rel=0.03), key
    assert summary["faults"] == [
        one | {"t_s": approx(one["t_s"], abs=0.05)} for one in sound["faults"]
    ]
    assert summary["silences"] == [] and "times are rounded" in "".join(summary["notes"])


def test_the_hosts_events_join_the_timeline_and_a_torn_one_is_pointed_out(tmp_path):
    saved(tmp_path, stepped(leak_after_jam().frames, 3)).rename(tmp_path / "can.log")
    line = json.dumps({"t_s": 7, "kind": "warning", "text": "The tab was hidden: disarming"})
    (tmp_path / "events.jsonl").write_text(f'{line}\n{{"t_s": 9, "ki')
    result = eel_here("report", tmp_path)
    assert "The tab was hidden: disarming, at 4.00 s" in result.stdout
    assert "events.jsonl, line 2: is no event" in result.stderr


@pytest.mark.parametrize("trouble", ["stall", "cut", "held", "reset", "damaged"])
def test_the_live_clock_is_the_robots(trouble):
    frames = (
        swim(4, fault=[{"t_s": 2, "kind": "head_reset"}]).frames if trouble == "reset" else None
    )
    frames = leak_after_jam().frames.copy() if frames is None else frames
    frames = frames[frames["bus"] != 3]
    if trouble == "cut":
        frames = frames[abs(frames["t_s"] - 2) > 1]
    if trouble == "damaged":
        frames["data"][np.flatnonzero(frames["id"] == HEAD_STATUS.ident)[50], 2] ^= 0x10
    true_s = frames["t_s"]
    host_s = {
        "stall": true_s + 3 * (true_s > 1.5),
        "held": np.where(abs(true_s - 2) < 1, 3, true_s),
    }.get(trouble, true_s)
    clock, stamps_s = LiveClock(), []
    for at_s, (_, bus, ident, length, data) in zip(host_s, frames.tolist(), strict=True):
        heard = Message(NOW_S + at_s, ident, data=bytes(data[:length]))
        heard.bus = bus
        stamps_s.append(clock.stamp(heard))
    is_status = frames["id"] == HEAD_STATUS.ident
    assert np.array(stamps_s)[is_status] == approx(true_s[is_status], abs=0.045)
    assert (np.diff(stamps_s) >= 0).all()
