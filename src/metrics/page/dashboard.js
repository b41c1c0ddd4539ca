// Draws dashboard.json once a second. Text reaches the page only as text nodes, never as markup.
"use strict";

const $ = (selector) => document.querySelector(selector);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : null);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const row = (...cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell)));
const swatch = (tone, label) => element("span", "", element("i", `swatch ${tone}`), label);

function headline(card, figure, caption) {
  $(`#${card} .figure b`).textContent = figure;
  $(`#${card} .figure span`).textContent = caption;
}

// Numbers as text. Each gives a dash for a figure that does not exist.

const orDash = (format) => (value) => (value == null ? "–" : format(value));
const rounded = (value) => Number(value.toPrecision(3)).toLocaleString("en");

// `units` are pairs of a size and a suffix, the smallest first.
const inUnits = (units) =>
  orDash((value) => {
    if (value === 0) return "0";
    const [size, suffix] = units.findLast(([least]) => value >= least) ?? units[0];
    return rounded(value / size) + suffix;
  });

const whole = orDash((value) => Math.round(value).toLocaleString("en"));
const percent = orDash((share) => `${Number((100 * share).toFixed(1))}%`);
const compact = inUnits([[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "B"]]);
const bytes = inUnits([[1, " B"], [2 ** 10, " KB"], [2 ** 20, " MB"], [2 ** 30, " GB"]]);
const duration = inUnits([
  [1e-9, " ns"], [1e-6, " µs"], [1e-3, " ms"], [1, " s"], [60, " min"], [3600, " h"], [86400, " d"],
]);

// Plots over time.

const perSecond = (name) => (interval) => interval[name] / interval.length;
const total = (intervals, name) => sum(intervals.map((interval) => interval[name]));
const rate = (intervals, name) => ratio(total(intervals, name), total(intervals, "length"));

const percentiles = (name) => ({
  format: duration,
  lines: [
    { label: "p99", tone: "deep", value: (interval) => interval[name]?.p99 },
    { label: "median", tone: "sea", value: (interval) => interval[name]?.p50 },
  ],
  headline(recent) {
    const latest = recent.findLast((interval) => interval[name])?.[name];
    if (!latest) return ["–", "nothing to time just now"];
    return [duration(latest.p99), `p99, with a median of ${duration(latest.p50)}`];
  },
});

// By the id of their card. A headline is made from the last few intervals.
const PLOTS = {
  hits: {
    format: percent,
    top: 1,
    lines: [{ label: "hit ratio", tone: "sea", value: (at) => ratio(at.hits, at.hits + at.misses) }],
    headline(recent) {
      const [hits, misses] = [rate(recent, "hits"), rate(recent, "misses")];
      return [percent(ratio(hits, hits + misses)), `of ${whole(hits + misses)} reads a second`];
    },
  },
  commands: {
    format: compact,
    lines: [{ label: "a second", tone: "sea", value: perSecond("commands") }],
    headline: (recent) => [whole(rate(recent, "commands")), "a second"],
  },
  latency: percentiles("latency"),
  memory: {
    format: bytes,
    binary: true,
    lines: [
      { label: "used", tone: "sea", value: (interval) => interval.memory },
      { label: "limit", tone: "red", value: (interval) => interval.limit || null, dashed: true },
    ],
    headline: (recent, { memory, limit, policy }) => [
      bytes(memory),
      limit ? `${percent(memory / limit)} of ${bytes(limit)}, ${policy}` : "with no limit",
    ],
  },
  removals: {
    format: compact,
    lines: [
      { label: "expired", tone: "sea", value: perSecond("expired") },
      { label: "evicted", tone: "amber", value: perSecond("evicted") },
    ],
    headline: (recent) => [
      whole(rate(recent, "expired")),
      `expired and ${whole(rate(recent, "evicted"))} evicted a second`,
    ],
  },
  lag: percentiles("lag"),
};

function makeChart(card, type, datasets, format, tooltipTitle) {
  const grid = { drawBorder: false, drawTicks: false, color: () => colour("line") };
  const ticks = () => ({ padding: 7, maxRotation: 0, color: () => colour("faint") });
  return new Chart($(`#${card} canvas`), {
    type,
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { type: "linear", offset: false, grid: { ...grid, display: false }, ticks: ticks() },
        y: { min: 0, grid, ticks: { ...ticks(), maxTicksLimit: 5, callback: format } },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            title: ([item]) => tooltipTitle(item.raw),
            label: (item) => ` ${format(item.raw.y)} ${item.dataset.label}`,
          },
        },
      },
    },
  });
}

function makePlot(card, { lines, format, top }) {
  const datasets = lines.map(({ label, tone, dashed }) => ({
    label,
    borderColor: () => colour(tone),
    backgroundColor: () => `${colour(tone)}1c`,
    pointBackgroundColor: () => colour(tone),
    fill: !dashed,
    borderDash: dashed ? [5, 4] : [],
    borderWidth: 1.6,
    // A point with no neighbour has no line to show it.
    pointRadius: ({ dataset: { data }, dataIndex: at }) =>
      data[at - 1]?.y == null && data[at + 1]?.y == null ? 2 : 0,
  }));
  const ago = (x) => (x === 0 ? "now" : `−${duration(-x)}`);
  const chart = makeChart(card, "line", datasets, format, ({ x }) => ago(Math.round(x)));
  chart.options.scales.x.ticks.callback = ago;
  // The axis starts wherever the figures do, so its marks are counted back from now.
  chart.options.scales.x.afterBuildTicks = (axis) => {
    const step = axis.min > -90 ? 15 : 60;
    axis.ticks = [];
    for (let value = 0; value >= axis.min; value -= step) axis.ticks.unshift({ value });
  };
  chart.options.scales.y.max = top;
  if (lines.length > 1) {
    const keys = lines.map(({ tone, label }) => swatch(tone, label));
    $(`#${card}`).append(element("div", "legend", ...keys));
  }
  return chart;
}

function drawPlots(data) {
  const { trend } = data;
  const now = trend.at(-1)?.ended ?? 0;
  const span = Math.max(30, Math.floor(now - (trend[0]?.ended ?? 0)));
  for (const [card, plot] of Object.entries(PLOTS)) {
    const chart = (plot.chart ??= makePlot(card, plot));
    const { x, y } = chart.options.scales;
    plot.lines.forEach(({ value }, index) => {
      chart.data.datasets[index].data = trend.map((interval) => ({
        x: interval.ended - now,
        y: value(interval) ?? null,
      }));
    });
    x.min = -span;
    x.max = 0;
    if (plot.binary) {
      const most = Math.max(1024, ...trend.flatMap(({ memory, limit }) => [memory, limit]));
      y.ticks.stepSize = 2 ** Math.ceil(Math.log2(most / 3.5));
      y.suggestedMax = most * 1.01;
    }
    chart.update();
    headline(card, ...plot.headline(trend.slice(-3), data));
  }
}

// The forecast.

// By their length in seconds: a name, and the distance between marks on the axis.
const HORIZONS = new Map([
  [600, ["10 minutes", 60]],
  [3600, ["hour", 600]],
  [86400, ["day", 3 * 3600]],
  [604800, ["week", 86400]],
]);
let chosenHorizon = null;
let forecastChart = null;

// Until one is chosen: the shortest that shows an avalanche, or else most of what is to come.
function forecastToShow({ forecasts, avalancheIn }) {
  const all = sum(forecasts.at(-1).keys);
  const suits = ({ horizon, keys }) => {
    if (chosenHorizon) return horizon === chosenHorizon;
    return avalancheIn === null ? sum(keys) >= 0.8 * all : avalancheIn < horizon;
  };
  return forecasts.find(suits) ?? forecasts.at(-1);
}

function makeForecast() {
  for (const horizon of HORIZONS.keys()) {
    const button = element("button", "", duration(horizon));
    button.value = horizon;
    button.onclick = () => {
      chosenHorizon = horizon;
      drawForecast(latest);
    };
    $("#horizons").append(button);
  }
  const bars = {
    label: "keys",
    backgroundColor: ({ raw }) => colour(raw?.inAvalanche ? "amber" : "sea"),
    borderRadius: 2,
    categoryPercentage: 0.9,
  };
  const title = ({ from, to }) => `In ${duration(from)} to ${duration(to)}`;
  const chart = makeChart("forecast", "bar", [bars], compact, title);
  chart.options.scales.x.grid.offset = false;
  chart.options.scales.x.ticks.callback = (x) => (x === 0 ? "now" : duration(x));
  chart.options.scales.y.ticks.precision = 0;
  return chart;
}

function drawForecast(data) {
  forecastChart ??= makeForecast();
  const { horizon, keys } = forecastToShow(data);
  const [name, stepSize] = HORIZONS.get(horizon);
  const width = horizon / keys.length;
  const peak = data.avalancheIn ?? -Infinity;
  const mean = sum(keys) / keys.length;
  forecastChart.data.datasets[0].data = keys.map((y, index) => {
    const [from, to] = [index * width, (index + 1) * width];
    const inAvalanche = from < peak + 30 && to > peak - 30 && y > 2 * mean;
    return { x: from + width / 2, y, from, to, inAvalanche };
  });
  const { x } = forecastChart.options.scales;
  x.min = 0;
  x.max = horizon;
  x.ticks.stepSize = stepSize;
  forecastChart.update();

  for (const button of $("#horizons").children) {
    button.setAttribute("aria-pressed", Number(button.value) === horizon);
  }
  const caption = `keys will expire in the next ${name}; each bar is ${duration(width)}`;
  headline("forecast", whole(sum(keys)), caption);
}

// The rest of the page.

function drawLifetimes({ keys, keysWithTtl, forecasts }) {
  const within = (seconds) =>
    Math.min(keysWithTtl, sum(forecasts.find(({ horizon }) => horizon === seconds).keys));
  const [soon, inAnHour] = [within(600), Math.max(within(600), within(3600))];
  const parts = [
    ["amber", "Expire within 10 minutes", soon],
    ["sea", "In the rest of the hour", inAnHour - soon],
    ["deep", "Later", keysWithTtl - inAnHour],
    ["grey", "No TTL", keys - keysWithTtl],
  ];
  headline("lifetimes", percent(ratio(keys - keysWithTtl, keys)), `of ${whole(keys)} keys`);
  $("#lifetimes .shares").replaceChildren(
    ...parts.map(([tone, , count]) => {
      const part = element("span", tone);
      part.style.flexGrow = count;
      return part;
    }),
  );
  $("#lifetimes tbody").replaceChildren(
    ...parts.map(([tone, label, count]) =>
      row(swatch(tone, label), whole(count), percent(ratio(count, keys))),
    ),
  );
}

// Leaves alone the text that the reader is selecting, so that it can be copied.
function replaceUnlessSelected(parent, children) {
  const selection = getSelection();
  if (selection.isCollapsed || !parent.contains(selection.anchorNode) || !document.hasFocus()) {
    parent.replaceChildren(...children);
  }
}

function drawAdvice({ advice }) {
  const fine = {
    level: "fine",
    finding: "Nothing needs attention.",
    remedy: "Advice appears here when expiry, memory, misses, the disk or replication call for it.",
  };
  const articles = (advice.length ? advice : [fine]).map(({ level, finding, remedy, command }) =>
    element(
      "article",
      level,
      element("div", "", element("h3", "", finding), element("p", "", remedy)),
      command ? element("code", "", command) : "",
    ),
  );
  replaceUnlessSelected($("#advice"), articles);
}

function drawRules({ rules }) {
  $("#rules .empty").hidden = rules.length > 0;
  $("#rules .scroll").hidden = rules.length === 0;
  const rows = rules.map(({ prefix, options, hits, misses, expired, evicted, unfed }) =>
    row(
      element("code", "", prefix),
      options,
      percent(ratio(hits, hits + misses)),
      ...[hits, misses, expired, evicted, unfed].map(whole),
    ),
  );
  replaceUnlessSelected($("#rules tbody"), rows);
}

function drawAbout({ version, port, role, uptime, clients }) {
  const where = port ? `${role} on port ${port}` : role;
  const connected = `${whole(clients)} ${clients === 1 ? "client" : "clients"}`;
  const unit = [86400, 3600, 60].find((seconds) => uptime >= seconds) ?? 1;
  const up = `up ${duration(Math.floor(uptime / unit) * unit)}`;
  $("#about").textContent = [`Version ${version}`, where, up, connected].join(" · ");
  document.title = `Ebb: ${where}`;
}

function setStatus(text, isLive) {
  $("#status").textContent = text;
  $("#status").classList.toggle("live", isLive);
  $("main").classList.toggle("stale", !isLive);
}

let latest = null;

async function load() {
  // The page's own address may hold a password, and fetch() refuses one that does.
  const address = new URL("dashboard.json", location.origin + location.pathname);
  const response = await fetch(address, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(await response.text(), { cause: response.status });
  return response.json();
}

async function refresh() {
  const slow = setTimeout(setStatus, 3000, "Waiting for the server", false);
  try {
    latest = await load();
  } catch (error) {
    // To go on asking would bring up the password prompt again and again.
    if (error.cause === 401) return setStatus("Reload the page to give the password", false);
    setStatus(error.cause ? error.message : "The server does not answer", false);
    return setTimeout(refreshWhenSeen, 2000);
  } finally {
    clearTimeout(slow);
  }
  setTimeout(refreshWhenSeen, 1000);
  for (const draw of [drawAbout, drawAdvice, drawForecast, drawLifetimes, drawPlots, drawRules]) {
    draw(latest);
  }
  setStatus(latest.loading ? "Loading data" : "Live", !latest.loading);
}

// A tab in the background costs the server nothing.
function refreshWhenSeen() {
  if (document.hidden) document.addEventListener("visibilitychange", refresh, { once: true });
  else refresh();
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
refresh();
