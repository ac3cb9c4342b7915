// Arithmetic on columns of samples. NaN is a gap. Spans run from `first` to `last`, both included.

/** The index of the last of ascending `times_s` that is at or before `t_s`; else 0. */
export function indexAt(times_s, t_s) {
  let [low, high] = [0, times_s.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times_s[middle] <= t_s) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function statistics(values, first = 0, last = values.length - 1) {
  let [count, sum, squares, low, high] = [0, 0, 0, Infinity, -Infinity];
  for (let i = first; i <= last; i++) {
    const value = values[i];
    if (!Number.isFinite(value)) continue;
    count += 1;
    sum += value;
    squares += value * value;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return { mean: sum / count, rms: Math.sqrt(squares / count), low, high };
}

/** The samples worth drawing: the extremes of each bucket, so that no spike or gap is lost. */
export function extremeIndices(values, first, last, buckets) {
  const size = Math.ceil((last - first + 1) / buckets) || 1;
  const indices = new Set([first]);
  for (let start = first; start <= last; start += size) {
    let [lowest, highest, gap] = [start, start, start];
    for (let i = start; i < start + size && i <= last; i++) {
      if (Number.isNaN(values[i])) gap = i;
      if (values[i] < values[lowest] || Number.isNaN(values[lowest])) lowest = i;
      if (values[i] > values[highest] || Number.isNaN(values[highest])) highest = i;
    }
    const kept = Number.isNaN(values[gap]) ? [lowest, highest, gap] : [lowest, highest];
    for (const i of kept.sort((a, b) => a - b)) indices.add(i);
  }
  return [...indices.add(last)];
}

/** Without the jumps of 360. It starts between -180 and 180. */
export function unwrapped(angles_deg) {
  let last_deg = 0;
  return angles_deg.map((angle_deg) => {
    if (!Number.isFinite(angle_deg)) return NaN;
    last_deg = angle_deg - 360 * Math.round((angle_deg - last_deg) / 360);
    return last_deg;
  });
}

/** Each gap filled with the value before it, or at the start with the first that is known. */
export function held(values) {
  let last = values.find(Number.isFinite) ?? 0;
  return values.map((value) => (Number.isFinite(value) ? (last = value) : last));
}

/** The mean of the samples up to `reach` places away. */
export function smoothed(values, reach) {
  const sums = new Float64Array(values.length + 1);
  values.forEach((value, i) => (sums[i + 1] = sums[i] + value));
  return values.map((_, i) => {
    const [from, to] = [Math.max(i - reach, 0), Math.min(i + reach + 1, values.length)];
    return (sums[to] - sums[from]) / (to - from);
  });
}
