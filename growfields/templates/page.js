// What every page can do: unpack its data, and draw, save and print its figures and tables.
if (!window.Plotly) {
  const notice = Object.assign(document.createElement("p"), { className: "notice" });
  notice.textContent = "The figures need the file plotly.min.js from the experiment's folder. "
    + "Keep this page in that folder, or fit the plant by itself for a page that stands alone.";
  document.querySelector("main").prepend(notice);
}

// The inverse of viz.pages.pack
async function unpack(packed) {
  const NO_VALUE = -(2 ** 30);
  const inflate = async (text) => {
    const { body } = await fetch(`data:application/gzip;base64,${text}`);
    return new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  };
  const [tree, numbers] = await Promise.all([packed.tree, packed.numbers].map(inflate));
  const bytes = new Uint8Array(numbers), plane = bytes.length / 4;
  return JSON.parse(new TextDecoder().decode(tree), (_, slot) => {
    if (slot?.packed === undefined) return slot;
    const array = new Float64Array(slot.packed);
    for (let k = 0, at = slot.start, sum = 0; k < array.length; k++, at++) {
      const folded = bytes[at] | bytes[at + plane] << 8 | bytes[at + 2 * plane] << 16
        | bytes[at + 3 * plane] << 24;
      sum += (folded >>> 1) ^ -(folded & 1);
      array[k] = sum === NO_VALUE ? NaN : sum * slot.step;
    }
    return array;
  });
}
const content = await unpack(JSON.parse(document.getElementById("data").textContent));
const { figures } = content;

const onChoice = (name, action) => document.getElementsByName(name).forEach(
  input => input.addEventListener("change", () => action(input.value)));

// Saving. A file is named after the page's heading and its own content.
function save(name, blob) {
  const link = document.createElement("a");
  link.download = `${document.querySelector("h1").textContent} ${name}`
    .replace(/[^\p{L}\p{N}.-]+/gu, "_").replace(/^[_.]+/, "");
  link.href = URL.createObjectURL(blob);
  link.click();
}
for (const button of document.querySelectorAll("[data-file]")) {
  const { file } = button.dataset;
  button.onclick = () => save(file, new Blob([content.files[file]], { type: "text/csv" }));
}

const COLUMN_MM = 85, PIXELS_PER_MM = 4.5;  // so that 13-pixel text is 8 points high
async function saveFigure(name) {
  const { data, layout } = structuredClone(figures[name]);
  const columns = layout.grid ? 2 : 1;  // a grid of small plots spans the page
  const width = Math.round(columns * COLUMN_MM * PIXELS_PER_MM);
  const entries = layout.showlegend === false ? 0 : data.filter(trace => trace.showlegend).length;
  const height = layout.grid ? 190 * layout.grid.rows + 60 : 290 + 20 * Math.ceil(entries / 3);
  const options = { format: "svg", width, height, imageDataOnly: true };
  const text = await Plotly.toImage({ data, layout }, options);
  const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  svg.setAttribute("width", `${columns * COLUMN_MM}mm`);
  svg.setAttribute("height", `${(columns * COLUMN_MM * height / width).toFixed(1)}mm`);
  save(`${name}.svg`, new Blob([svg.outerHTML], { type: "image/svg+xml" }));
}

// Draws figures[name] in the element with this id, above a button that saves it.
// `changes` may hold other `data`, and additions to the `layout`.
function draw(id, name, changes = {}) {
  const plot = document.getElementById(id);
  if (!plot.saveButton) {
    plot.saveButton = Object.assign(document.createElement("button"), { className: "save" });
    plot.saveButton.textContent = "Save figure";
    const holder = document.createElement("figure");
    plot.replaceWith(holder);
    holder.append(plot, plot.saveButton);
  }
  plot.saveButton.onclick = () => saveFigure(name);
  const { data, layout } = structuredClone(figures[name]);
  delete layout.height;  // the page sets it
  const config = { responsive: true, displayModeBar: false, showTips: false };
  const whole = { ...layout, dragmode: false, ...changes.layout };
  return Plotly.react(plot, changes.data ?? data, whole, config);
}

// Printing. Plotly does not follow the paper's width by itself, and folded parts would be lost.
const PAPER_PIXELS = 680;  // A4 within its margins
const HALF_PAPER = { width: PAPER_PIXELS / 2, height: 240 };
const flatPlots = () => [...document.querySelectorAll("figure > .js-plotly-plot")]
  .filter(plot => !plot.closest(".screen-only, .print-only"));
let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  folded.forEach(details => details.open = true);
  for (const plot of flatPlots())
    Plotly.relayout(plot, plot.closest(".pair") ? HALF_PAPER : { width: PAPER_PIXELS });
});
addEventListener("afterprint", () => {
  folded.forEach(details => details.open = false);
  for (const plot of flatPlots()) Plotly.relayout(plot, { width: null, height: null, autosize: true });
});
