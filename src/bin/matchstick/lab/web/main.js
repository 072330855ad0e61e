// Shows the page that the address names, and follows the state of the build.

import { ask, make, problem } from "./dom.js";
import { CourseMap } from "./map.js";
import { PAGES } from "./pages.js";
import { View } from "./view.js";

const POLLING_MS = 300;
const [nav, main, status, problems] = ["nav", "main", "#status", "#problems"].map((selector) =>
  document.querySelector(selector),
);

let state = { generation: 0, building: true, build: null, tasks: [] };
let shown;

function show() {
  const [name, query] = location.hash.slice(1).split("?");
  const page = Object.hasOwn(PAGES, name) ? PAGES[name] : undefined;
  shown?.close();
  shown = page ? new View(name, page, query) : new CourseMap();
  main.replaceChildren(shown.element);
  shown.follow(state);
  document.title = `${page?.title ?? "Course map"} · matchstick lab`;
  for (const link of nav.children) {
    link.ariaCurrent = link.hash === `#${page ? name : "map"}` ? "page" : null;
  }
}

function setStatus(look, text) {
  status.className = look;
  if (status.textContent !== text) status.textContent = text;
}

async function poll() {
  const latest = await ask("state").catch(() => null);
  setTimeout(poll, POLLING_MS);
  if (!latest) {
    // A lab that is started again counts its builds from the beginning.
    state = { ...state, generation: 0 };
    shown.follow(state);
    return setStatus("bad", "The lab has stopped");
  }
  // There is nothing to run until the first build ends, so the bare address opens the next chapter.
  const next = latest.tasks?.find((task) => task.next);
  if (!location.hash && !latest.build && next) return location.replace(next.chapter);
  const found = latest.build?.problems ?? [];
  if (latest.building || !latest.build) setStatus("busy", "Building your code");
  else if (found.length) setStatus("bad", "Does not compile");
  else setStatus("good", "Up to date");
  if (latest.generation !== state.generation) {
    problems.replaceChildren(...found.map(({ headline, detail }) => problem(headline, detail)));
  }
  state = latest;
  shown.follow(state);
}

const link = ([name, { title }]) => make("a", { href: `#${name}` }, title);
nav.append(...[["map", { title: "Course map" }], ...Object.entries(PAGES)].map(link));
addEventListener("hashchange", show);
show();
poll();
