// A page that runs code: its settings, and the requests that keep its picture up to date.

import { controls } from "./controls.js";
import { ask, make, problem } from "./dom.js";
import { draw } from "./parts.js";

export class View {
  settings = {};
  limits = {};
  running = false;

  #name;
  #form;
  #source = make("p", { class: "source quiet" });
  #message = make("div", { class: "message", role: "alert" });
  #sheet = make("div", { class: "sheet" });
  #generation = 0;
  #actions = [];
  #stale = false;
  #asking = false;
  #closed = false;
  #saving;

  /** The settings come from the address, or else from the last visit, or else are the page's own. */
  constructor(name, page, query) {
    this.#name = name;
    const saved = new URLSearchParams(query ?? sessionStorage.getItem(name) ?? "");
    for (const control of page.controls.filter((control) => control.name)) {
      this.settings[control.name] = saved.get(control.name) ?? String(control.value);
    }
    this.#form = controls(page.controls, this);
    this.#form.refresh();
    const side = make("aside", {}, make("h1", {}, page.title), make("p", { class: "quiet" }, page.about));
    side.append(this.#form.element, this.#source);
    this.element = make("div", { class: "view" }, side, make("section", {}, this.#message, this.#sheet));
  }

  follow({ generation, build, tasks }) {
    if (generation === this.#generation) return;
    this.#generation = generation;
    if (!generation) return;
    const link = (id) => make("a", { href: tasks.find((task) => task.id === id).chapter }, id);
    const links = (build.borrowed[this.#name] ?? []).flatMap((id) => [", ", link(id)]).slice(1);
    const words = links.length ? ["Borrowed, where you have not written it: ", ...links, "."] : ["Nothing on this page is borrowed."];
    this.#source.replaceChildren(...words);
    this.#update();
  }

  set(name, value) {
    if (this.settings[name] === value) return;
    this.settings[name] = value;
    const query = new URLSearchParams(this.settings).toString();
    sessionStorage.setItem(this.#name, query);
    // Browsers limit how often the address may change.
    clearTimeout(this.#saving);
    this.#saving = setTimeout(() => history.replaceState(null, "", `#${this.#name}?${query}`), 200);
    this.#update();
  }

  /** `run`, `pause`, `step` or `reset`. */
  act(action) {
    this.running = action === "run";
    if (action === "step" || action === "reset") this.#actions.push(action);
    this.#update();
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#saving);
  }

  /** One request is out at a time, and changes made meanwhile go together in the next. */
  async #update() {
    this.#form.refresh();
    this.#stale = true;
    if (this.#asking) return;
    this.#asking = true;
    this.#sheet.ariaBusy = "true";
    while ((this.#stale || this.running || this.#actions.length) && this.#generation && !this.#closed) {
      this.#stale = false;
      const settings = { ...this.settings, action: this.#actions.shift() ?? (this.running ? "run" : "") };
      const answer = await ask(`draw/${this.#name}`, settings).catch(() => ({ refusal: "The lab does not answer." }));
      this.#show(answer, settings);
    }
    this.#asking = false;
    this.#sheet.ariaBusy = "false";
  }

  #show({ parts, limits, finished, refusal, fault, printed }, settings) {
    this.running &&= Boolean(parts?.length) && !finished;
    this.limits = limits ?? this.limits;
    this.#form.refresh();
    this.#message.replaceChildren();
    // While a setting is half typed, the last good picture stays, dimmed.
    this.#sheet.classList.toggle("outdated", Boolean(refusal));
    const lines = printed?.join("\n");
    const output = lines ? [draw({ kind: "code", title: "Your code printed", text: lines })] : [];
    if (refusal) return this.#message.append(make("p", { class: "refusal" }, refusal), ...output);
    this.#sheet.replaceChildren(...(parts ?? []).map((part) => draw(part, this)), ...output);
    if (fault) this.#blame(fault, settings);
  }

  async #blame({ headline, detail, deed, traceable }, settings) {
    const box = this.#message.appendChild(problem(headline, detail));
    if (!traceable || this.#stale) return;
    const { cause } = await ask(`trace/${this.#name}`, settings).catch(() => ({}));
    if (cause) box.replaceWith(problem(`The code ${deed}. ${cause}`, detail));
  }
}
