// What every page does.

import { api, signIn } from "./api.js";
import "./attention.js";
import { copy, findAll, on, toast } from "./dom.js";
import { attempt } from "./forms.js";
import "./providers.js";

on("click", "[data-copy]", (button) =>
  attempt(button, async () => {
    await copy(button.dataset.copy ?? "");
    toast("Copied");
  }),
);

on("click", "[data-sign-in]", (_, event) => {
  event.preventDefault();
  signIn();
});

on("click", "[data-sign-out]", (button) =>
  attempt(button, async () => {
    await api("POST", "/logout");
    // Drafts go too: the next person at this browser may be someone else.
    localStorage.clear();
    location.assign("/login");
  }),
);

on("click", "body", (_, event) => {
  for (const menu of findAll(".menu[open]")) if (!event.composedPath().includes(menu)) menu.removeAttribute("open");
});

on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.removeAttribute("open");
  menu.querySelector("summary")?.focus();
});

/** @type {[number, string][]} */
const UNITS = [[86_400, "d"], [3600, "h"], [60, "m"], [1, "s"]];

setInterval(() => {
  for (const time of findAll("time")) {
    const ahead = (Date.parse(time.getAttribute("datetime") ?? "") - Date.now()) / 1000;
    /** As on the server, a unit that is a sixtieth short counts as whole. @param {number} length */
    const count = (length) => Math.floor(Math.abs(ahead) / length + 1 / 60);
    const [length, unit] = UNITS.find(([length]) => count(length) > 0) ?? [1, "s"];
    const amount = `${count(length)}${unit}`;
    const text = ahead >= 1 ? `in ${amount}` : ahead > -60 ? "just now" : `${amount} ago`;
    if (time.textContent !== text) time.textContent = text;
  }
}, 60_000);

on("change", "[data-submits]", (field) => field.closest("form")?.requestSubmit());

on("mouseover", "time", (time) => (time.title = new Date(time.getAttribute("datetime") ?? "").toLocaleString()));
