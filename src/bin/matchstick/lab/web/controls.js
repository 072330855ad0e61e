// The form beside a page. Each control is an element, and a `refresh` that shows the view's state in it.

import { button, make } from "./dom.js";

function labelled({ name, label, hint }, input, ...beside) {
  const heading = make("div", { class: "heading" }, make("label", { for: name }, label), beside);
  return make("div", { class: "control" }, heading, input, hint && make("span", { class: "quiet" }, hint));
}

function field(tag, { name, value }, view, attributes, ...children) {
  const oninput = ({ target }) => view.set(name, target.value);
  const element = make(tag, { id: name, oninput, ...attributes }, ...children);
  element.value = view.settings[name];
  // A link may hold what the control cannot, and the page must use what the control shows.
  if (element.value === "" && tag === "select") element.value = value;
  view.settings[name] = element.value;
  return element;
}

const KINDS = {
  text(control, view) {
    const list = control.suggestions && `${control.name}-suggestions`;
    const input = field("input", control, view, { type: "text", maxlength: 1000, spellcheck: "false", autocomplete: "off", list });
    const element = labelled(control, input);
    if (list) element.append(make("datalist", { id: list }, control.suggestions.map((value) => make("option", { value }))));
    return { element };
  },

  choice(control, view) {
    const options = control.options.map((option) => make("option", {}, option));
    return { element: labelled(control, field("select", control, view, {}, options)) };
  },

  slider(control, view) {
    const { name, min, max, step } = control;
    const [input, output] = [field("input", control, view, { type: "range", min, max, step }), make("span")];
    const refresh = () => {
      input.max = view.limits[name] ?? max;
      input.value = view.settings[name];
      output.textContent = control.shown?.(input.value) ?? input.value;
    };
    return { element: labelled(control, input, output), refresh, input };
  },

  stepper(control, view) {
    const slider = KINDS.slider(control, view);
    const move = (by) => () => {
      slider.input.stepUp(by);
      view.set(control.name, slider.input.value);
    };
    slider.element.append(make("div", { class: "buttons" }, button("Back", move(-1)), button("Next", move(1))));
    return slider;
  },

  restart: ({ label }, view) => ({ element: make("div", { class: "control" }, button(label, () => view.act("reset"))) }),

  training(_, view) {
    const run = button("Train", () => view.act(view.running ? "pause" : "run"));
    run.className = "chief";
    const others = [button("Step", () => view.act("step")), button("Reset", () => view.act("reset"))];
    const refresh = () => (run.textContent = view.running ? "Pause" : "Train");
    return { element: make("div", { class: "control buttons" }, run, others), refresh };
  },
};

export function controls(list, view) {
  const made = list.map((control) => ({ ...control, ...KINDS[control.type](control, view) }));
  const onsubmit = (event) => event.preventDefault();
  return {
    element: make("form", { onsubmit }, made.map(({ element }) => element)),
    refresh() {
      for (const { element, applies, refresh } of made) {
        element.hidden = applies?.(view.settings) === false;
        refresh?.();
      }
    },
  };
}
