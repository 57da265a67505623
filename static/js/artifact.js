// An artifact's page.

import { restoreEditors } from "./artifact/editors.js";
import { follow } from "./artifact/live.js";
import "./artifact/picture.js";
import { settlePlaces } from "./artifact/places.js";
import "./artifact/review.js";
import "./artifact/run.js";
import "./artifact/selection.js";
import { showFragment } from "./artifact/text.js";
import { find, findAll } from "./dom.js";

/** Any other address of ours could be a wait, and a few of those would leave the reader no connection to decide on. */
const SHARED_FILE = /^\/(\w{12}(\/download|\/raw(\/.+)?)?|v1\/artifacts\/\w+\/(body|members\/.+))$/;

// On a phone, the tree would push the file out of sight.
if (matchMedia("(width < 800px)").matches) find(".tree")?.removeAttribute("open");

for (const image of /** @type {HTMLImageElement[]} */ (findAll("img[data-remote]"))) {
  const address = image.dataset.remote ?? "";
  image.title = address;
  image.referrerPolicy = "no-referrer";
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.origin === location.origin ? SHARED_FILE.test(url.pathname) : "remoteImages" in document.body.dataset) image.src = address;
}

settlePlaces(document);
restoreEditors();
document.dispatchEvent(new Event("updated"));
showFragment();
follow();
