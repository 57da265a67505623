// Making and finding elements, and small messages. Text is only ever set as text.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * An attribute that is `true` is set empty, one that is a function is a listener, and one with no value is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return element;
}

/** @param {string} name */
export const icon = (name) => el("i", { class: `i-${name}` });

/** @param {string} selector @param {ParentNode} within @returns {HTMLElement | null} */
export const find = (selector, within = document) => within.querySelector(selector);

/** @param {string} selector @param {ParentNode} within @returns {HTMLElement[]} */
export const findAll = (selector, within = document) => Array.from(within.querySelectorAll(selector));

/**
 * Listens on every element that matches, now or later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => unknown} listener
 */
export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) listener(element, event);
  });
}

/**
 * If `change` takes the focus away, gives it back: to the same element, one with its id or `data-key`, or else `fallback`.
 * A control that acts at once has a key and no id: a link to an id focuses it, and Space would then press it, not scroll.
 * @param {HTMLElement | null} fallback @param {() => void} change
 */
export function keepingFocus(fallback, change) {
  const focused = document.activeElement;
  change();
  if (!(focused instanceof HTMLElement) || document.activeElement === focused) return;
  const successor = document.getElementById(focused.id) ?? find(`[data-key="${CSS.escape(focused.dataset.key ?? "")}"]`);
  (focused.isConnected ? focused : (successor ?? fallback))?.focus({ preventScroll: true });
}

/** @param {string} text @param {"good" | "bad" | "warning"} tone */
export function toast(text, tone = "good") {
  const message = el("p", { class: `notice ${tone}` }, text);
  find("#toasts")?.append(message);
  setTimeout(() => message.remove(), tone === "good" ? 3000 : 9000);
}

/**
 * Shows a dialog until it is closed, and gives whether that was by its last button.
 * @param {string} title @param {Child[]} content @param {HTMLButtonElement[]} buttons
 * @returns {Promise<boolean>}
 */
export function showDialog(title, content, buttons) {
  const actions = el("div", { class: "actions" }, ...buttons);
  const dialog = el("dialog", { class: "padded", "aria-label": title }, el("h2", {}, title), ...content, actions);
  for (const button of buttons) button.onclick = () => dialog.close(button === buttons.at(-1) ? "yes" : "");
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** @param {string} question @param {string} action */
export function confirmed(question, action) {
  const buttons = [el("button", { class: "button" }, "Cancel"), el("button", { class: "button primary danger" }, action)];
  return showDialog("Are you sure?", [el("p", {}, question)], buttons);
}

/** @param {string} text */
export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Over plain HTTP there is no clipboard API.
  const [focused, field] = [document.activeElement, el("textarea", { class: "unseen", readonly: true }, text)];
  (focused?.closest("dialog") ?? document.body).append(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!copied) throw new Error("The browser would not copy it.");
}
