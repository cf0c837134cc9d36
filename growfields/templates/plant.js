{% include "growth.js" %}

// The page has only the figures that its model supports.
["height_mm", "leaf_area_mm2", "chamfer_mm2"].forEach((name) => figures[name] && draw(name, name));

// Paper has no buttons, so it gets every curve. They are drawn only when they are needed.
addEventListener("beforeprint", () => {
  const layout = { showlegend: false, font: { size: 10 }, ...HALF_PAPER };
  for (const { id, dataset } of document.querySelectorAll("[data-trait]"))
    draw(id, dataset.trait, { layout });
});
