// Renders each [data-chart] element with Plotly. The library is large, so only a page with a chart loads it.
const chartElements = document.querySelectorAll("[data-chart]");

function renderChart(element) {
  const { data, layout } = JSON.parse(element.dataset.chart);
  Plotly.newPlot(element, data, layout, { displayModeBar: false, responsive: true }).then(() => {
    element.dataset.drawn = "";
    element.on("plotly_click", ({ points: [{ customdata }] }) => {
      const [url] = [customdata].flat(); // a pie chart passes an array
      if (typeof url === "string" && url.startsWith("/")) location.assign(url);
    });
  });
}

if (chartElements.length) {
  const plotlyScript = document.createElement("script");
  plotlyScript.src = new URL("plotly.js", document.currentScript.src);
  plotlyScript.onload = () => chartElements.forEach(renderChart);
  document.head.append(plotlyScript);
}
