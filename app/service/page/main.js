// Start each part of the page, and poll the service for changes.

import { startAddress } from "./address.js";
import { refreshModel } from "./api.js";
import { startBlocks } from "./blocks.js";
import { startBoosts } from "./boosts.js";
import { startCatalogue } from "./catalogue.js";
import { startComparison } from "./comparison.js";
import { byId, fault, menu, segments, show } from "./dom.js";
import { startExperiments } from "./experiments.js";
import { startList } from "./list.js";
import { startPicked } from "./picked.js";
import { startPins } from "./pins.js";
import { startResults } from "./results.js";
import { startShopper } from "./shopper.js";
import { state, update, watch } from "./state.js";
import { startStorefront } from "./storefront.js";
import { BREAKDOWNS } from "./tables.js";
import { startTitle } from "./title.js";
import { say } from "./words.js";

const VIEWS = ["explore", "storefront", "rules", "results", "compare"];
const APPROACHES = ["hybrid", "content", "collaborative"];
const POLL_MILLISECONDS = 1500;

function translate() {
  document.documentElement.lang = state.language;
  for (const one of document.querySelectorAll("[data-word]")) one.textContent = say(one.dataset.word);
  for (const one of document.querySelectorAll("[data-hint]")) {
    one.placeholder = one.ariaLabel = say(one.dataset.hint);
  }
}

/** Ignore the second click of a double click, because another title's button may be under it by then. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

async function poll() {
  const isFirst = state.model === null;
  try {
    await refreshModel();
    byId("offline").replaceChildren();
  } catch (error) {
    update({ online: false });
    if (byId("offline").textContent !== error.message) byId("offline").replaceChildren(fault(error));
  }
  setTimeout(poll, POLL_MILLISECONDS);
  if (isFirst && state.model) start(state.model);
}

function start({ method, approach, variety, novelty, methods, placements, language }) {
  update({ method, approach, variety, novelty });
  startAddress({
    view: VIEWS,
    method: methods,
    approach: APPROACHES,
    kind: ["both", "content", "together"],
    placement: placements,
    breakdown: Object.keys(BREAKDOWNS),
  });

  const main = document.querySelector("main");
  // Declare the catalogue's language, or the browser may draw Chinese characters with a Japanese
  // font.
  watch(["language"], () => (main.lang = byId("dialog").lang = language === "en" ? state.language : language));
  watch(["view"], () => {
    main.dataset.view = state.view;
    for (const view of VIEWS) byId(view).hidden = view !== state.view;
  });
  watch(["model"], () => (byId("read-only").hidden = state.model.may_write));
  show("overview", [], () => say("overview", state.model));
  for (const select of document.querySelectorAll(".approach")) menu(select, "approach", APPROACHES);
  for (const select of document.querySelectorAll(".method")) menu(select, "method", methods);
  startCatalogue();
  startShopper();
  startTitle();
  startList();
  startStorefront();
  startBoosts();
  startPicked();
  startBlocks();
  startPins();
  startComparison(methods);
  startResults();
  startExperiments();
  main.hidden = false;
}

watch(["language"], translate);
segments("languages", "language");
segments("views", "view");
addEventListener("click", ignoreSecondClick, { capture: true });
poll();
