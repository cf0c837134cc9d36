{% include "growth.js" %}

onChoice("frame", (name) => {
  const isCanonical = name === "canonical";
  const firstLeaf = figures.area_mm2.data[0]?.meta ?? +organButtons[0].dataset.organ;
  if (isCanonical && viewer.picked === null) viewer.pick(firstLeaf);
  viewer.setFigure(content[name], isCanonical);
});

// In a notebook, the frame round this page is as tall as the page.
const main = document.querySelector("main");
new ResizeObserver(() => {
  if (frameElement) frameElement.style.height = `${main.offsetHeight + 16}px`;
}).observe(main);
