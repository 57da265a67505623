// Forms and buttons that call the API, described by their attributes:
//
//   data-api="METHOD /path"  the call. A form sends its fields as JSON; a button, its `data-body`.
//   data-confirm="Question"  asks first
//   data-then="/path/{id}"   goes there afterwards, with the answer's fields filled in; otherwise the page is redrawn
//   data-done="Message"      says that it worked
//   data-reveal="field"      shows that field of the answer under the `data-done` message; a write's is shown only once
//
// A field named `list[]` adds to an array. One with `data-as` is sent as a `number`, a comma-separated `list`, lines of
// `headers`, or the time that many seconds `ago`. An empty one with `data-optional` is left out.

import { api, ApiError, fetchHtml } from "./api.js";
import { confirmed, el, find, findAll, icon, keepingFocus, on, showDialog, toast } from "./dom.js";

/** @type {Record<string, (text: string) => unknown>} */
const READERS = {
  number: Number,
  list: (text) => text.split(",").filter((item) => item.trim()),
  headers: (text) => {
    const lines = text.split("\n").filter((line) => line.trim());
    return Object.fromEntries(lines.map((line) => [line.split(":")[0].trim(), line.split(":").slice(1).join(":").trim()]));
  },
  ago: (text) => new Date(Date.now() - 1000 * Number(text)).toISOString(),
};

/** @param {HTMLInputElement} field */
const isChoice = (field) => ["checkbox", "radio"].includes(field.type);

/** @param {HTMLElement} form */
function fieldsOf(form) {
  /** @type {Record<string, any>} */
  const body = {};
  for (const field of /** @type {HTMLInputElement[]} */ (findAll("[name]", form))) {
    const isOff = isChoice(field) && !field.checked;
    if (field.name.endsWith("[]")) (body[field.name.slice(0, -2)] ??= []).push(...(isOff ? [] : [field.value]));
    else if (isOff || (field.value === "" && "optional" in field.dataset)) continue;
    else body[field.name] = field.dataset.as ? READERS[field.dataset.as](field.value) : field.value;
  }
  return body;
}

/** Moves each field that was changed and not yet sent to its place in `page`. @param {Document} page */
function carryEditsTo(page) {
  for (const field of /** @type {HTMLInputElement[]} */ (findAll("[data-unsent]"))) {
    const form = `form[data-api="${CSS.escape(field.form?.dataset.api ?? "")}"]`;
    const choice = isChoice(field) ? `[value="${CSS.escape(field.value)}"]` : "";
    const place = find(`${form} [name="${CSS.escape(field.name)}"]${choice}`, page);
    place?.closest("details")?.setAttribute("open", "");
    place?.replaceWith(field);
  }
}

/** Draws the page's content anew, keeping the place on it and what was being typed. */
export async function redraw() {
  const [page, main] = [await fetchHtml(location.href), find("main")];
  keepingFocus(main, () => {
    carryEditsTo(page);
    main?.replaceChildren(...(find("main", page)?.childNodes ?? []));
  });
}

/**
 * Runs `work` for a form or button, once at a time. A failure is shown in the form, or else as a toast.
 * @param {HTMLElement} source @param {() => Promise<unknown>} work
 */
export async function attempt(source, work) {
  if (source.ariaBusy) return;
  source.ariaBusy = "true";
  find(".failure", source)?.remove();
  for (const field of findAll("[aria-invalid]", source)) field.ariaInvalid = null;
  try {
    await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (!(source instanceof HTMLFormElement && source.isConnected)) return toast(message, "bad");
    source.append(el("p", { class: "notice bad failure", role: "alert" }, message));
    for (const { field } of error instanceof ApiError ? error.violations : []) {
      find(`[name="${CSS.escape(field)}"]`, source)?.setAttribute("aria-invalid", "true");
    }
  } finally {
    source.ariaBusy = null;
  }
}

/** @param {string} title @param {string} secret @param {boolean} onlyOnce */
function reveal(title, secret, onlyOnce) {
  const button = el("button", { class: "button small", "data-copy": secret }, icon("copy"), "Copy");
  const content = [el("div", { class: "copyable" }, el("code", {}, secret), button)];
  if (onlyOnce) content.unshift(el("p", { class: "muted" }, "Copy it now. It will not be shown again."));
  return showDialog(title, content, [el("button", { class: "button primary" }, "Done")]);
}

/** @param {HTMLElement} source @param {unknown} body */
async function call(source, body) {
  const { api: route = "", confirm, then, done = "", reveal: secret } = source.dataset;
  const action = (find("button", source) ?? source).textContent?.trim() ?? "";
  if (confirm && !(await confirmed(confirm, action))) return;
  const [method, path] = route.split(" ");
  const answer = await api(method, path, body);
  for (const field of findAll("[data-unsent]", source)) delete field.dataset.unsent;
  const fields = answer?.data ?? answer;
  if (secret) await reveal(done, fields[secret], method !== "GET");
  if (then) return go(fields?.csrf_token ? then : then.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(fields[name])));
  await redraw();
  if (done && !secret) toast(done.replace(/\{(\w+)\}/g, (_, name) => fields[name]));
}

/** @param {string} url */
function go(url) {
  const [here, there] = [location.href, new URL(url, location.href).href].map((href) => href.split("#")[0]);
  if (here === there) location.reload();
  else location.assign(url);
}

on("input", "main form[data-api] [name]:not([data-submits])", (field) => field.toggleAttribute("data-unsent", true));

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  attempt(form, () => call(form, fieldsOf(form)));
});

on("click", "button[data-api]", (button, event) => {
  event.preventDefault();
  attempt(button, () => call(button, button.dataset.body && JSON.parse(button.dataset.body)));
});
