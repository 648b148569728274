// Arrivals one by one: a tick for a packet, a taller bar for a batch.

const RASTER_LEGEND = [["one packet", BLUE, "▮"], ["a batch", AMBER, "▮"]];

// As in the statistics: arrivals less than a quarter of the mean gap apart are a batch.
function batchesOf(times) {
  const near = (times[times.length - 1] - times[0]) / (times.length - 1) / 4;
  const batches = [];
  times.forEach((time, index) => {
    const last = batches[batches.length - 1];
    if (last && time - last.to <= near) Object.assign(last, { to: time, count: last.count + 1 });
    else batches.push({ from: time, to: time, count: 1, index, gap: last && time - last.to });
  });
  return batches;
}

// Each row has `batches`, and perhaps `drops` (times).
function drawRaster(frame, rows) {
  const singles = [];
  const groups = [];
  const crosses = [];
  const visible = (from, to) => to >= frame.from && from <= frame.to;
  rows.forEach((row, index) => {
    const floor = frame.rowTop(index) + ROW_HEIGHT - 2;
    const batches = (row.batches ?? []).filter(({ from, to }) => visible(from, to));
    const width = clamp((frame.right - frame.left) / batches.length / 3, 0.6, 2.5);
    batches.forEach(({ from, to, count }, at) => {
      const x = frame.x(from);
      const end = frame.x(to);
      const height = Math.min(8 * Math.sqrt(count), ROW_HEIGHT - 4);
      (count > 1 ? groups : singles).push(box(x, floor, end - x + width * Math.min(count, 1.6), -height));
      if (count > 2 && batches[at + 1] && frame.x(batches[at + 1].from) - end > 26)
        svg(frame.layer, "text", { class: "tiny", x: end + 7, y: floor - 7 }, count);
    });
    for (const time of row.drops ?? [])
      if (visible(time, time)) crosses.push(`M${frame.x(time) - 3} ${floor - 17}l6 6m0 -6l-6 6`);
  });
  fill(frame, BLUE, singles);
  fill(frame, AMBER, groups);
  stroke(frame, "var(--stripe)", crosses, { "stroke-width": 4 });
  stroke(frame, RED, crosses);
}

function hoverRaster(frame, { row, x }) {
  const batch = nearest(row.batches, ({ from, to }) => Math.max(from - x, x - to));
  const drop = nearest(row.drops ?? [], (time) => Math.abs(time - x));
  if (drop !== undefined && !(batch && Math.abs(batch.from - x) < Math.abs(drop - x)))
    return [row.title, `Dropped at ${seconds(drop)}`];
  if (!batch) return [row.title, "Nothing arrived"];
  const delay = row.delays?.[batch.index];
  return [
    row.title,
    `${batch.count > 1 ? `A batch of ${batch.count}` : "One packet"} at ${seconds(batch.from)}`,
    batch.gap && `after a gap of ${number(1000 * batch.gap)} ms`,
    delay !== undefined && `delay ${number(delay / 10)} ms`,
  ];
}

function rasterChart(parent, spec) {
  return new Chart(parent, {
    legend: RASTER_LEGEND,
    draw(frame) {
      drawRaster(frame, this.rows);
    },
    hover: hoverRaster,
    ...spec,
  });
}
