/* Ties an article's sentences to their passages. */
function connect(article) {
  const sources = article.querySelector(".sources");

  const highlight = (cite) => {
    for (const element of article.querySelectorAll(".active")) element.classList.remove("active");
    const claim = cite.closest("li");
    const marksOf = (own) => [...sources.querySelectorAll(`[data-citations~="${own.dataset.citation}"]`)];
    for (const element of [claim, ...[...claim.querySelectorAll("[data-citation]")].flatMap(marksOf)]) {
      element.classList.add("active");
    }
    const [mark] = marksOf(cite);
    if (mark) {
      // Near the top of what the window shows of the pane, so that the window itself seldom has to move.
      const pane = sources.getBoundingClientRect();
      const top = Math.max(pane.top, 0);
      const passage = mark.getBoundingClientRect();
      const room = Math.min(pane.bottom, innerHeight) - top - passage.height;
      sources.scrollTop += passage.top - top - Math.max(room / 3, parseFloat(getComputedStyle(mark).scrollMarginTop));
    }
    return mark;
  };
  const show = (cite) => highlight(cite)?.scrollIntoView({ block: "nearest" });

  article.addEventListener("click", ({ target }) => {
    const cite = target.closest("[data-citation]") ?? target.closest("[data-claim]")?.querySelector("[data-citation]");
    if (cite) return show(cite);
    const key = target.closest("mark")?.dataset.citations.split(" ")[0];
    if (key) highlight(article.querySelector(`[data-citation="${key}"]`));
  });
  article.addEventListener("focusin", ({ target }) => {
    // Only for the keyboard: moving the page between a press and its release would lose the click.
    if (!target.matches("[data-citation]:focus-visible")) return;
    target.scrollIntoView({ block: "nearest" });
    show(target);
  });

  const first = article.querySelector("[data-citation]");
  if (first) highlight(first);
}

document.querySelectorAll("article").forEach(connect);
