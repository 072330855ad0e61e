// Making elements, and asking the server.

/** An element. Strings among `children` become text, never markup. */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, onclick) => make("button", { type: "button", onclick }, label);

/** A box that says what is wrong. */
export function problem(headline, detail) {
  return make("div", { class: "problem" }, make("strong", {}, headline), detail && make("pre", {}, detail));
}

/** Fills `element` from `create()`, unless it was last filled for the same `data`. So focus and scroll last. */
export function fill(element, data, create) {
  const drawn = JSON.stringify(data ?? null);
  if (element.drawn === drawn) return false;
  element.drawn = drawn;
  element.replaceChildren(...[create()].flat().filter(Boolean));
  return true;
}

/** The server's answer at `/api/CALL`, or `undefined` if the lab has stopped. */
export function ask(call, settings = {}) {
  const body = JSON.stringify(settings, (name, value) => (name ? String(value) : value));
  // Without `keepalive`, leaving a page cuts its request off, and the server says so at the terminal.
  return fetch(`/api/${call}`, { method: "POST", body, keepalive: true }).then(
    (response) => response.json(),
    () => undefined,
  );
}
