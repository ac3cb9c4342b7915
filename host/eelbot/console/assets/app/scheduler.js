// Schedules drawing. A key press waits for whatever the page is doing, so each animation frame
// runs only one job: the one that is most overdue. A hidden page gets no frames.

const jobs = [];

export function every(period_ms, work) {
  jobs.push({ period_ms, work, due_ms: 0 });
  if (jobs.length === 1) requestAnimationFrame(frame);
}

function frame(now_ms) {
  // After a key press Chromium draws before it reads the socket. Asked for at once, frames would
  // starve the views while a held key repeats, and the pilot would lose the robot.
  setTimeout(() => requestAnimationFrame(frame));
  const due = jobs.filter((job) => job.due_ms <= now_ms).sort((a, b) => a.due_ms - b.due_ms);
  for (const job of due) {
    job.due_ms = now_ms + job.period_ms;
    // A job returns false if it had nothing to do, which leaves the frame to the next.
    if (job.work() !== false) break;
  }
}
