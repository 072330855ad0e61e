// The course map: a card for each task, which leads to its chapter.

import { fill, make } from "./dom.js";

// A sign as well as a colour, for readers who cannot tell the colours apart.
const LOOKS = {
  "not checked": ["started", "●"],
  "could not be checked": ["failed", "!"],
  failed: ["failed", "✗"],
  passed: ["passed", "✓"],
  "passed, borrowing": ["passed", "✓"],
  given: ["given", "="],
};

const OPENINGS = { index: "Welcome", setup: "Setting up", rust: "The Rust you need" };

/** Where a task stands, in words and colour. */
export function standing(state) {
  const [look, sign] = LOOKS[state] ?? ["blank", "○"];
  return make("span", { class: `standing ${look}` }, `${sign} ${state}`);
}

export class CourseMap {
  /** The next task, which is checked on each save. */
  attention = "";
  status = ["good", "Up to date"];

  #next = make("p", { class: "next" });
  #modules = make("div", { class: "modules" });

  element = make(
    "div",
    { class: "map" },
    make("div", { class: "top" }, make("h1", {}, "Course map"), this.#next),
    make("p", { class: "links" }, Object.entries(OPENINGS).map(([name, title]) => make("a", { href: `/book/${name}.md` }, title))),
    make("p", { class: "quiet" }, "Choose a task to open its chapter. Point at one to see what it needs, and what needs it."),
    this.#modules,
  );

  follow(state) {
    this.#modules.classList.toggle("outdated", !state);
    if (!state) return;
    const { tasks } = state;
    const next = tasks.find((task) => task.next);
    this.attention = next?.id ?? "";
    const ending = tasks.some((task) => task.state === "unknown") ? "The workspace cannot be read: matchstick status says why." : "Every task is done.";
    fill(this.#next, [next?.id, ending], () =>
      next ? make("a", { class: "chief", href: next.chapter }, `Next: ${next.id} ${next.title}`) : ending,
    );
    const section = ([module, own]) => {
      const cards = own.map((task) => this.#card(task, tasks));
      const heading = own[0].opening ? make("a", { href: own[0].opening }, module) : module;
      return make("section", {}, make("h2", {}, heading), make("div", { class: "cards" }, cards));
    };
    fill(this.#modules, tasks, () => [...Map.groupBy(tasks, (task) => task.module)].map(section));
  }

  close() {}

  #card(task, tasks) {
    const [look] = LOOKS[task.state] ?? ["blank"];
    const [mark, unmark] = [() => this.#mark(task, tasks), () => this.#mark()];
    const events = { onpointerenter: mark, onfocus: mark, onpointerleave: unmark, onblur: unmark };
    return make(
      "a",
      { class: `card ${look}`, href: task.chapter, "data-task": task.id, "aria-current": task.next ? "step" : undefined, ...events },
      make("strong", {}, `${task.id} ${task.title}`),
      standing(task.state),
      make("span", { class: "quiet" }, task.kind, task.requires.length && ` · needs ${task.requires.join(", ")}`),
    );
  }

  /** Labels the cards that `chosen` depends on, and those that depend on it, directly or not. */
  #mark(chosen, tasks = []) {
    const [before, after] = [new Set(chosen?.requires), new Set([chosen?.id])];
    for (const { id, requires } of tasks.toReversed()) {
      if (before.has(id)) requires.forEach((other) => before.add(other));
    }
    for (const { id, requires } of tasks) {
      if (requires.some((other) => after.has(other))) after.add(id);
    }
    for (const { dataset } of this.#modules.querySelectorAll(".card")) {
      if (!chosen || dataset.task === chosen.id) delete dataset.link;
      else if (before.has(dataset.task)) dataset.link = "needed";
      else dataset.link = after.has(dataset.task) ? "needs it" : "";
    }
  }
}
