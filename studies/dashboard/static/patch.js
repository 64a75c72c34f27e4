// Change only what differs from a fresh page, which keeps the reader's scroll, focus and zoom.

export function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.ariaBusy) return void (node.href === fresh.href || node.replaceWith(fresh));
  for (const owned of ["figure", "panel"]) {
    if (owned in node.dataset !== owned in fresh.dataset) return node.replaceWith(fresh);
    if (!(owned in node.dataset)) continue;
    // Scripts fill these. One keeps its contents for as long as it is about the same thing.
    if (node.id !== fresh.id) return node.replaceWith(fresh);
    return void (node.dataset[owned] = fresh.dataset[owned]);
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
