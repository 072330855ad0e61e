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

/** A box that says what is wrong. */
export function problem(headline, detail) {
  return make("div", { class: "problem" }, make("strong", {}, headline), detail && make("pre", {}, detail));
}

/** The server's answer at `/api/PATH`. With `settings`, it is a POST. */
export async function ask(path, settings) {
  const options = settings && { method: "POST", body: JSON.stringify(settings) };
  return (await fetch(`/api/${path}`, options)).json();
}
