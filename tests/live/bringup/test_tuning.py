"""`eel scope --tune`: its model against the firmware, and what it leaves on the board."""

import json

import numpy as np
import pytest

from eelbot import EelError, load_robot
from eelbot.live.bringup.client import ProbeClient
from eelbot.live.bringup.motors import motor_named
from eelbot.live.bringup.tuning import procedure
from eelbot.live.bringup.tuning.loop import Gains, margins
from eelbot.live.bringup.tuning.plant import Plant
from eelbot.live.bringup.tuning.procedure import Tuner
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import parse, settings_of
from eelbot.protocol.frames import IDENTITY, PROBE_REQUEST
from eelbot.sim.connection import SimulatedConnection
from eelbot.sim.simulation import Simulation
from live.bringup.probed_robot import ProbedRobot
from support.live import LiveSimulation
from support.paths import EXAMPLES
from support.pool import Pool
from support.shell import eel_here, one_line
from support.tuned import before_and_after, misses


class Bench:
    """`on_trial` is called at each exchange of a step with the proposed gains."""

    def __init__(self, name="v01.q1", motors=(), body=(), fault=()):
        self.robot = load_robot({"vertebrae": 2, "motors": dict(motors)})
        if fault:
            self.simulation = Pool((), fault, self.robot.model_dump(exclude_none=True)).simulation
        else:
            body = load_robot({"vertebrae": 2, "motors": dict(motors) | dict(body)})
            self.simulation = Simulation(self.robot, body=body)
        self.link, self.motor = SimulatedConnection(self.simulation), motor_named(self.robot, name)
        self.tuner = Tuner(self, self.robot, self.motor)
        self.on_trial, self.spoil = None, lambda frames: frames
        self._tickets = set()  # one for each step; the first two measure the motor

    def exchange(self, frames, wait_s):
        interlock = self.simulation.world.nodes[0]._probe.interlock
        if self.on_trial and interlock.job:
            self._tickets.add(interlock.ticket)
            if len(self._tickets) > 2:
                self.on_trial()
        return self.spoil(self.link.exchange(frames, wait_s))

    def settings(self):
        return SettingsClient(self.link).read(settings_of(self.robot))

    def is_driving(self):
        return self.simulation.world.swimmer.volts.any()

    def ringing_a(self, gains):
        self.tuner.store(gains)
        self.exchange([], 0.1)
        return ProbeClient(self).capture(self.motor, 0.5, 0.3).current_a[-100:].std()


def test_the_margins_of_a_loop_that_can_be_solved_by_hand():
    """K / (s (1 + s)), with K = sqrt 2, crosses over at 1 rad/s with 45 degrees to spare."""
    found = margins(Gains(2**0.5, 0, 0), Plant(1, 1, 1))
    assert found.phase_margin_deg == pytest.approx(45, abs=0.1)
    assert found.crossover_hz == pytest.approx(1 / (2 * np.pi), 0.001)
    # Routh: J s^3 + (k + kd) s^2 + kp s + ki is stable up to J = 10 * 100 / 50.
    signs = [np.sign(margins(Gains(100, 50, 9), Plant(1, 1, j))[0]) for j in (19, 21)]
    assert signs == [1, -1]


@pytest.mark.parametrize(
    "name, body",
    [
        ("fin.port", {"resistance_ohm": 70, "torque_nm_per_a": 0.05, "rotor_kg_m2": 2e-6}),
        ("v02.q3", {"resistance_ohm": 110, "torque_nm_per_a": 0.035, "rotor_kg_m2": 5e-6}),
    ],
)
def test_it_measures_the_motor_and_not_its_file(name, body):
    plant = Bench(name, body=body).tuner.tune(1, 0.3).loads.measured
    assert plant.resistance_ohm == pytest.approx(body["resistance_ohm"], 0.03)
    assert plant.back_emf_v_s_per_rad == pytest.approx(400 * body["torque_nm_per_a"], 0.03)
    assert plant.inertia_kg_m2 == pytest.approx(400**2 * body["rotor_kg_m2"], 0.12)


@pytest.mark.parametrize(
    "name, motors, past",
    [("fin.port", {}, 1.4), ("v01.q1", {"torque_nm_per_a": 0.02, "gear_ratio": 200}, 2)],
)
def test_the_firmware_goes_unstable_past_the_stated_gain_margin(name, motors, past):
    """A low resistance leaves the gains room to rise, and a fine encoder makes no noise."""
    bench = Bench(name, {"resistance_ohm": 15, "encoder_counts": 8192} | motors)
    tuning = bench.tuner.tune(1, 0.3)
    most = 10 ** (tuning.loads.margins(tuning.gains)["measured"].gain_margin_db / 20)
    below, above = (Gains(*np.multiply(tuning.gains, most * share)) for share in (0.85, past))
    assert bench.ringing_a(below) < 0.005 and bench.ringing_a(above) > 0.025


@pytest.mark.parametrize("trouble", [None, "estop", "a lost link", "Ctrl-C"])
def test_the_board_never_has_the_trials_gains_as_its_own(trouble):
    """To the board, a lost link and a program that is killed are the same."""
    bench, kps = Bench(), []
    SettingsClient(bench.link).write(parse(bench.robot, ["v01.q1.kp_v_per_rad=3000"])[1])
    settings = bench.settings()

    def on_trial():
        kps.append(bench.simulation.world.nodes[0].motors[0].settings.kp_v_per_rad)
        if len(kps) != 5:  # The motor is then on its way.
            return
        if trouble == "estop":
            bench.simulation.pilot.act("estop", bench.simulation.world.now_ms / 1000, 0)
        elif trouble == "a lost link":
            bench.exchange = lambda *_: []
        elif trouble == "Ctrl-C":
            raise KeyboardInterrupt

    bench.on_trial = on_trial
    if trouble in (None, "estop"):
        flaw = bench.tuner.tune(1, 0.3).flaw
        assert "cut short: estop" in flaw if trouble else flaw is None
    else:
        with pytest.raises(KeyboardInterrupt if trouble == "Ctrl-C" else EelError):
            bench.tuner.tune(1, 0.3)
    bench.link.exchange([], 0.15)
    assert set(kps) == {3000} and not bench.is_driving() and bench.settings() == settings
    bench.simulation.power_cycle()
    bench.link.exchange([], 1)
    assert bench.settings() == settings


@pytest.mark.parametrize("name", ["v01.q3", "fin.port"])
def test_a_step_with_given_gains_is_the_step_with_those_gains_stored(name):
    given, stored = (
        Bench(name),
        Bench(name, {"kp_v_per_rad": 9000, "ki_v_per_rad_s": 20000, "kd_v_s_per_rad": 5}),
    )
    own = ProbeClient(Bench(name)).capture(given.motor, 0.3, 0.2).position_deg
    tried = ProbeClient(given).capture(given.motor, 0.3, 0.2, (9000, 20000, 5000)).position_deg
    assert tried == pytest.approx(
        ProbeClient(stored).capture(given.motor, 0.3, 0.2).position_deg, abs=0.01
    )
    assert tried != pytest.approx(own, abs=0.05)


def test_given_gains_reach_neither_the_next_step_nor_a_swim():
    """A motor with no gains would not move."""
    probed = ProbedRobot()
    client, motor = probed.client, probed.motor("v01.q1")
    assert abs(client.capture(motor, 1, 0.1, (0, 0, 0)).position_deg).max() < 0.01
    assert client.capture(motor, 1, 0.1).position_deg[-1] == pytest.approx(1, abs=0.1)
    client.ticket(1, (0, 0, 0))  # Its program dies, and the next comes before it has lapsed.
    assert client.capture(motor, 1, 0.1).position_deg[-1] == pytest.approx(1, abs=0.1)
    client.ticket(1, (0, 0, 0))
    probed.simulation.pilot.act("arm", probed.now_s)
    probed.exchange([], 1.5)
    assert probed.state == "armed" and probed.seen("v01.q1")[0][-1] == pytest.approx(0, abs=0.1)


def test_no_step_is_made_unless_the_board_has_all_three_gains():
    probed = ProbedRobot()
    exchange, motor = probed.exchange, probed.motor("v01.q1")
    with pytest.raises(EelError, match="cannot try gains"):
        probed.client.capture(motor, 1, 0.1, (20001, 0, 0))

    def stall_before_kd(frames, wait_s):
        if any(PROBE_REQUEST.decode(data)["motor"] == 3 for _, data in frames):
            probed.exchange = exchange
            exchange([], 0.2)
        return exchange(frames, wait_s)

    probed.exchange = stall_before_kd
    with pytest.raises(EelError, match="lapsed"):
        probed.client.capture(motor, 1, 0.1, (4000, 0, 0))
    assert probed.driven() == []


def rolled(roll_deg):
    """A homed robot whose first wrist, with roll stops at 4 degrees, rests at that roll."""
    probed = ProbedRobot(robot={"vertebrae": 2}, pose_deg=[[0, 0, roll_deg], [0, 0, 0]])
    true_deg = np.degrees(probed.world.swimmer.angle_rad[probed.index("v01.q3")])
    probed.world.nodes[0].motors[2].set_angle(round(1e6 * true_deg))
    return probed


@pytest.mark.parametrize("roll_deg, step_deg", [(2.7, 1), (-2.7, -1), (3.8, -1), (0, 3)])
def test_steps_that_could_swing_onto_a_stop_are_refused(roll_deg, step_deg):
    probed = rolled(roll_deg)
    with pytest.raises(EelError, match=r"not tuned.*a stop is in the way.*eel jog"):
        Tuner(probed, probed.robot, probed.motor("v01.q3")).tune(step_deg, 0.3)
    assert probed.driven() == []


def test_steps_that_are_allowed_stay_clear_even_with_gains_that_ring(monkeypatch):
    monkeypatch.setattr(procedure, "propose", lambda *_: Gains(20000, 0, 0))
    probed = rolled(1.45)
    assert "overshot" in Tuner(probed, probed.robot, probed.motor("v01.q3")).tune(1, 0.3).flaw
    assert 2 < probed.seen("v01.q3")[0].max() < 4


@pytest.mark.parametrize("name", ["v01.q3", "fin.port"])
def test_a_motor_that_does_not_know_where_its_stops_are_is_refused(name):
    probed = ProbedRobot(start="unknown")
    with pytest.raises(EelError, match="not tuned: it is not homed"):
        Tuner(probed, probed.robot, probed.motor(name)).tune(1, 0.3)
    assert probed.driven() == []


@pytest.mark.parametrize(
    "kind, cause", [("encoder_reversed", "ran_away"), ("motor_jam", "stalled")]
)
def test_a_faulty_motor_gets_no_gains(kind, cause):
    bench = Bench(fault=[{"kind": kind, "vertebra": 1, "motor": 1}])
    bench.on_trial = lambda: pytest.fail("it tried gains")
    with pytest.raises(EelError, match=f"not tuned.*{cause}"):
        bench.tuner.tune(1, 0.3)


def test_a_current_sensor_that_is_the_wrong_way_round_gets_no_gains(monkeypatch):
    fit = procedure.fit_plant

    def fit_reversed(steps, volts):
        for step in steps:
            step.current_a[:] *= -1
        return fit(steps, volts)

    monkeypatch.setattr(procedure, "fit_plant", fit_reversed)
    with pytest.raises(EelError, match="its current fits no motor"):
        Bench().tuner.tune(1, 0.3)


def test_lost_settings_are_not_written_over():
    bench = Bench()
    lost = IDENTITY.message(1).encode(IDENTITY.decode(bytes(8)) | {"store": 2})
    bench.spoil = lambda _: [(IDENTITY.ident + 1, lost)]
    with pytest.raises(EelError, match="settings are lost"):
        bench.tuner.tune(1, 0.3)


def test_gains_that_ring_when_they_are_tried_are_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(procedure, "propose", lambda *_: Gains(20000, 0, 0))
    result = eel_here("scope", "fin.port", "--tune", "--store", "--json", cwd=tmp_path)
    facts = json.loads(result.stdout)
    assert (result.returncode, facts["stored"]) == (1, False)
    assert facts["after"]["overshoot_percent"] > 30
    assert "Do not use these gains" in (tmp_path / facts["page"]).read_text("utf-8")


def test_the_command_on_the_small_robot(tmp_path):
    robot = f"--robot={EXAMPLES}/robots/small.toml"
    result = eel_here("scope", "v03.q2", "--tune", robot, "--json", "--out=a.html", cwd=tmp_path)
    facts = json.loads(result.stdout)
    assert (result.returncode, facts["stored"], facts["flaw"]) == (0, False, None)
    table = np.genfromtxt(tmp_path / "a.csv", None, delimiter=",", names=True, encoding="utf-8")
    for side in ("before", "after"):
        rows = table[table["gains"] == side]
        rising = rows["t_s"][(rows["position_deg"] >= 0.1) & (rows["position_deg"] < 0.9)]
        assert facts[side]["rise_time_s"] == pytest.approx(np.ptp(rising), abs=0.002)
    rotor = facts["after"]["margins"]["rotor"]
    assert rotor["phase_margin_deg"] >= 45 and rotor["gain_margin_db"] >= 10
    assert facts["after"]["stable_to_kg_m2"] > facts["loads_kg_m2"]["body"]


@pytest.mark.parametrize("words", ["--store", "--tune --step 0.1", "--tune --duration 0.1"])
def test_bad_input(words):
    assert "--tune" in one_line(eel_here("scope", "v01.q1", *words.split()), 2)


@pytest.mark.slow
def test_it_stores_through_a_port_when_asked(tmp_path):
    with LiveSimulation(robot={"vertebrae": 2}, speed=1) as sim:
        words = ("--tune", "--store", "--duration=0.3", "--json", *sim.options)
        result = eel_here("scope", "v01.q3", *words, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        kp = json.loads(result.stdout)["after"]["gains"]["kp_v_per_rad"]
        in_use = [motor.settings.kp_v_per_rad for motor in sim.world.nodes[0].motors]
        assert kp != 4000 and in_use == [4000, 4000, kp, 4000, 4000, 4000]
        page = (tmp_path / json.loads(result.stdout)["page"]).read_text("utf-8")
        assert f"eel settings --port {sim.address.port} v01.q3.kp_v_per_rad={kp:g}" in page


@pytest.mark.slow
@pytest.mark.parametrize("number", [0, 24])
def test_a_slice_of_the_trial(number):
    assert misses(number, *before_and_after(number)) == []
