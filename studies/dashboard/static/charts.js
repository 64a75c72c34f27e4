// Draws each element's `data-figure` with Plotly, which loads only on pages that have one.

const CONFIG = { displayModeBar: false, responsive: true, showTips: false, doubleClick: false };
let plotly;

function loadPlotly() {
  const src = new URL("plotly.min.js", import.meta.url);
  return new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload }));
  });
}

function listen(chart) {
  chart.on("plotly_click", ({ points: [{ customdata: trial }] }) => {
    if (trial != null) location.href = chart.dataset.trials.replace("/0?", `/${trial}?`);
  });
  chart.on("plotly_relayout", (change) => {
    chart.zoomed ||= Object.keys(change).some((key) => key.includes(".range["));
  });
  chart.on("plotly_doubleclick", () => {
    Object.assign(chart, { zoomed: false, drawn: null, revision: Date.now() });
    drawCharts();
  });
}

export async function drawCharts() {
  const theme = getComputedStyle(document.documentElement);
  const themed = (_, value) =>
    (value?.startsWith?.("var(--") && theme.getPropertyValue(value.slice(4, -1))) || value;
  for (const chart of document.querySelectorAll("[data-figure]")) {
    await (plotly ??= loadPlotly());
    const wanted = theme.getPropertyValue("--card") + chart.dataset.figure;
    if (chart.drawn === wanted) continue;
    const isNew = chart.drawn === undefined;
    chart.drawn = wanted;
    const { data, layout } = JSON.parse(chart.dataset.figure, themed);
    // A reader's zoom and hidden traces outlast an update, until a double click.
    layout.uirevision = chart.revision ?? 1;
    for (const axis of Object.keys(layout).filter((key) => chart.zoomed && key.includes("axis"))) {
      Object.assign(layout[axis], { range: chart.layout[axis].range, autorange: false });
    }
    // On a touch screen, a drag scrolls the page.
    layout.dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    await Plotly.react(chart, data, layout, CONFIG);
    if (isNew) listen(chart);
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
