// Users' text reaches the page only as text nodes and canvas text, never as markup.

const ANY = -1;
const PAGE_ROWS = 20;
const LEADERS = 5;
const RISES_SHOWN = 5;
const SIGNS = { positive: "+", mixed: "±", neutral: "○", negative: "−", unrated: "" };
const HEADINGS = { positive: "+ Praise", negative: "− Complaints", neutral: "○ Neutral", unrated: "Opinions" };
const SKIPPED = {
  empty: "empty",
  other_language: "in another language",
  too_long: "too long",
  malformed: "unreadable",
};

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function percent(part, whole) {
  const share = (100 * part) / whole;
  return share > 0 && share < 1 ? "<1%" : `${Math.round(share)}%`;
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

function link(text, onclick) {
  return Object.assign(make("button", "link", text), { type: "button", onclick });
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack(byId("data").textContent);
const isRated = !data.cells.some((cell) => cell.unrated);
const verdicts = isRated ? ["positive", "mixed", "neutral", "negative"] : [];
const view = { scope: 0, rows: PAGE_ROWS };

const groupName = (scope) => data.scopes[scope].name || "(blank)";
const inScope = () => data.cells.filter((cell) => cell.scope === view.scope);
const named = () => inScope().filter((cell) => cell.aspect > 0);
const most = (key) => (a, b) => b[key] - a[key] || a.rank - b.rank;
const title = (cell) => (cell.aspect > 0 ? cell.name : cell.aspect === ANY ? "Whole reviews" : "No aspect named");

// Charts

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: colour("ink") });
Object.assign(Chart.defaults.font, { family: "system-ui, sans-serif", size: 13 });

function chart(description, config) {
  const canvas = make("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  queueMicrotask(() => canvas.isConnected && new Chart(canvas, config)); // It needs its size.
  return make("div", "chart", canvas);
}

function fill(element, ...children) {
  element.querySelectorAll("canvas").forEach((canvas) => Chart.getChart(canvas)?.destroy());
  element.replaceChildren(...children.flat().filter(Boolean));
}

function leadersChart(cells, verdict, longest) {
  const labels = (texts) => ({
    axis: "y",
    type: "category",
    labels: texts,
    offset: true,
    grid: { display: false },
    border: { display: false },
    ticks: { autoSkip: false },
    afterFit(scale) { // On a narrow screen, Chart.js would cut the text off.
      scale.ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
      scale.width = 14 + Math.max(...texts.map((text) => scale.ctx.measureText(text).width));
    },
  });
  const clipped = (name) => ([...name].length > 18 ? `${[...name].slice(0, 17).join("")}…` : name);
  const values = cells.map((cell) => `${number(cell[verdict])} of ${number(cell.reviews)}`);
  return chart(cells.map((cell, index) => `${cell.name}: ${values[index]}`).join("; "), {
    type: "bar",
    data: {
      labels: cells.map((cell) => clipped(cell.name)),
      datasets: [{ data: cells.map((cell) => cell[verdict]), backgroundColor: colour(verdict), maxBarThickness: 18 }],
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "nearest", axis: "y", intersect: false },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
      scales: {
        x: { display: false, max: longest },
        y: labels(cells.map((cell) => clipped(cell.name))),
        values: { ...labels(values), position: "right" },
      },
      onClick: (_, [bar]) => bar && setTimeout(() => reveal(cells[bar.index])),
    },
  });
}

function trendChart(cell) {
  const [reviews, negative] = cell.trend;
  const shares = reviews.map((count, period) => (count ? Math.round((1000 * negative[period]) / count) / 10 : null));
  const enough = Math.min(10, Math.max(...reviews) / 2);
  const datasets = [{ type: "bar", label: "Reviews", data: reviews, backgroundColor: "#c5cbd5", order: 1 }];
  if (isRated) {
    datasets.push({
      type: "line",
      label: "Negative share, %",
      yAxisID: "share",
      data: shares.map((share, period) => (reviews[period] >= enough ? share : null)),
      borderColor: colour("negative"),
      backgroundColor: colour("negative"),
      borderWidth: 2,
      clip: false,
    });
  }
  const axis = (text) => ({ beginAtZero: true, title: { display: true, text } });
  const told = data.periods.map((label, period) => `${label}: ${negative[period]} of ${reviews[period]} negative`);
  const isThin = isRated && reviews.some((count) => count && count < enough);
  return make(
    "figure",
    "trend",
    make("h3", "", `By ${data.unit}`),
    chart(told.join("; "), {
      data: { labels: data.periods, datasets },
      options: {
        interaction: { mode: "index", intersect: false },
        plugins: { legend: { labels: { boxWidth: 14 } } },
        scales: {
          x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 16 } },
          y: { ...axis("Reviews (bars)"), ticks: { precision: 0 } },
          share: {
            ...axis("Negative share (line)"),
            display: isRated,
            position: "right",
            suggestedMax: 20,
            grid: { display: false },
            ticks: { callback: (value) => `${value}%` },
          },
        },
      },
    }),
    isThin && make("p", "note", `The line skips each ${data.unit} with fewer than ${Math.ceil(enough)} reviews.`),
  );
}

// One aspect

function example([reviewId, parts]) {
  const marked = parts.map(([text, roles]) => (roles ? make("mark", roles, text) : text));
  return make("blockquote", "", make("bdi", "", marked), " ", make("small", "", `#${reviewId}`));
}

function said(sentiment, { opinions, examples }) {
  const chips = opinions.map(([words, count]) => make("li", "", make("bdi", "", words), " ", make("small", "", number(count))));
  return make("div", sentiment, make("h3", "", HEADINGS[sentiment]), make("ul", "opinions", chips), examples.map(example));
}

function groupsTable(cell) {
  const row = (tag, cells) => make("tr", "", cells.filter(Boolean).map((content) => make(tag, "", content)));
  const rows = cell.groups.map(([scope, reviews, negative]) =>
    row("td", [
      link(groupName(scope), () => reveal({ scope, aspect: cell.aspect })),
      number(reviews),
      isRated && `${number(negative)} (${percent(negative, reviews)})`,
    ]),
  );
  return make(
    "div",
    "groups",
    make("h3", "", `By ${data.groupBy}${isRated ? ", most complaints first" : ""}`),
    make("table", "", row("th", [data.groupBy, "Reviews", isRated && "Negative"]), rows),
  );
}

function riseText({ rise }) {
  const share = (when) => {
    const [negative, reviews] = [rise[`negative_${when}`], rise[`reviews_${when}`]];
    return `${percent(negative, reviews)} (${number(negative)} of ${number(reviews)})`;
  };
  return `${share("since")} negative since ${data.periods[rise.since]}, up from ${share("before")} before.`;
}

function detail(cell) {
  const mined = data.scopes[view.scope].statuses.ok;
  const kind = cell.aspect > 0 ? "mention it" : cell.aspect === ANY ? "hold an opinion" : "give an opinion without naming what it is about, as in “Loved it!”";
  const sentiments = Object.keys(HEADINGS).filter((sentiment) => cell.said?.[sentiment]);
  const context = [sum(cell.trend[0]) && trendChart(cell), cell.groups.length && groupsTable(cell)].filter(Boolean);
  return make(
    "div",
    "detail",
    make(
      "p",
      "note",
      `${percent(cell.reviews, mined)} of the mined reviews ${kind}.`,
      cell.also.length && ` Includes: ${cell.also.join(", ")}.`,
    ),
    !cell.said && cell.aspect !== ANY && make("p", "note", "Its words are left out to keep this file small; “aste report --csv” exports them."),
    cell.rise && make("p", "", `▲ ${riseText(cell)}`),
    sentiments.length && make("div", "columns", sentiments.map((sentiment) => said(sentiment, cell.said[sentiment]))),
    context.length && make("div", "columns", context),
  );
}

function aspectRow(cell, largest) {
  const parts = (isRated ? verdicts : ["unrated"]).map((verdict) => {
    const part = make("span", verdict);
    part.style.width = `${(100 * cell[verdict]) / largest}%`;
    return part;
  });
  const counts = verdicts.map((verdict) => {
    const count = make("span", `count ${verdict}${cell[verdict] ? "" : " none"}`, percent(cell[verdict], cell.reviews), make("small", "", ` ${verdict}`));
    return Object.assign(count, { title: counted(cell[verdict], `${verdict} review`) });
  });
  const summary = make(
    "summary",
    "",
    make("span", "name", make("bdi", "", title(cell)), " ", cell.rise && make("span", "flag", "▲ worse")),
    make("span", "total", number(cell.reviews)),
    make("span", "bar", parts),
    make("span", "split", counts),
  );
  const row = make("details", "", summary);
  row.dataset.aspect = cell.aspect;
  row.ontoggle = () => row.children.length === 1 && row.append(detail(cell));
  return row;
}

function aspectRows(cells, heading) {
  const largest = Math.max(...cells.map((cell) => cell.reviews));
  const keys = verdicts.map((verdict) => make("span", verdict, make("span", "key"), verdict));
  const heads = make("div", "heads", make("span", "", heading), make("span", "total", "Reviews"), make("span", "scale"), make("span", "split", keys));
  return cells.length ? [heads, ...cells.map((cell) => aspectRow(cell, largest))] : [];
}

// The page

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/-/g, " ").toLowerCase();

/** Aspects that match by name come before those that match by an opinion. */
function found() {
  const query = folded(byId("search").value).trim().replace(/^(the|an?) +/, "");
  const has = (texts) => texts.some((text) => folded(text).includes(query));
  const opinions = (cell) => Object.values(cell.said ?? {}).flatMap((each) => each.opinions.map(([words]) => words));
  const cells = named().sort(most(byId("order").value));
  const byName = cells.filter((cell) => has([cell.name, ...cell.also]));
  return [...new Set([...byName, ...cells.filter((cell) => has(opinions(cell)))])];
}

function showAspects() {
  const [cells, listed, all] = [found(), named().length, data.scopes[view.scope].aspects];
  const shown = cells.slice(0, view.rows);
  const matching = byId("search").value.trim() ? "matching aspect" : "aspect";
  fill(byId("aspects"), aspectRows(shown, "Open a row for examples"));
  byId("shown").textContent = [
    cells.length ? `Showing ${number(shown.length)} of ${counted(cells.length, matching)}.` : `No ${matching} was found.`,
    listed < all ? `This file leaves out ${counted(all - listed, "rarer aspect")}; “aste report --csv” exports all.` : "",
  ].join(" ");
  byId("more").hidden = shown.length === cells.length;
}

function showCoverage() {
  const { statuses } = data.scopes[view.scope];
  const [all, mined] = [sum(Object.values(statuses)), statuses.ok ?? 0];
  const whole = inScope().find((cell) => cell.aspect === ANY);
  const reasons = Object.entries(SKIPPED).filter(([status]) => statuses[status]);
  const why = reasons.map(([status, reason]) => `${number(statuses[status])} ${reason}`).join(", ");
  byId("coverage").textContent =
    `${number(mined)} of ${counted(all, "review")} mined${whole ? `, ${number(whole.reviews)} with an opinion` : ""}. ` +
    (why ? `${number(all - mined)} skipped: ${why}.` : "None skipped.");
}

function showLeaders(id, verdict, heading) {
  const cells = named().filter((cell) => cell[verdict]).sort(most(verdict)).slice(0, LEADERS);
  const note = make("small", "", ` ${verdict} reviews, of all that mention it`);
  const longest = Math.max(...named().flatMap((cell) => [cell.positive, cell.negative]));
  const body = cells.length ? leadersChart(cells, verdict, longest) : make("p", "note", `No aspect has a ${verdict} review.`);
  fill(byId(id), make("h2", verdict, `${SIGNS[verdict]} ${heading} `, note), body);
}

function showRises(limit = RISES_SHOWN) {
  const cells = (view.scope ? inScope() : data.cells).filter((cell) => cell.rise);
  cells.sort((a, b) => Boolean(a.scope) - Boolean(b.scope) || b.rise.excess - a.rise.excess);
  const items = cells.slice(0, limit).map((cell) => {
    const name = cell.scope === view.scope ? title(cell) : `${title(cell)} · ${groupName(cell.scope)}`;
    return make("li", "", make("b", "", link(name, () => reveal(cell))), `: ${riseText(cell)}`);
  });
  const none = data.compared.includes(view.scope)
    ? "No aspect’s negative share rose by more than chance explains."
    : "There are too few dated reviews to tell a rise from chance.";
  const { undated } = data.scopes[view.scope];
  const left = undated && ` Trends leave out ${counted(undated, "review")} whose date is missing, unreadable or far from the rest.`;
  const note = items.length ? "The negative share of each rose by more than chance explains." : none;
  fill(
    byId("rises"),
    make("h2", "", "▲ Getting worse"),
    items.length && make("ul", "", items),
    cells.length > limit && link(`Show all ${cells.length}`, () => showRises(Infinity)),
    make("p", "note", data.dateNote ? `There is no trend. ${data.dateNote}` : [note, left]),
  );
}

function show() {
  const general = inScope().filter((cell) => cell.aspect <= 0).sort((a, b) => b.aspect - a.aspect);
  byId("group").value = view.scope;
  showCoverage();
  showLeaders("praised", "positive", "Most praised");
  showLeaders("criticised", "negative", "Most criticised");
  showRises();
  showAspects();
  fill(byId("general"), aspectRows(general, ""));
  byId("whole").hidden = !general.length;
}

function reveal({ scope, aspect }) {
  byId("search").value = "";
  view.scope = scope;
  view.rows = Math.max(PAGE_ROWS, found().findIndex((cell) => cell.aspect === aspect) + 1);
  show();
  const row = document.querySelector(`details[data-aspect="${aspect}"]`);
  if (!row) return scrollTo(0, 0);
  row.append(detail(inScope().find((cell) => cell.aspect === aspect)));
  row.open = true;
  row.scrollIntoView();
  row.firstChild.focus({ preventScroll: true });
}

function download() {
  const formula = new RegExp(data.formula, "g");
  const quoted = (value) => (typeof value === "string" ? `"${value.replace(formula, "$1'$2").replaceAll('"', '""')}"` : value);
  const counts = ["reviews", ...verdicts];
  const group = view.scope ? groupName(view.scope) : "";
  const rows = [["group", "aspect", ...counts], ...found().map((cell) => [group, cell.name, ...counts.map((key) => cell[key])])];
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(quoted).join(",")}\r\n`)], { type: "text/csv" });
  Object.assign(make("a"), { href: URL.createObjectURL(file), download: "aspects.csv" }).click();
}

function offerGroups() {
  const alphabet = new Intl.Collator("en", { numeric: true });
  const size = (scope) => number(sum(Object.values(data.scopes[scope].statuses)));
  const scopes = [...data.scopes.keys()].slice(1).sort((a, b) => alphabet.compare(groupName(a), groupName(b)));
  const cut = scopes.length < data.groups ? ` (largest ${number(scopes.length)} of ${number(data.groups)})` : "";
  byId("group").append(new Option(`All (${size(0)})`, 0), ...scopes.map((scope) => new Option(`${groupName(scope)} (${size(scope)})`, scope)));
  byId("grouping").firstChild.textContent = data.groupBy + cut;
  byId("grouping").hidden = false;
}

if (data.groupBy) offerGroups();
byId("leaders").hidden = byId("sorting").hidden = !isRated;
byId("rises").hidden = !(data.dateNote || (isRated && data.periods.length));
byId("source").textContent = `Made by aste from ${counted(data.triplets, "triplet")}, with model ${data.model}${isRated ? "" : ", which gives no sentiment"}.`;
byId("group").onchange = ({ target }) => {
  Object.assign(view, { scope: Number(target.value), rows: PAGE_ROWS });
  show();
};
byId("search").oninput = byId("order").onchange = () => {
  view.rows = PAGE_ROWS;
  showAspects();
};
byId("more").onclick = () => {
  view.rows += 5 * PAGE_ROWS;
  showAspects();
};
byId("download").onclick = download;
document.querySelector("main").hidden = false;
show();
