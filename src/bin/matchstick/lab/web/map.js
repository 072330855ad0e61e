// The course map: a card for each task, which leads to its chapter.

import { make } from "./dom.js";

// A sign as well as a colour, for readers who cannot tell the colours apart.
const LOOKS = {
  "not checked": ["started", "●"],
  failed: ["failed", "✗"],
  passed: ["passed", "✓"],
  "passed, borrowing": ["passed", "✓"],
  given: ["given", "="],
};

export class CourseMap {
  #modules = make("div", { class: "modules" });
  #drawn;

  element = make(
    "div",
    { class: "map" },
    make("h1", {}, "Course map"),
    make("p", {}, "New here? ", make("a", { href: "/book/index.md" }, "Read the book from its first page"), "."),
    make("p", { class: "quiet" }, "Choose a task to open its chapter. Point at one to see what it needs, and what needs it."),
    this.#modules,
  );

  follow({ tasks }) {
    const latest = JSON.stringify(tasks);
    if (!tasks || latest === this.#drawn) return;
    this.#drawn = latest;
    const section = (module) => {
      const cards = tasks.filter((task) => task.module === module).map((task) => this.#card(task, tasks));
      return make("section", {}, make("h2", {}, module), make("div", { class: "cards" }, cards));
    };
    this.#modules.replaceChildren(...[...new Set(tasks.map((task) => task.module))].map(section));
  }

  close() {}

  #card(task, tasks) {
    const [look, sign] = LOOKS[task.state] ?? ["blank", "○"];
    const [mark, unmark] = [() => this.#mark(task, tasks), () => this.#mark()];
    const events = { onpointerenter: mark, onfocus: mark, onpointerleave: unmark, onblur: unmark };
    return make(
      "a",
      { class: `card ${look}`, href: task.chapter, "data-task": task.id, ...events },
      make("strong", {}, `${task.id} ${task.title}`),
      make("span", { class: "standing" }, `${sign} ${task.state}`),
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
