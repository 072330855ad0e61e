// Beside a task's chapter: its verdict, and its hints.

import { ask, button, fill, make, problem } from "./dom.js";
import { standing } from "./map.js";
import { PAGES } from "./pages.js";

/** A hint's lines are joined but where a sentence ends, and what is between backticks is code. */
function prose(text) {
  const pieces = text.replace(/(?<![.:\n])\n(?=\S)/g, " ").split("`");
  return pieces.map((piece, i) => (i % 2 ? make("code", {}, piece) : piece));
}

export class Chapter {
  attention = location.pathname.match(/\/task(\d+)_(\d+)\.md$/)?.slice(1).join(".") ?? "";
  status = ["good", "Up to date"];

  #summary = make("summary");
  #verdict = make("div", { class: "verdict", "aria-live": "polite" });
  #hints = make("div", { class: "hints", "aria-live": "polite" });
  #ask = button("Show a hint", () => this.#showHints(true));
  #panel = make("details", { class: "panel", open: "" }, this.#summary, this.#verdict, this.#hints, this.#ask);

  constructor(main) {
    if (!this.attention) return;
    main.className = "chapter";
    main.prepend(make("aside", { "aria-label": "Your task" }, this.#panel));
    this.#showHints(false);
  }

  follow(state) {
    const task = state?.tasks.find((task) => task.id === this.attention);
    const { verdict } = state ?? {};
    const isCurrent = Boolean(verdict) && verdict.revision === state.revision;
    this.#verdict.classList.toggle("outdated", !isCurrent);
    this.#summary.classList.toggle("outdated", !state);
    if (!task) return;

    const now = verdict?.passed === null ? "could not be checked" : task.state;
    const words = isCurrent ? standing(now) : make("span", { class: "standing started" }, "● checking");
    fill(this.#summary, words.textContent, () => [make("strong", {}, `Task ${task.id} `), words]);
    this.status = isCurrent ? ["good", "Up to date"] : ["busy", "Checking"];

    const next = state.tasks.find((other) => other.next && other.id !== task.id);
    const pages = task.pages.map((name) => make("a", { href: `/#${name}` }, `See it on ${PAGES[name].title}`));
    fill(this.#verdict, [verdict?.report, verdict?.passed, next?.id], () => [
      verdict && make("pre", { tabindex: 0 }, verdict.report),
      verdict?.passed &&
        make("p", { class: "links" }, pages, next && make("a", { href: next.chapter }, `Next: ${next.id} ${next.title}`)),
    ]);
  }

  close() {}

  async #showHints(more) {
    const { shown, count, ending, refusal } = (await ask(`hints/${this.attention}`, { more })) ?? {};
    if (!shown) return this.#hints.replaceChildren(problem(refusal ?? "The lab has stopped."));
    const hint = (text, i) => make("p", { class: "hint", tabindex: -1 }, make("strong", {}, `Hint ${i + 1} of ${count}. `), prose(text));
    const hints = shown.map(hint);
    this.#hints.replaceChildren(...hints, ending ? make("p", { class: "quiet" }, prose(ending)) : "");
    this.#ask.textContent = shown.length ? "Show the next hint" : "Show a hint";
    this.#ask.hidden = Boolean(ending);
    if (more) hints.at(-1).focus();
  }
}
