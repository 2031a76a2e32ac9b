// Create, preview, change and end boosts.
//
// A draft is a boost that is not saved yet: { boost, isNew, changes }. `changes` holds the fields
// that the user changed.

import { countMeeting, get } from "./api.js";
import { changedFields, dateFields, datesIn, field, openDialog, period } from "./dialog.js";
import { byId, element, empty, fault, quiet, show } from "./dom.js";
import { edit, editButton, notify, ruleNamed } from "./editing.js";
import { state, update } from "./state.js";
import { nameOf, say } from "./words.js";

const BLANK = { name: "", where: [], strength: 0.5, placements: [], since: null, until: null };
/** A strength of 1 divides a title's place by this number, as in recommend/request/boosts.py. */
const FULL_FACTOR = 16;
const EXAMPLE_PLACE = 20;
const NOT_FOR_CONDITIONS = ["description", "foreword", "url", "image"];

export function startBoosts() {
  const create = () => openForm({ boost: BLANK, isNew: true, changes: {} });
  show("new-boost", [], () => editButton("primary", say("newBoost"), create, { key: "new-boost" }));
  show("boosts", ["view"], async () => {
    if (state.view !== "rules") return null;
    const { boosts } = await get("editors");
    return boosts.length ? element("ul.rows", { key: "boosts" }, await Promise.all(boosts.map(boostRow))) : empty("noBoosts");
  });
  show("draft", ["view", "draft"], () => state.view === "storefront" && state.draft && draftBanner(state.draft));
}

async function summary(boost) {
  const { badge, dates } = period(boost);
  const places = boost.placements.map((name) => nameOf("placement", name)).join(" / ") || say("everyList");
  const sentence = (count) => (count ? quiet(say("meeting", { count })) : fault(new Error(say("noneMeeting"))));
  const meeting = await countMeeting(boost.where).then(sentence, fault);
  const conditions = element("div.chips", {}, boost.where.map((condition) => element("span.chip", {}, condition)));
  const strength = say("strengthOf", { strength: `${boost.strength > 0 ? "+" : ""}${boost.strength}` });
  return { badge, details: [conditions, quiet([strength, places, dates].join(" · ")), meeting] };
}

async function boostRow(boost, place) {
  const { badge, details } = await summary(boost);
  const end = async () => {
    await edit(() => ({ end_boosts: [boost.name] }));
    notify(say("boostEnded", boost), () => ({ boosts: [boost] }));
  };
  const buttons = [
    editButton("change", say("change"), () => openForm({ boost, isNew: false, changes: {} }), { key: `boosts/change ${place}` }),
    editButton("end", say("endBoost"), end, { key: `boosts/end ${place}` }),
  ];
  return element("li", {}, element("div", {}, element("h3", {}, boost.name, badge), details), element("div.choices", {}, buttons));
}

async function draftBanner(draft) {
  const { details } = await summary(draft.boost);
  const buttons = [
    editButton("primary", say("saveBoost"), () => save(draft)),
    editButton("change", say("change"), () => openForm(draft), { key: "draft" }),
    element("button.edit.discard", { onclick: () => update({ draft: null }) }, say("discard")),
  ];
  const heading = element("h2", {}, say("previewing", draft.boost));
  return element("section.panel", {}, element("div.bar", {}, heading, element("div.choices", {}, buttons)), details, quiet(say("draftHint")));
}

function openForm(draft) {
  const { boost, isNew } = draft;
  const name = element("input", { name: "name", value: boost.name, required: true, maxLength: 100, readOnly: !isNew, autocomplete: "off" });
  const content = [field("boostName", name), conditionsField(boost), strengthField(boost), placementsField(boost), dateFields(boost)];
  const edited = async (form) => {
    const changes = changedFields(shown, boostIn(form));
    const next = { boost: { ...boost, ...changes }, isNew, changes: { ...draft.changes, ...changes } };
    await countMeeting(next.boost.where);
    return next;
  };
  const actions = [
    { word: "preview", act: async (form) => preview(await edited(form)) },
    { word: "saveBoost", act: async (form) => save(await edited(form)) },
  ];
  const shown = boostIn(openDialog(say(isNew ? "newBoost" : "changeBoost"), content, actions));
}

function boostIn(form) {
  const data = new FormData(form);
  const where = data.get("where").split("\n").map((line) => line.trim()).filter(Boolean);
  return { name: data.get("name").trim(), where, strength: Number(data.get("strength")), placements: data.getAll("placements"), ...datesIn(form) };
}

function conditionsField({ where }) {
  const box = element("textarea", { name: "where", value: where.join("\n"), required: true, rows: 2, placeholder: say("conditionsExample") });
  const starter = (column) => {
    const onclick = () => {
      box.value = `${box.value.trim()}\n${nameOf("column", column)}=`.trimStart();
      box.focus();
    };
    return element("button.phrase", { type: "button", onclick }, nameOf("column", column));
  };
  const columns = state.model.columns.filter((column) => !NOT_FOR_CONDITIONS.includes(column));
  return element("div", {}, field("conditions", box), quiet(say("conditionsHint")), element("div.chips", {}, columns.map(starter)));
}

function strengthField({ strength }) {
  const box = element("input", { type: "range", name: "strength", min: -1, max: 1, step: 0.05, value: strength });
  const effect = element("span.quiet", {});
  box.oninput = () => {
    const to = Math.round(EXAMPLE_PLACE / FULL_FACTOR ** box.valueAsNumber);
    effect.textContent = say("strengthEffect", { strength: box.value, from: EXAMPLE_PLACE, to });
  };
  box.oninput();
  return field("strength", box, effect);
}

function placementsField({ placements }) {
  const choice = (value) => {
    const box = element("input", { type: "checkbox", name: "placements", value, checked: placements.includes(value) });
    return element("label.chip", {}, box, nameOf("placement", value));
  };
  const names = [...new Set([...state.model.placements, ...placements])];
  return element("div", {}, element("p", {}, say("boostPlaces")), element("div.chips", {}, names.map(choice)));
}

/** Show the storefront under the draft, on a placement to which the boost applies. */
function preview(draft) {
  const pages = draft.boost.placements.filter((name) => state.model.placements.includes(name));
  const placement = pages.length && !pages.includes(state.placement) ? pages[0] : state.placement;
  update({ draft, placement, view: "storefront" });
  // On a phone, the storefront is below the catalogue.
  byId("draft").addEventListener("shown", ({ target }) => target.scrollIntoView({ block: "nearest" }), { once: true });
}

async function save({ boost, isNew, changes }) {
  await edit(({ boosts }) => {
    if (!isNew) return { boosts: [{ ...ruleNamed(boosts, boost.name), ...changes }] };
    // An equal boost is this draft itself, saved by an attempt whose answer was lost.
    const differs = (saved) => Object.keys(BLANK).some((key) => String(saved[key]) !== String(boost[key]));
    if (boosts.some((saved) => saved.name === boost.name && differs(saved))) throw new Error(say("refused.name_taken", { value: boost.name }));
    return { boosts: [boost] };
  });
  update({ draft: null, view: "rules" });
  notify(say("boostSaved", boost));
}
