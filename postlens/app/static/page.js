// The functions that Gradio's handlers call in the browser, and the code that keeps the URL in step with the page.
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
const postlens = (window.postlens = {
  arrivedWith: Object.fromEntries(new URLSearchParams(location.search)),
  outdated: new Map(),
  filled: {}, // the text and date that the app put in the form, which it may replace unasked

  stamp: (values) => JSON.stringify(values.map((value) => value?.path ?? value ?? "")),

  showIf: (visible) => ({ __type__: "update", visible: Boolean(visible) }),

  // Repeats an answer that is on the page. The pause lets Gradio take in the form's new values.
  analyseAgain() {
    if (document.querySelector("#findings .pl")) setTimeout(() => document.querySelector("#analyse").click(), 50);
  },

  // Hides a result whose inputs have changed. It uses a style sheet, which also covers parts that Gradio has yet to draw.
  compare(name, source, values) {
    if (!this.outdated.has(name)) {
      const textContent = `.pl-of-${name} { display: none !important } .pl-outdated.${name} { display: block !important }`;
      this.outdated.set(name, document.head.appendChild(Object.assign(document.createElement("style"), { textContent })));
    }
    this.outdated.get(name).disabled = !source || source === this.stamp(values);
    syncUrl();
  },

  // Scrolls to an element, unless it already starts in the upper half of the window.
  reveal(selector) {
    setTimeout(() => {
      const part = document.querySelector(selector);
      const top = part?.getBoundingClientRect().top;
      if (top < 0 || top > innerHeight / 2) part.scrollIntoView({ block: "start" });
    }, 100);
  },

  // The second tap of a double tap would land on whatever the first one has just displayed.
  ignoreNextTap() {
    document.body.classList.add("pl-just-tapped");
    setTimeout(() => document.body.classList.remove("pl-just-tapped"), 600);
  },

  // Saves and restores form values, since Gradio reloads the page when a lost connection comes back.
  keep: (name, values) => sessionStorage.setItem(`postlens-${name}`, JSON.stringify(values)),
  async kept(name, values) {
    const exists = (file) => fetch(file.url, { method: "HEAD" }).then(({ ok }) => ok, () => false);
    const stored = (isReload && JSON.parse(sessionStorage.getItem(`postlens-${name}`))) || values;
    const kept = await Promise.all(stored.map(async (value) => (!value?.url || (await exists(value)) ? value : null)));
    this.keep(name, kept);
    return kept.length > 1 ? kept : kept[0];
  },

  // A photo is expected from the moment that its file is chosen, so that a failed upload does not go unnoticed.
  expectPhoto: (isExpected) => sessionStorage.setItem("postlens-photo", isExpected ? "expected" : ""),
  lacksPhoto(photo) {
    if (photo) this.expectPhoto(true);
    return !photo && sessionStorage.getItem("postlens-photo");
  },

  openTab() {
    const tabs = [...document.querySelectorAll("[role=tab]")];
    tabs.find((tab) => tab.dataset.tabId === this.arrivedWith.tab && tab.ariaSelected !== "true")?.click();
    this.isOpen = true;
    syncUrl();
  },
});

if (!isReload) postlens.expectPhoto(false);
for (const name of ["drop", "change"]) {
  document.addEventListener(name, ({ target }) => target.closest?.("#photo") && postlens.expectPhoto(true), true);
}

// Puts the visible case, or else the tab, in the URL. It also removes the teacher's key, as the screen may be projected.
function syncUrl() {
  if (!postlens.isOpen) return;
  const tab = document.querySelector("[role=tab][aria-selected=true]")?.dataset.tabId;
  const shown = [...document.querySelectorAll("[data-case]")].find((element) => element.offsetParent);
  const address = new URL(location);
  for (const name of ["tab", "case", "teacher"]) address.searchParams.delete(name);
  if (shown) address.searchParams.set("case", shown.dataset.case);
  else if (tab && tab !== document.querySelector("header[data-home]").dataset.home) address.searchParams.set("tab", tab);
  if (address.href !== location.href) history.replaceState(null, "", address);
}
new MutationObserver(syncUrl).observe(document.body, { childList: true, subtree: true, attributeFilter: ["aria-selected", "data-case"] });
