for (const article of document.querySelectorAll("article")) {
  const sentences = article.querySelectorAll("[data-sentence]");
  const sources = article.querySelector(".sources");

  const select = (sentence, scroll) => {
    for (const element of article.querySelectorAll(".active")) element.classList.remove("active");
    const marks = sources.querySelectorAll(`[data-sentences~="${sentence.dataset.sentence}"]`);
    for (const element of [sentence, ...marks]) element.classList.add("active");
    if (scroll && marks.length) sources.scrollTo({ top: marks[0].offsetTop - sources.clientHeight / 3 });
  };

  if (sentences.length) select(sentences[0], true);
  for (const sentence of sentences) {
    for (const event of ["mouseenter", "focus"]) sentence.addEventListener(event, () => select(sentence, true));
  }
  for (const mark of sources.querySelectorAll("mark")) {
    mark.addEventListener("mouseenter", () => select(sentences[mark.dataset.sentences.split(" ")[0]], false));
  }
}
