// A review reaches the document only as text nodes, so markup in it stays text.

const SIGNS = { positive: "+", negative: "−", neutral: "=" };
const [form, button, reviews, locked, key, status, results] = [
  "form", "button", "#reviews", "#locked", "#key", "#status", "#results",
].map((selector) => document.querySelector(selector));

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const tag = ({ number, sentiment }) => `${number}${SIGNS[sentiment] ?? ""}`;
const distinct = (values) => [...new Set(values)];

// The text, cut wherever a span starts or ends: spans may be shared, and may overlap.
function* highlighted(text, triplets) {
  const characters = Array.from(text); // Offsets count code points, and a string's indices do not.
  const spans = triplets.flatMap((triplet) =>
    ["aspect", "opinion"]
      .filter((role) => triplet[role] !== null)
      .map((role) => ({ ...triplet, role, start: triplet[`${role}_start`], end: triplet[`${role}_end`] })),
  );
  const cuts = distinct([characters.length, ...spans.flatMap(({ start, end }) => [start, end])]);
  let start = 0;
  for (const end of cuts.sort((a, b) => a - b).filter(Boolean)) {
    const words = characters.slice(start, end).join("");
    const here = spans.filter((span) => span.start <= start && end <= span.end);
    start = end;
    if (!here.length) {
      yield words;
      continue;
    }
    const sentiments = distinct(here.map((span) => span.sentiment));
    const classes = [...distinct(here.map((span) => span.role)), sentiments.length === 1 && sentiments[0]];
    const mark = element("mark", classes.filter(Boolean).join(" "), words);
    mark.dataset.triplets = here.map((span) => span.number).join(" ");
    yield mark;
    for (const span of here.filter((span) => span.end === end)) {
      yield element("sup", span.sentiment ?? "", tag(span));
    }
  }
}

function row(triplet) {
  const item = element(
    "li",
    triplet.sentiment ?? "",
    element("b", "", tag(triplet)),
    " ",
    triplet.aspect === null ? element("i", "", "implied aspect") : element("bdi", "", triplet.aspect),
    " → ",
    element("bdi", "", triplet.opinion),
    ...(triplet.sentiment ? [" · ", element("b", "", triplet.sentiment)] : []),
    " ",
    element("small", "", `confidence ${triplet.confidence.toFixed(2)}`),
  );
  item.tabIndex = 0;
  item.dataset.triplets = triplet.number;
  return item;
}

// Pointing at any part of a triplet outlines its other parts.
function link(article, target) {
  const numbers = (node) => node?.dataset.triplets.split(" ") ?? [];
  const chosen = numbers(target?.closest("[data-triplets]"));
  for (const node of article.querySelectorAll("[data-triplets]")) {
    node.classList.toggle("linked", numbers(node).some((number) => chosen.includes(number)));
  }
}

function shown(text, found) {
  const triplets = found.map((triplet, index) => ({ ...triplet, number: String(index + 1) }));
  const review = element("p", "review");
  review.dir = "auto";
  for (const part of highlighted(text, triplets)) review.append(part);
  const list = found.length ? element("ul", "", ...triplets.map(row)) : element("small", "", "No opinion found.");
  const article = element("article", "", review, list);
  for (const event of ["pointerover", "focusin"]) article.addEventListener(event, ({ target }) => link(article, target));
  for (const event of ["pointerleave", "focusout"]) article.addEventListener(event, () => link(article, null));
  return article;
}

async function extract(texts) {
  const headers = { "Content-Type": "application/json" };
  if (key.value.trim()) headers.Authorization = `Bearer ${key.value.trim()}`;
  const response = await fetch("v1/extract", { method: "POST", headers, body: JSON.stringify({ texts }) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return (await response.json()).results;
  if (response.status === 401) {
    locked.hidden = false;
    key.focus();
    throw new Error(key.value ? "That API key is wrong." : "This server needs an API key.");
  }
  if (response.status === 429) throw new Error("The server is busy. Try again in a moment.");
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The server answered with status ${response.status}.`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const texts = reviews.value.toWellFormed().split("\n").filter((line) => line.trim());
  button.disabled = true;
  status.className = "";
  status.textContent = "Reading…";
  results.replaceChildren();
  try {
    const found = (await extract(texts)).map(({ triplets }) => triplets);
    results.append(...texts.map((text, index) => shown(text, found[index])));
    status.textContent = `${counted(found.flat().length, "opinion")} in ${counted(texts.length, "review")}.`;
  } catch (error) {
    status.className = "failed";
    status.textContent = error.message;
  } finally {
    button.disabled = false;
  }
});
