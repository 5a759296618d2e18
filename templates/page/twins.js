// In the bilingual edition, point each reference at the translation of its target in the same language.
const translationsByHash = new Map(
  everything("[data-twin]").map((translation) => [`#${translation.dataset.twin}`, translation]),
);
for (const translation of translationsByHash.values())
  translation.id = `${translation.dataset.twin}:${languageOf(translation)}`;
for (const link of everything('main a[href^="#"]')) {
  const translation = translationsByHash.get(decodeURIComponent(link.hash));
  if (translation && languageOf(translation) === languageOf(link)) link.setAttribute("href", `#${translation.id}`);
}
