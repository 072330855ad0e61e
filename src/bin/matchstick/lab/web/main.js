// Shows what the address names, and tells it the state of the lab.
//
// What is shown has an `attention` for the server, a `status` for the bar, `follow(state)` and `close()`.

import { Chapter } from "./chapter.js";
import { ask, make } from "./dom.js";
import { CourseMap } from "./map.js";
import { PAGES } from "./pages.js";
import { searchBox } from "./search.js";
import { View } from "./view.js";

const POLLING_MS = 250;
const [nav, main, status] = ["header nav", "main", "#status"].map((selector) => document.querySelector(selector));
const isBook = location.pathname !== "/";

/** `undefined` until the first answer, and `null` while the lab is stopped. */
let state;
let shown;
let timer;

function show() {
  const [name, query] = location.hash.slice(1).split("?");
  const page = !isBook && Object.hasOwn(PAGES, name) ? PAGES[name] : undefined;
  shown?.close();
  if (isBook) {
    shown = new Chapter(main);
  } else {
    shown = page ? new View(name, page, query, showStatus) : new CourseMap();
    main.replaceChildren(shown.element);
    document.title = `${page?.title ?? "Course map"} · matchstick`;
  }
  const current = isBook ? "/book/SUMMARY.md" : `/#${page ? name : "map"}`;
  for (const link of nav.children) link.ariaCurrent = link.getAttribute("href") === current ? "page" : null;
  poll();
}

function showStatus() {
  const [look, text] = state === null ? ["bad", "The lab has stopped"] : state ? shown.status : ["", ""];
  status.className = look;
  if (status.textContent !== text) status.textContent = text;
}

async function poll() {
  const asker = shown;
  const latest = await ask("state", { attention: shown.attention, visible: !document.hidden });
  if (asker !== shown) return;
  clearTimeout(timer);
  timer = setTimeout(poll, POLLING_MS);
  state = latest ?? null;
  shown.follow(state);
  showStatus();
}

const link = (href, title) => make("a", { href }, title);
nav.append(link("/#map", "Map"), link("/book/SUMMARY.md", "Book"));
nav.append(...Object.entries(PAGES).map(([name, { title }]) => link(`/#${name}`, title)));
searchBox(document.querySelector("search"));
if (!isBook) addEventListener("hashchange", show);
// A hidden tab's timers are slowed, so its state may be old.
document.addEventListener("visibilitychange", poll);
show();
