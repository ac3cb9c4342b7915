// The signals of the report's strip charts. Each has a title, a unit, decimals and lines. It may
// also have `showsMean`, and the options of the value axis that kit/chart.js lists.

const COLOURS = ["blue", "orange", "green"];
const CRANKS = ["q1, dorsal", "q2, ventral", "q3, roll"];

const lines = (columns, names = []) =>
  columns.map((values, i) => ({ values, name: names[i], colour: COLOURS[i % COLOURS.length] }));

const ESTIMATED = "rebuilt" in document.body.dataset ? ", estimated" : "";

export const motionSignals = (run) => [
  {
    title: "Speed", unit: `m/s, negative astern${ESTIMATED}`, decimals: 2, leastSpan: 0.1, hasZero: true,
    showsMean: true, lines: lines(run.speed_m_s),
  },
  {
    title: "Depth", unit: "m", decimals: 2, leastSpan: 0.2, isDownward: true,
    lines: lines([run.position_m[2]]),
  },
  {
    title: "Heading", unit: "deg from north", decimals: 1, leastSpan: 10, isBearing: true,
    lines: lines([run.heading_deg]),
  },
  {
    title: "Attitude", unit: "deg of the head", decimals: 1, leastSpan: 2, hasZero: true,
    lines: lines(run.attitude_deg.slice(0, 2), ["roll", "pitch"]),
  },
  {
    title: "Fins", unit: "deg, positive lifts the nose", decimals: 1, leastSpan: 2, hasZero: true,
    lines: [
      { name: "port", values: run.fins_deg[0], colour: "blue" },
      { name: "starboard", values: run.fins_deg[1], colour: "orange", dashes: [5, 6] },
    ],
  },
];

export const powerSignals = (run) => [
  {
    title: "Motor power", unit: "W", decimals: 1, leastSpan: 1, hasZero: true, showsMean: true,
    lines: lines([...run.electrical_power_w, ...run.mechanical_power_w], ["electrical", `mechanical${ESTIMATED}`]),
  },
  { title: "Battery", unit: "V", decimals: 2, leastSpan: 0.5, lines: lines(run.battery_v) },
  {
    title: "Bus load", unit: "%", decimals: 1, leastSpan: 5, hasZero: true, showsMean: true,
    lines: lines(run.bus_load_percent, ["bus 1", "bus 2"]),
  },
];

/** The head's other sensors. `charts` comes from the frame definitions, by report/sensors.py. */
export const sensorSignals = (run, charts) =>
  charts.map(({ series, ...signal }) => ({
    ...signal,
    lines: lines(Object.keys(series).flatMap((name) => run[name]), Object.values(series)),
  }));

export function vertebraSignals(run, vertebra) {
  const own = (columns) => columns.slice(3 * vertebra - 3, 3 * vertebra);
  const errors_deg = own(run.errors_deg);
  const cranks = own(run.cranks_deg).map((measured_deg, m) => ({
    title: `Crank ${CRANKS[m]}`, unit: "deg", decimals: 2, leastSpan: 1,
    lines: [
      {
        name: "commanded", colour: "ghost", width_px: 4, // wide, to show from under the other
        values: measured_deg.map((angle_deg, i) => angle_deg + errors_deg[m][i]),
      },
      { name: "measured", values: measured_deg, colour: COLOURS[m] },
    ],
  }));
  return [
    {
      title: "Error", unit: "deg, commanded − measured", decimals: 2, leastSpan: 0.1, hasZero: true,
      lines: lines(errors_deg, ["q1", "q2", "q3"]),
    },
    ...cranks,
    {
      title: "Joint", unit: "deg", decimals: 2, leastSpan: 1, hasZero: true,
      lines: lines(own(run.joints_deg), ["yaw", "pitch", "roll"]),
    },
  ];
}
