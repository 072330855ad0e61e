// Lays out the parts of an answer. It draws what it is given, and works nothing out.

import { fill, make, problem } from "./dom.js";

/** What a picture marks as the thing to look at. */
const CURRENT = ".current, mark, rect.thick";

const KINDS = {
  note: ({ text }) => make("p", { class: "note" }, text),

  warning({ text }) {
    const [headline, ...rest] = text.split("\n");
    return problem(headline, rest.join("\n"));
  },

  picture({ svg, setting, cells }, view) {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    [...picture.querySelectorAll("rect.box")].slice(0, cells).forEach((cell, number) => {
      cell.classList.add("pointable");
      // Not `pointerenter`: a redraw under a resting pointer would then undo the keyboard's choice.
      for (const event of ["pointermove", "pointerdown"]) {
        cell.addEventListener(event, () => view.set(setting, String(number)));
      }
    });
    return picture;
  },

  table({ rows: [head, ...body] }) {
    const row = (tag) => (cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
    return make("table", {}, make("thead", {}, row("th")(head)), make("tbody", {}, body.map(row("td"))));
  },

  bars({ bars }) {
    const bar = ([label, value, text]) => [
      make("span", {}, label),
      make("progress", { value, "aria-label": label }),
      make("span", {}, text),
    ];
    return make("div", { class: "bars" }, bars.flatMap(bar));
  },

  cells({ columns, cells }) {
    const cell = ({ text, look, detail }) =>
      make("span", { class: look, title: detail, role: "img", "aria-label": detail }, text);
    const size = columns === 0 ? "flowing" : cells.length > 64 || columns > 16 ? "dense" : "";
    const grid = make("div", { class: `cells ${size}` }, cells.map(cell));
    grid.style.setProperty("--columns", columns);
    return grid;
  },

  code({ text, marked = [] }) {
    const line = (words, i) => make(marked.includes(i + 1) ? "mark" : "span", { "data-line": i + 1 }, `${words}\n`);
    return make("pre", { class: "listing" }, text.split("\n").map(line));
  },
};

/** Scrolls `box`, and nothing around it, if what is current in it is out of sight. */
function reveal(box) {
  const [inner, outer] = [box.querySelector(CURRENT), box].map((element) => element?.getBoundingClientRect());
  if (!inner) return;
  const [x, y] = [inner.x + inner.width / 2 - outer.x, inner.y + inner.height / 2 - outer.y];
  const isPointedAt = box.matches(":hover") && box.querySelector(".pointable");
  if (isPointedAt && inner.right > outer.left && inner.left < outer.right) return;
  if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += x - outer.width / 2;
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += y - outer.height / 3;
}

/** Makes `parent` hold `children`, moving none that is there already, since that would reset its scroll. */
function hold(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

/** Draws `parts` on `sheet`. The n-th figure of a kind stays the same element, and so keeps its scroll and focus. */
export function lay(sheet, parts, view) {
  const [before, slots] = [sheet.slots ?? new Map(), new Map()];
  const slot = (name, create) => {
    while (slots.has(name)) name += "'";
    return slots.set(name, before.get(name) ?? create()).get(name);
  };
  const frame = () => make("figure", {}, make("figcaption"), make("div", { class: "scroll" }));
  const changed = [];
  const draw = (part) => {
    const element = slot(part.kind, part.title ? frame : () => make("div", { class: "wide" }));
    const box = part.title ? element.lastChild : element;
    if (part.title) element.firstChild.textContent = part.title;
    if (fill(box, part, () => KINDS[part.kind](part, view))) changed.push(box);
    return element;
  };
  const columns = [...Map.groupBy(parts, (part) => Boolean(part.is_aside))].map(([isAside, parts]) => {
    const column = slot(`column ${isAside}`, () => make("div", { class: isAside ? "column narrow" : "column" }));
    hold(column, parts.map(draw));
    return column;
  });
  hold(sheet, columns);
  sheet.slots = slots;
  changed.forEach(reveal);
}
