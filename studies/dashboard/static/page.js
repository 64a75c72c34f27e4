// The server renders every page from its URL. This keeps one current, in place.
//
// Edits, clicks and polls take turns, so each starts from the page that the last one left. When
// none is waiting, the controls are set to what the page shows. So the two cannot disagree.

import { drawCharts } from "./charts.js";
import { patch } from "./patch.js";

const POLL_MS = 2000;
const main = document.querySelector("main");
let queue = Promise.resolve();
let waiting = 0;
let typing; // The field being typed in, whose keystrokes make one step of the history.

function inTurn(action) {
  waiting += 1;
  queue = queue.then(action).finally(() => --waiting || matchControls());
  return queue;
}

function matchControls() {
  for (const field of document.querySelectorAll("input, select")) {
    if (field.type === "checkbox") field.checked = field.defaultChecked;
    else if (field !== typing || field.validity.valid) {
      const shown = field.options ? (field.querySelector("[selected]") ?? field[0]).value : field.defaultValue;
      if (field.value !== shown) field.value = shown;
    }
  }
}

function say(id, text = "") {
  Object.assign(document.getElementById(id), { textContent: text, hidden: !text });
}

async function get(url) {
  const response = await fetch(url, { headers: { Accept: "application/json" } }).catch(() => {
    throw new Error("The dashboard's server is not answering.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

async function show(url, step = "replaceState") {
  const from = location.href;
  try {
    const page = new DOMParser().parseFromString(await (await get(url)).text(), "text/html");
    if (location.href !== from) return; // The reader has gone back meanwhile.
    const focused = document.activeElement.id;
    // Nothing of one study, such as a slow panel or a zoom, may stay on another's page.
    if (page.body.dataset.study !== document.body.dataset.study) main.replaceChildren();
    for (const part of [".bar", "main"]) patch(document.querySelector(part), page.querySelector(part));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    document.title = page.title;
    Object.assign(document.body.dataset, page.body.dataset);
    if (page.body.dataset.url !== location.pathname + location.search) history[step](null, "", page.body.dataset.url);
    say("trouble");
    fill();
  } catch (error) {
    say("trouble", `${error.message} This page may be out of date.`);
  }
}

const refresh = () => inTurn(() => show(location.href));

async function loadPanel(panel) {
  const url = (panel.loaded = panel.dataset.panel);
  try {
    let response;
    do response = await get(url);
    while (response.status === 202 && url === panel.loaded);
    const html = await response.text();
    if (url === panel.loaded) panel.innerHTML = html;
  } catch (error) {
    panel.loaded = null; // The next poll asks again.
    panel.innerHTML = '<p class="callout"></p>';
    panel.firstChild.textContent = error.message;
  }
}

function fill() {
  for (const panel of main.querySelectorAll("[data-panel]")) {
    if (panel.loaded !== panel.dataset.panel) loadPanel(panel);
  }
  drawCharts();
}

// An export takes seconds, and may score its network for the first time: the page shows that first.
async function download(button) {
  const label = button.textContent;
  button.ariaBusy = true;
  button.textContent = "Preparing the zip";
  try {
    const response = await get(button.href);
    const href = URL.createObjectURL(await response.blob());
    const name = response.headers.get("Content-Disposition").split("filename=")[1];
    await refresh();
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    say("notice", `Nothing was downloaded. ${error.message}`);
  }
  button.ariaBusy = null;
  button.textContent = label;
  refresh();
}

function withValues(address, values) {
  const url = new URL(address);
  for (const [name] of values) url.searchParams.delete(name);
  for (const [name, value] of values) if (value) url.searchParams.append(name, value);
  return url;
}

function tick(trial, on) {
  const others = new URL(location).searchParams.getAll("trial").filter((each) => each !== trial);
  const ticked = (on ? [...others, trial] : others).slice(-2);
  return show(withValues(location, ["", ...ticked].map((each) => ["trial", each])));
}

document.addEventListener("input", ({ target }) => {
  const { form, type, value, checked } = target;
  if (type === "checkbox") return void inTurn(() => tick(value, checked));
  const step = target === typing ? "replaceState" : "pushState";
  if (type === "number") typing = target;
  if (!form.checkValidity()) return;
  const values = [...new FormData(form), ["page", ""]];
  say("notice");
  inTurn(() => show(withValues(form.action, values), step));
});

document.addEventListener("focusout", () => (typing = null));
document.addEventListener("submit", (event) => event.preventDefault()); // Each edit has been shown.

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href][data-action]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  say("notice");
  if (![...document.forms].every((form) => form.reportValidity())) return;
  const actions = {
    swap: () => inTurn(() => link.href && show(link.href, "pushState")),
    open: () => inTurn(() => location.assign(link.href)),
    download: () => link.ariaBusy || download(link),
  };
  actions[link.dataset.action]();
});

// Back may bring another URL to this page, or this page out of the browser's cache as it was left.
function returned() {
  typing = null;
  matchControls();
  refresh();
}
addEventListener("popstate", returned);
addEventListener("pageshow", ({ persisted }) => persisted && returned());

fill();
if (document.body.dataset.url) history.replaceState(null, "", document.body.dataset.url);
while (true) {
  await new Promise((wake) => setTimeout(wake, POLL_MS));
  if (document.body.dataset.url && !document.hidden) await refresh();
}
