// Shows the article that the address names, and narrows the list to what is searched for.
"use strict";
document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const byId = (id) => document.getElementById(id);
  const search = byId("search");
  const project = document.title;
  const links = [...document.querySelectorAll("nav a")];
  const words = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const termsOf = (article) => [...article.querySelectorAll("[data-term]")];
  const mentions = (text, wanted) => wanted.some((word) => text.toLowerCase().includes(word));
  let shown, index;

  function markMatches() {
    const wanted = words();
    for (const term of termsOf(shown)) term.closest("tr").classList.toggle("match", mentions(term.textContent, wanted));
  }

  function navigate(event) {
    const target = byId(location.hash.slice(1));
    const article = target?.closest("article") ?? byId("overview");
    shown?.classList.remove("shown");
    shown = article;
    shown.classList.add("shown");
    document.title = shown.id === "overview" ? project : `${shown.querySelector("h1").textContent} · ${project}`;
    document.querySelector("nav [aria-current]")?.removeAttribute("aria-current");
    const link = links.find((link) => link.hash === `#${shown.dataset.under ?? shown.id}`);
    link.setAttribute("aria-current", "page");
    link.scrollIntoView({ block: "nearest" });
    markMatches();
    const place = target && shown.contains(target) ? target : shown;
    if (place === shown) scrollTo(0, 0);
    else place.scrollIntoView();
    if (event) {
      place.tabIndex = -1;
      place.focus({ preventScroll: true });
    }
  }

  function filter() {
    index ??= links.map((link) => {
      const article = byId(link.hash.slice(1));
      const terms = termsOf(article).map((term) => term.textContent);
      return { link, terms, text: [link.textContent, article.dataset.also, ...terms].join("\n").toLowerCase() };
    });
    const wanted = words();
    for (const { link, terms, text } of index) {
      link.hidden = !wanted.every((word) => text.includes(word));
      const matches = link.hidden ? [] : terms.filter((term) => mentions(term, wanted));
      if (matches.length) link.dataset.matches = matches.slice(0, 3).join(", ") + (matches.length > 3 ? ", …" : "");
      else delete link.dataset.matches;
    }
    for (const group of document.querySelectorAll("nav section")) group.hidden = !group.querySelector("a:not([hidden])");
    byId("found").textContent = wanted.length ? `${links.filter((link) => !link.hidden).length || "Nothing"} found` : "";
    markMatches();
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const stops = [search, ...links.filter((link) => !link.hidden)];
    const at = stops.indexOf(event.target);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && at !== 0) {
      search.focus();
      search.select();
    } else if (event.key === "Escape" && search.value) {
      search.value = "";
      filter();
    } else if (event.key === "Enter" && at === 0) {
      // A table of that name comes before those that only have such a column.
      const found = stops.slice(1);
      (found.find((link) => mentions(link.textContent, words())) ?? found[0])?.click();
    } else if (step && at >= 0) stops[at + step]?.focus();
    else return;
    event.preventDefault();
  }

  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("content").focus();
  });
  search.addEventListener("input", filter);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", navigate);
  navigate();
});
