const { figures, paints } = JSON.parse(document.getElementById("data").textContent);
const config = { responsive: true, displaylogo: false, showSendToCloud: false,
  showTips: false, scrollZoom: false };
const flat = {
  ...config,
  toImageButtonOptions: { format: "svg" },
  modeBarButtons: [["zoom2d", "resetScale2d", "toImage"]],
};
Object.values(figures).forEach(figure => delete figure.layout.height);  // the page sets it
const draw = (id, name) =>
  Plotly.react(id, figures[name].data, { ...figures[name].layout, dragmode: false }, flat);
const onChoice = (name, action) => document.getElementsByName(name).forEach(
  input => input.addEventListener("change", () => action(input.value)));
