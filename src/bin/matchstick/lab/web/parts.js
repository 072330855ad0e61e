// Lays out the parts of an answer. It draws what it is given, and works nothing out.

import { make, problem } from "./dom.js";

const figure = (title, ...content) =>
  make("figure", {}, make("figcaption", {}, title), make("div", { class: "scroll" }, ...content));

const KINDS = {
  note: ({ text }) => make("p", { class: "note" }, text),

  warning({ text }) {
    const [headline, ...rest] = text.split("\n");
    return problem(headline, rest.join("\n"));
  },

  picture({ title, svg, setting, cells }, view) {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    [...picture.querySelectorAll("rect.box")].slice(0, cells).forEach((cell, number) => {
      cell.classList.add("pointable");
      // Not `pointerenter`: a redraw under a resting pointer would then undo the keyboard's choice.
      for (const event of ["pointermove", "pointerdown"]) {
        cell.addEventListener(event, () => view.set(setting, String(number)));
      }
    });
    return figure(title, picture);
  },

  table({ title, rows: [head, ...body] }) {
    const row = (tag) => (cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
    return figure(title, make("table", {}, make("thead", {}, row("th")(head)), make("tbody", {}, body.map(row("td")))));
  },

  bars({ title, bars }) {
    const bar = ([label, value, text]) => [
      make("span", {}, label),
      make("progress", { value: value ?? 0, "aria-label": label }),
      make("span", {}, text),
    ];
    return figure(title, make("div", { class: "bars" }, bars.flatMap(bar)));
  },

  cells({ title, columns, cells }) {
    const cell = ({ text, look, detail }) =>
      make("span", { class: look, title: detail, role: "img", "aria-label": detail }, text);
    const grid = make("div", { class: "cells" }, cells.map(cell));
    grid.style.setProperty("--columns", columns);
    return figure(title, grid);
  },

  code({ title, text, marked }) {
    const line = (words, i) => make(i + 1 === marked ? "mark" : "span", {}, `${String(i + 1).padStart(3)}  ${words}\n`);
    return figure(title, make("pre", {}, text.split("\n").map(line)));
  },
};

export const draw = (part, view) => KINDS[part.kind](part, view);
