// The box that searches the book.

import { ask, make } from "./dom.js";

export function searchBox(element) {
  const results = make("div", { class: "results" });
  const input = make("input", { type: "search", "aria-label": "Search the book", placeholder: "Search  /", maxlength: 200 });
  const close = () => results.replaceChildren();

  async function search() {
    const words = input.value;
    if (!words.trim()) return close();
    const answer = await ask("search", { words });
    if (words !== input.value) return;
    const link = ({ address, chapter, heading, excerpt }) =>
      make(
        "a",
        { href: address, onclick: close },
        make("strong", {}, heading === chapter ? chapter : `${chapter} › ${heading}`),
        make("span", { class: "quiet" }, excerpt),
      );
    const { count, results: found = [] } = answer ?? {};
    const rest = count > found.length ? `, and these are the best ${found.length}` : "";
    const summary = answer ? `Sections with every word: ${count}${rest}.` : "The lab has stopped.";
    results.replaceChildren(make("p", { class: "quiet", role: "status" }, summary), ...found.map(link));
  }

  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  element.addEventListener("keydown", (event) => {
    const stops = [input, ...results.querySelectorAll("a")];
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) stops[stops.indexOf(event.target) + by]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") [(input.value = ""), input.focus(), close()];
    else return;
    event.preventDefault();
  });
  for (const leaving of ["focusin", "pointerdown"]) {
    addEventListener(leaving, ({ target }) => element.contains(target) || close());
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input[type=text], input[type=search]")) return;
    event.preventDefault();
    input.focus();
  });
  element.append(input, results);
}
