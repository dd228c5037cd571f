// Conveniences only: every page and form works without this file.
"use strict";

const REFRESH_MILLISECONDS = 5000;
const NAMED = 10;
const dialog = document.getElementById("confirm");

// `serve` prints a link with the token after a #, which a browser sends to no server or log.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
const login = document.getElementById("login");
if (token && login) {
  history.replaceState(null, "", location.pathname + location.search);
  login.elements.token.value = token;
  login.submit();
} else if (token) {
  location.replace(`/login${location.hash}`); // The link's token takes the place of whoever is logged in.
}

const ticked = (form) => [...form.querySelectorAll("[name=shown]:checked")];

// A question about ticked documents names them, and says how many would be second copies.
function question(button) {
  const boxes = ticked(button.form);
  const keys = boxes.slice(0, NAMED).map((box) => box.dataset.key).join(", ") + (boxes.length > NAMED ? ", …" : "");
  const repeats = boxes.filter((box) => "repeat" in box.dataset).length;
  const words = {
    ticked: `${boxes.length} ${boxes.length === 1 ? "document" : "documents"} (${keys})`,
    repeats: repeats ? `${repeats} of them would go as a second copy.` : "",
  };
  return button.dataset.confirm.replace(/{(ticked|repeats)}/g, (_, name) => words[name]).trim();
}

// A button with data-confirm asks first. No form goes twice, however often it is clicked.
let confirmed = null;
let leaving = false;
document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  if (leaving) return event.preventDefault();
  if (!button?.dataset.confirm || button === confirmed) {
    leaving = true;
    document.body.classList.add("busy");
    return;
  }
  if (button.dataset.confirm.includes("{ticked}") && !ticked(form).length) return; // The server says so.
  event.preventDefault();
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = question(button);
  yes.textContent = button.dataset.label ?? button.textContent;
  yes.classList.toggle("danger", button.classList.contains("danger"));
  yes.onclick = () => form.requestSubmit((confirmed = button));
  dialog.showModal();
});
addEventListener("pageshow", () => {
  [confirmed, leaving] = [null, false];
  document.body.classList.remove("busy");
  // On Back, a browser restores ticks by their position, and other documents may be there by now.
  setTimeout(() => document.querySelectorAll(".tick input").forEach((box) => (box.checked = false)));
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.matches("[data-all]")) {
    for (const box of target.form.querySelectorAll("[name=shown]")) box.checked = target.checked;
  }
});

// A page marked data-live keeps itself up to date, but never changes under someone who is using it. It says so.
const inUse = () =>
  leaving || dialog.open || document.querySelector(".menu[open], main :focus-visible, main :active") || String(getSelection());

async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if ([401, 404].includes(response.status)) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  document.getElementById("paused").hidden = !inUse() || leaving;
  if (inUse()) return;
  for (const details of fresh.querySelectorAll("details[id]")) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }
  document.title = fresh.title;
  for (const selector of ["main", "#sections"]) {
    const [old, latest] = [document, fresh].map((page) => page.querySelector(selector));
    if (!old.isEqualNode(latest)) old.replaceWith(latest);
  }
}

async function keepFresh() {
  document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  setTimeout(keepFresh, REFRESH_MILLISECONDS);
}

if (document.querySelector("main[data-live]")) setTimeout(keepFresh, REFRESH_MILLISECONDS);
