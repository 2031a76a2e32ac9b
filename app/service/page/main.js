// Load the model's summary, start each part of the page, and poll the service for changes.

import { startAddress } from "./address.js";
import { get } from "./api.js";
import { startCatalogue } from "./catalogue.js";
import { startComparison } from "./comparison.js";
import { byId, fault, menu, segments, show } from "./dom.js";
import { startEditors } from "./editors.js";
import { startList } from "./list.js";
import { startResults } from "./results.js";
import { startShopper } from "./shopper.js";
import { state, update, watch } from "./state.js";
import { startStorefront } from "./storefront.js";
import { startTitle } from "./title.js";
import { say } from "./words.js";

const VIEWS = ["explore", "storefront", "compare", "results"];
const APPROACHES = ["hybrid", "content", "collaborative"];
const POLL_MILLISECONDS = 1500;

function translate() {
  document.documentElement.lang = state.language;
  for (const one of document.querySelectorAll("[data-word]")) one.textContent = say(one.dataset.word);
  for (const one of document.querySelectorAll("[data-hint]")) {
    one.placeholder = one.ariaLabel = say(one.dataset.hint);
  }
}

async function pollForChanges() {
  const model = await get("model").catch(() => null);
  const revision = model?.revision ?? null;
  const mayWrite = model?.may_write ?? false;
  if (revision !== state.revision || mayWrite !== state.mayWrite) update({ revision, mayWrite });
  setTimeout(pollForChanges, POLL_MILLISECONDS);
}

function start(model) {
  const { revision, method, approach, variety, novelty, methods, placements } = model;
  update({ revision, method, approach, variety, novelty, mayWrite: model.may_write });
  const kinds = ["both", "content", "together"];
  startAddress({ view: VIEWS, method: methods, approach: APPROACHES, kind: kinds, placement: placements });

  const main = document.querySelector("main");
  // Declare the catalogue's language, or the browser may draw Chinese characters with a Japanese
  // font.
  watch(["language"], () => (main.lang = model.language === "en" ? state.language : model.language));
  watch(["view"], () => {
    main.dataset.view = state.view;
    for (const view of VIEWS) byId(view).hidden = view !== state.view;
  });
  show("overview", [], async () => say("overview", await get("model")));
  for (const select of document.querySelectorAll(".approach")) menu(select, "approach", APPROACHES);
  for (const select of document.querySelectorAll(".method")) menu(select, "method", methods);
  startCatalogue();
  startShopper();
  startTitle();
  startList();
  startStorefront(model);
  startEditors();
  startComparison(methods);
  startResults();
  main.hidden = false;
  setTimeout(pollForChanges, POLL_MILLISECONDS);
}

watch(["language"], translate);
segments("languages", "language");
segments("views", "view");
get("model").then(start, (error) => byId("overview").append(fault(error)));
