// A page that runs code: its settings, and the requests that keep its picture up to date.

import { controls } from "./controls.js";
import { ask, fill, make, problem } from "./dom.js";
import { standing } from "./map.js";
import { lay } from "./parts.js";

/** A picture is dimmed once its successor is this late, and compared once its settings have rested so long. */
const PATIENCE_MS = 300;

export class View {
  attention = "pages";
  settings = {};
  limits = {};
  running = false;

  #name;
  #form;
  #changed;
  #tasks = make("div", { class: "source quiet" });
  #problems = make("div", { id: "problems", role: "alert" });
  #message = make("div", { class: "message", role: "alert" });
  #finding = make("div", { class: "finding", role: "alert" });
  #sheet = make("div", { class: "sheet" });
  #state;
  /** The revision that the last answer came from, and what that answer was. */
  #drawn;
  #answer = {};
  /** What to compare with the reference, and what the finding that is shown came from. */
  #question;
  #settled;
  #actions = [];
  #stale = false;
  #asking = false;
  #comparing = false;
  #late = false;
  #closed = false;
  #timers = {};

  /** The settings come from the address, or else from the last visit, or else are the page's own. */
  constructor(name, page, query, changed) {
    [this.#name, this.#changed] = [name, changed];
    const saved = new URLSearchParams(query ?? sessionStorage.getItem(name) ?? "");
    for (const control of page.controls.filter((control) => control.name)) {
      this.settings[control.name] = saved.get(control.name) ?? String(control.value);
    }
    this.#form = controls(page.controls, this);
    if (saved.size) this.#remember(0);
    this.#form.refresh();
    const side = make("aside", {}, make("h1", {}, page.title), make("p", { class: "quiet" }, page.about));
    side.append(this.#form.element, this.#tasks);
    const section = make("section", {}, this.#problems, this.#message, this.#finding, this.#sheet);
    this.element = make("div", { class: "view" }, side, section);
  }

  /** The revision of the build, if that is the build of the last save. */
  get #built() {
    const { revision, build } = this.#state ?? {};
    return build?.revision === revision ? revision : undefined;
  }

  get status() {
    if (!this.#built) return ["busy", "Building your code"];
    if (this.#late || this.#drawn !== this.#built) return ["busy", "Running your code"];
    if (this.#state.build.problems.length) return ["bad", "Does not compile"];
    return this.#answer.fault ? ["bad", "Your code failed"] : ["good", "Up to date"];
  }

  follow(state) {
    const before = this.#built;
    this.#state = state;
    this.#dim();
    if (!this.#built) return;
    const { problems, borrowed } = state.build;
    fill(this.#problems, problems, () => problems.map(({ headline, detail }) => problem(headline, detail)));
    const tasks = state.tasks.filter((task) => task.called_by.includes(this.#name));
    const groups = Map.groupBy(tasks, (task) => (borrowed[task.id] ? `Borrowed, ${borrowed[task.id]}` : task.state));
    const line = ([words, tasks]) => {
      const links = tasks.flatMap(({ id, chapter }) => [", ", make("a", { href: chapter }, id)]);
      return make("p", {}, words.startsWith("Borrowed") ? words : standing(words), ": ", links.slice(1));
    };
    fill(this.#tasks, [...groups], () => [...groups].map(line));
    if (this.#built !== before) this.#update();
  }

  set(name, value) {
    if (this.settings[name] === value) return;
    this.settings[name] = value;
    // Browsers limit how often the address may change.
    this.#remember(200);
    // The answer comes sooner with no training in it. The next one trains again.
    if (this.running && !this.#actions.length) this.#actions.push("look");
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
    Object.values(this.#timers).forEach(clearTimeout);
  }

  #after(name, delay, work) {
    clearTimeout(this.#timers[name]);
    if (!this.#closed) this.#timers[name] = setTimeout(work, delay);
  }

  #remember(delay) {
    const query = new URLSearchParams(this.settings).toString();
    sessionStorage.setItem(this.#name, query);
    this.#after("address", delay, () => history.replaceState(null, "", `#${this.#name}?${query}`));
  }

  /** Whatever is not from the last save and the present settings is dimmed. */
  #dim(late = this.#late) {
    this.#late = late;
    const isOld = late || !this.#built || this.#drawn !== this.#built;
    this.#message.classList.toggle("outdated", isOld);
    this.#finding.classList.toggle("outdated", isOld || this.#settled !== this.#question);
    for (const element of [this.#problems, this.#tasks]) element.classList.toggle("outdated", !this.#built);
    this.#sheet.classList.toggle("outdated", isOld || Boolean(this.#answer.refusal));
    if (!this.#closed) this.#changed();
  }

  /** One request is out at a time, and changes made meanwhile go together in the next. */
  async #update() {
    this.#form.refresh();
    this.#stale = true;
    if (this.#asking) return;
    this.#asking = true;
    this.#sheet.ariaBusy = "true";
    while (this.#stale && this.#built && !this.#closed) {
      this.#stale = false;
      const [revision, action] = [this.#built, this.#actions.shift() ?? (this.running ? "run" : "")];
      // Slow code would otherwise flicker at each step of its training.
      this.#after("late", action === "run" ? 5 * PATIENCE_MS : PATIENCE_MS, () => this.#dim(true));
      const answer = await ask(`draw/${this.#name}`, { ...this.settings, action });
      clearTimeout(this.#timers.late);
      if (answer) this.#show(answer, revision, action);
      else [this.#state, this.#drawn] = [];
      this.#stale ||= Boolean(answer?.again) || this.#actions.length > 0;
      this.#dim(false);
    }
    this.#asking = false;
    this.#sheet.ariaBusy = "false";
  }

  #show(answer, revision, action) {
    const { parts = [], limits, again, has_diverged, refusal, fault, printed } = answer;
    if (revision !== this.#drawn || fault) this.#finding.replaceChildren();
    [this.#drawn, this.#answer] = [revision, answer];
    if (["run", "look"].includes(action) && !again) this.running = false;
    this.limits = limits ?? this.limits;
    this.#form.refresh();
    const said = () => (fault ? problem(fault.headline, fault.detail) : refusal && make("p", { class: "refusal" }, refusal));
    fill(this.#message, [revision, fault, refusal], said);
    this.#message.hidden = false;
    const output = printed?.length ? [{ kind: "code", title: "Your code printed", text: printed.join("\n") }] : [];
    // While a setting is half typed, the last good picture stays, dimmed.
    if (!refusal) lay(this.#sheet, [...parts, ...output], this);

    const replay = Boolean(has_diverged || (fault && action));
    const question = JSON.stringify([revision, { ...this.settings, replay }, Boolean(fault)]);
    if (question === this.#question && !fault) return;
    this.#question = question;
    this.#after("compare", PATIENCE_MS, () => this.#compare());
  }

  /** Asks where the student's code departs from the reference, and in which task. */
  async #compare() {
    if (this.#comparing) return this.#after("compare", PATIENCE_MS, () => this.#compare());
    const question = this.#question;
    this.#comparing = true;
    const { finding } = (await ask(`compare/${this.#name}`, JSON.parse(question)[1])) ?? {};
    this.#comparing = false;
    if (question !== this.#question || !this.#state) return;
    this.#settled = question;
    this.#dim();
    this.#finding.replaceChildren();
    if (!finding) return;
    const { id, title, chapter } = this.#state.tasks.find((task) => task.id === finding.cause);
    const cause = make("a", { href: chapter }, `task ${id} ${title}`);
    this.#finding.append(problem([finding.headline, " The cause is in ", cause, "."], finding.detail));
    this.#message.hidden = this.#answer.fault?.headline === finding.headline;
  }
}
