// Another site's window can vanish from over this one between the two clicks of a double click. So a signed-in page's
// buttons take no clicks until it has had the focus, or the pointer, for a moment.

const MOMENT = 500;

const root = document.documentElement;
let [hasPointer, wasWatched, timer] = [false, false, 0];

function update() {
  // On a touch screen, whatever is visible is in front.
  const isWatched = !document.hidden && (document.hasFocus() || hasPointer || matchMedia("(hover: none)").matches);
  if (isWatched && wasWatched) return;
  wasWatched = isWatched;
  clearTimeout(timer);
  root.classList.add("unwatched");
  if (isWatched) timer = setTimeout(() => root.classList.remove("unwatched"), MOMENT);
}

for (const type of ["pointerenter", "pointerleave"]) {
  root.addEventListener(type, () => {
    hasPointer = type === "pointerenter";
    update();
  });
}
for (const type of ["focus", "blur", "visibilitychange"]) addEventListener(type, update);
update();
