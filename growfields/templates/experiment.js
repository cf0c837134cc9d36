const chosen = name => document.querySelector(`input[name=${name}]:checked`).value;
const redraw = () => {
  const ranks = `${chosen("panel")} ${chosen("leaf")}`;
  document.getElementById("ranks").style.height = `${figures[ranks].layout.meta}px`;
  draw("curves", `${chosen("panel")} ${chosen("trait")}`);
  Plotly.purge("ranks");
  draw("ranks", ranks);
};
if (document.getElementById("curves")) {
  ["panel", "trait", "leaf"].forEach(name => onChoice(name, redraw));
  redraw();
}
