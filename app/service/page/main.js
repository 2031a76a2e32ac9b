// Open the model, with a token if it wants one, and start each part of the page.

import { get, useToken } from "./api.js";
import { startCatalogue } from "./catalogue.js";
import { startComparison } from "./comparison.js";
import { byId, fault, menu, segments, show } from "./dom.js";
import { startList } from "./list.js";
import { startShopper } from "./shopper.js";
import { state, watch } from "./state.js";
import { startTitle } from "./title.js";
import { say } from "./words.js";

function translate() {
  document.documentElement.lang = state.language;
  for (const one of document.querySelectorAll("[data-word]")) one.textContent = say(one.dataset.word);
  for (const one of document.querySelectorAll("[data-hint]")) {
    one.placeholder = one.ariaLabel = say(one.dataset.hint);
  }
}

async function unlocked(why = "tokenHint") {
  try {
    return await get("model");
  } catch (error) {
    if (error.status !== 401) throw error;
  }
  byId("why-locked").textContent = say(why);
  byId("lock").showModal();
  await new Promise((closed) => (byId("lock").onclose = closed));
  useToken(byId("token").value.trim());
  byId("token").value = "";
  return unlocked("tokenWrong");
}

function start(model) {
  const main = document.querySelector("main");
  // The same character has other shapes in a Japanese font, which a browser might otherwise pick.
  watch(["language"], () => (main.lang = model.language === "en" ? state.language : model.language));
  watch(["view"], () => {
    for (const view of ["explore", "compare"]) byId(view).hidden = view !== state.view;
  });
  show("overview", ["visit"], async () => say("overview", await get("model")));
  for (const select of document.querySelectorAll(".approach")) {
    menu(select, "approach", ["hybrid", "content", "collaborative"]);
  }
  startCatalogue();
  startShopper();
  startTitle();
  startList(model.methods);
  startComparison(model.methods);
  main.hidden = false;
}

watch(["language"], translate);
segments("languages", "language");
segments("views", "view");
unlocked().then(start, (error) => byId("overview").append(fault(error)));
