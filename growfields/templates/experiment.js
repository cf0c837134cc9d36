const byId = id => document.getElementById(id);

// Draws a figure if there is one of that name, and hides its place if there is not.
function drawIfAny(id, name, changes) {
  const plot = byId(id);
  if (!plot) return;
  (plot.closest("figure") ?? plot).hidden = !(name in figures);
  if (name in figures) draw(id, name, changes);
}

if (byId("forest")) byId("forest").style.height = `${figures["main effects"].layout.height}px`;
drawIfAny("forest", "main effects");
drawIfAny("heritability", content.views[0]?.heritability);
drawIfAny("genotypes", content.mainGenotypes);

// Each menu offers what the menus before it allow, and keeps its choice if it can.
const MENUS = ["trait", "clock", "rank", "genotype"];
function chosenView() {
  let { views } = content;
  for (const key of MENUS) {
    const menu = byId(key), before = menu.value;
    const choices = [...new Set(views.map(view => view[key]))];
    menu.replaceChildren(...choices.map(text => new Option(text, text, false, text === before)));
    menu.parentElement.hidden = choices.length < 2 && key !== "trait";
    views = views.filter(view => view[key] === menu.value);
  }
  return views[0];
}

let view;
const times = { [content.views[0]?.clock]: content.mainTime };  // the last chosen on each clock
function showStep() {
  const step = view.steps[byId("step").value];
  byId("moment").textContent = step.label;
  byId("step").ariaValueText = step.label;
  const body = byId("effects").tBodies[0];
  body.replaceChildren();
  for (const { is_clear, cells } of step.rows) {
    const row = Object.assign(body.insertRow(), { className: is_clear ? "clear" : "" });
    cells.forEach((text, place) => {
      row.appendChild(document.createElement(place ? "td" : "th")).textContent = text;
    });
    row.lastChild.className = "left";
  }
  byId("effects").hidden = !step.rows.length;
  const mark = { type: "line", x0: step.time, x1: step.time, yref: "paper", y0: 0, y1: 1,
    layer: "below", line: { color: "rgba(128,128,128,0.2)", width: 12 } };
  draw("curves", view.name, { layout: { shapes: [...figures[view.name].layout.shapes, mark] } });
  if (step.genotypes) drawIfAny("genotypes", step.genotypes);
}

function showView() {
  view = chosenView();
  const distances = view.steps.map(step => view.clock in times
    ? Math.abs(step.time - times[view.clock]) : -step.rows.length);
  byId("step").max = view.steps.length - 1;
  byId("step").value = distances.indexOf(Math.min(...distances));
  if (view.heritability) drawIfAny("heritability", view.heritability);
  showStep();
}

if (byId("curves")) {
  MENUS.forEach(key => byId(key).onchange = showView);
  byId("step").oninput = () => {
    times[view.clock] = view.steps[byId("step").value].time;
    showStep();
  };
  showView();
}
