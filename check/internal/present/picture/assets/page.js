// The page holds every frame of every run already. A part with data-from and data-to
// belongs to those frames, and this script gives the class "now" to the current ones.
// Those that begin or end in the current frame get "edge" too.

const articles = [...document.querySelectorAll("article")];
let article = articles[0];
let current = 0;

/** @param {string} selector */
const all = (selector) => /** @type {NodeListOf<HTMLElement | SVGElement>} */ (article.querySelectorAll(selector));
const slider = () => /** @type {HTMLInputElement} */ (article.querySelector(".slider"));
const firstNumber = () => Number(slider().dataset.first);

/**
 * Makes a frame the current one, or the nearest that there is.
 * @param {number} frame
 * @param {ScrollLogicalPosition} block where its row should be on the screen
 */
function show(frame, block = "nearest") {
  current = Math.max(0, Math.min(Number(slider().max), frame));
  for (const part of all("[data-from]")) {
    const from = Number(part.dataset.from), to = Number(part.dataset.to);
    part.classList.toggle("now", from <= current && current <= to);
    part.classList.toggle("edge", from === current || to === current);
  }
  slider().valueAsNumber = current;
  slider().ariaValueText = `step ${firstNumber() + current}`;
  all(".spot")[current].scrollIntoView({ block, inline: "nearest" });
}

/** Goes to the run and the step that the address names, as in #12, #converges or #converges:12. */
function followAddress() {
  const [, name, step] = /^#?(.*?):?(\d*)$/.exec(location.hash) ?? [];
  article = articles.find((a) => encodeURIComponent(a.dataset.name ?? "").toLowerCase() === name.toLowerCase()) ?? articles[0];
  for (const a of articles) a.hidden = a !== article;
  document.title = all("h1")[0].textContent ?? "";
  show(step ? Number(step) - firstNumber() : Number(slider().defaultValue), "center");
  if (location.hash) writeAddress();
}

/** Browsers limit how often the address may change, so this waits for the end of each gesture. */
function writeAddress() {
  const name = article === articles[0] ? "" : encodeURIComponent(article.dataset.name ?? "") + ":";
  const hash = `#${name}${firstNumber() + current}`;
  if (hash !== location.hash && (location.hash || current !== Number(slider().defaultValue))) {
    history.replaceState(null, "", hash);
  }
}

/** @type {Record<string, number>} */
const moves = {
  ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1,
  PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity,
};

/**
 * Tells whether what has the focus needs a key for itself: a field does, and so does a text that is too long for its place.
 * @param {KeyboardEvent} event
 */
function isTaken({ target, key, defaultPrevented }) {
  if (!(target instanceof Element)) return false;
  const overflows = [target, target.closest("aside")].some((e) => e && e.scrollHeight > e.clientHeight + 1);
  const scrolls = target.matches("header, .told, .flights") && overflows && /Up|Down/.test(key);
  return defaultPrevented || scrolls || target.matches("form :is(input, select)");
}

document.addEventListener("keydown", (event) => {
  const move = moves[event.key];
  if (move && !isTaken(event) && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    show(current + move);
  }
});
for (const a of articles) {
  a.querySelector("svg.diagram")?.addEventListener("click", (event) => {
    const y = /** @type {MouseEvent} */ (event).clientY;
    const frame = [...all(".spot")].findIndex((spot) => y < spot.getBoundingClientRect().bottom);
    show(frame < 0 ? Infinity : frame);
  });
  a.querySelector(".previous")?.addEventListener("click", () => show(current - 1));
  a.querySelector(".next")?.addEventListener("click", () => show(current + 1));
  a.querySelector(".slider")?.addEventListener("input", () => show(slider().valueAsNumber));
  a.querySelector(".circle")?.addEventListener("change", () => show(current, "center"));
}
for (const gesture of ["keyup", "click", "change"]) document.addEventListener(gesture, writeAddress);

// Each sheet of paper shows its part of a copy of the diagram. The copies would slow the page, so they do not stay.
window.addEventListener("beforeprint", () => {
  for (const part of all(".part")) part.replaceChildren(...all(".diagram")[0].cloneNode(true).childNodes);
});
window.addEventListener("afterprint", () => {
  for (const part of all(".part")) part.replaceChildren();
});

history.scrollRestoration = "manual";
window.addEventListener("popstate", followAddress);
followAddress();
