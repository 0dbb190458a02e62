// Each move of a game loads a new page. This script keeps the focus, the form and the
// mouse from suffering by that. The page's own script has chosen the step to show.

const game = /** @type {HTMLFormElement} */ (document.querySelector(".play"));
const setup = /** @type {HTMLFormElement} */ (document.querySelector(".setup"));
const search = /** @type {HTMLButtonElement} */ (game.querySelector('[name="search"]'));
const searchLabel = search.textContent;

/** @param {string} selector */
const displayed = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (game.querySelectorAll(selector))].filter((e) => e.offsetWidth > 0);

/** Puts the focus where the player goes on: on what a search found, on Undo again, or on the first event. */
function resume() {
  const undone = new URLSearchParams(location.search).has("keep") ? displayed(".undo:enabled") : [];
  const [target] = [...displayed(".found"), ...undone, ...displayed("button:enabled")];
  target?.focus({ preventScroll: true });
  displayed(".found")[0]?.scrollIntoView({ block: "nearest" });
}

// Back and refresh bring back what was typed into the form, though the game is that of the address.
window.addEventListener("pageshow", () => {
  setup.reset();
  search.textContent = searchLabel;
});

// The second click of a double one would land on the next page, and play whatever is there.
game.addEventListener("click", (event) => {
  if (event.detail > 1) event.preventDefault();
});

game.addEventListener("submit", (event) => {
  if (event.submitter === search) search.textContent = "Searching…";
});

game.querySelector(".events")?.addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[/** @type {KeyboardEvent} */ (event).key];
  if (move) {
    event.preventDefault();
    const events = displayed(".events button");
    events[events.findIndex((e) => e === event.target) + move]?.focus();
  }
});

// A step back or forth hides the button that had the focus.
document.addEventListener("keydown", ({ target }) => {
  if (target instanceof HTMLElement && game.contains(target) && target.offsetWidth === 0) {
    displayed("button:enabled")[0]?.focus();
  }
});

resume();
