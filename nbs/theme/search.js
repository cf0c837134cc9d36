// Quarto looks for a query as one phrase. This index takes the place of its own, and finds the
// pages that hold every word, in any order. Titles count most, and the manual comes first.
const TITLE = 8, HEADING = 4, TEXT = 1, CHAPTER = 0.4;
const LEAD = 40;  // characters shown before the first word that is found

window.Fuse = class {
  pages = new Map();  // the sections of each

  add(item) {
    const page = item.href.split("#")[0];
    const [title, heading, text] = [item.title, item.section, item.text].map(part => part.toLowerCase());
    this.pages.set(page, [...(this.pages.get(page) ?? []), { item, title, heading, text }]);
  }

  search(query, { limit }) {
    const words = query.toLowerCase().split(/[\s(),]+/).filter(Boolean)
      .map(word => word.length > 3 ? word.replace(/s$/, "") : word);  // "dates" finds "date"
    const worth = ({ title, heading, text }, word) =>
      TITLE * title.includes(word) * (1 + word.length / title.length) +
      HEADING * heading.includes(word) + TEXT * Math.log2(text.split(word).length);
    const found = [];
    for (const [page, sections] of this.pages) {
      if (!words.every(word => sections.some(section => worth(section, word)))) continue;
      for (const section of sections) {
        const worths = words.map(word => worth(section, word)).filter(Boolean);
        const sum = worths.reduce((total, one) => total + one, 0);
        const score = sum * (worths.length / words.length) ** 2 * (page.startsWith("api/") ? CHAPTER : 1);
        const start = section.text.indexOf(words.find(word => section.text.includes(word))) - LEAD;
        const text = start > 0 ? `…${section.item.text.slice(start)}` : section.item.text;
        if (score) found.push({ item: { ...section.item, text }, score });
      }
    }
    return found.sort((a, b) => b.score - a.score).slice(0, limit);
  }
};
