// The server renders every page. This keeps one current, and fills in its charts and slow panels.

import { drawCharts } from "./charts.js";

const POLL_MS = 2000;
const main = document.querySelector("main");
const trouble = document.querySelector("#trouble");
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
let queue = Promise.resolve(); // Updates take turns, so each starts from the page that the last left.

async function get(url) {
  const response = await fetch(url, { headers: { Accept: "application/json" } }).catch(() => {
    throw new Error("The dashboard's server is not answering.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

// Change only what differs, which keeps the reader's scroll, focus, selection and zoom.
function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.matches("[aria-busy]")) return;
  for (const owned of ["figure", "panel"]) {
    if (owned in node.dataset !== owned in fresh.dataset) return node.replaceWith(fresh);
    if (owned in node.dataset) return void (node.dataset[owned] = fresh.dataset[owned]);
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [old, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, index) => (old[index] ? patch(old[index], child) : node.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

async function show(url) {
  try {
    const response = await get(url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const ticked = [...main.querySelectorAll("[type=checkbox]:checked")].map((box) => box.value);
    patch(main, page.querySelector("main"));
    for (const box of main.querySelectorAll("[type=checkbox]")) {
      box.checked = ticked.includes(box.value); // A tick follows its trial as the rows move.
    }
    document.title = page.title;
    Object.assign(document.body.dataset, page.body.dataset);
    trouble.hidden = true;
    fill();
    return response.url;
  } catch (error) {
    trouble.textContent = `${error.message} This page may be out of date.`;
    trouble.hidden = false;
  }
}

async function loadPanel(panel) {
  const url = (panel.loaded = panel.dataset.panel);
  try {
    let response;
    do response = await get(url);
    while (response.status === 202 && url === panel.loaded);
    const html = await response.text();
    if (url === panel.loaded) panel.innerHTML = html;
  } catch (error) {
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

// An export takes seconds to make, so its button says so and reports any failure.
async function download(button) {
  const label = button.textContent;
  button.ariaBusy = true;
  button.textContent = "Preparing the zip";
  try {
    const response = await get(button.href);
    const href = URL.createObjectURL(await response.blob());
    const name = response.headers.get("Content-Disposition").split("filename=")[1];
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    alert(error.message);
  }
  button.ariaBusy = null;
  button.textContent = label;
}

async function swap(link) {
  const url = link.href && (await show(link.href));
  if (url) history.replaceState(null, "", url);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href][data-swap], a[data-download]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("swap" in link.dataset) queue = queue.then(() => swap(link));
  else if (!link.ariaBusy) download(link);
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-instant]")) target.form.requestSubmit();
  const others = [...main.querySelectorAll("[type=checkbox]:checked")].filter((b) => b !== target);
  if (target.checked && others.length > 1) others[0].checked = false; // Only two are compared.
});

// Empty filters stay out of the URL.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

fill();
while (document.body.dataset.live) {
  await sleep(POLL_MS);
  if (!document.hidden) await (queue = queue.then(() => show(document.body.dataset.live)));
}
