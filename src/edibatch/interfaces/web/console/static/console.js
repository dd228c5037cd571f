// Conveniences only: every page and form works without this file.
"use strict";

const REFRESH_MILLISECONDS = 5000;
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
  event.preventDefault();
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = button.dataset.confirm;
  yes.textContent = button.dataset.label ?? button.textContent;
  yes.classList.toggle("danger", button.classList.contains("danger"));
  yes.onclick = () => form.requestSubmit((confirmed = button));
  dialog.showModal();
});
addEventListener("pageshow", () => {
  [confirmed, leaving] = [null, false];
  document.body.classList.remove("busy");
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.matches("[data-all]")) {
    for (const box of target.form.querySelectorAll("[name=id]")) box.checked = target.checked;
  }
});

// A page marked data-live keeps itself up to date, but never changes under someone who is using it.
const inUse = () =>
  leaving || dialog.open || document.querySelector(".menu[open], main :focus-visible, main :active") || String(getSelection());

async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if ([401, 404].includes(response.status)) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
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
