// The dialog in which staff fill in a form or confirm a change, and the fields that forms share.

import { byId, element, fault, focusOn } from "./dom.js";
import { state } from "./state.js";
import { say } from "./words.js";

/**
 * Open the dialog. Each of the `actions` is a button with a `word` and a function `act(form)`.
 * The dialog closes once `act` has succeeded. If `act` throws, the dialog stays open with the
 * error, so that nothing typed is lost. The first action is the main one.
 */
export function openDialog(heading, content, actions = []) {
  const dialog = byId("dialog");
  const opener = document.activeElement.dataset.key;
  const buttons = actions.map(({ word }, place) => element(place ? "button" : "button.primary", { value: word }, say(word)));
  const close = element("button.close", { type: "button", onclick: () => dialog.close() }, say(actions.length ? "cancel" : "close"));
  const trouble = element("div", {});
  // The browser's own validation messages would be in the browser's language.
  const form = element("form", { noValidate: true }, element("h2", {}, heading), content, trouble, element("div.choices", {}, buttons, close));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!event.submitter || form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    trouble.replaceChildren();
    try {
      checkFields(form);
      await actions[buttons.indexOf(event.submitter)].act(form);
      if (form.isConnected) dialog.close();
    } catch (error) {
      trouble.replaceChildren(fault(error));
      trouble.scrollIntoView({ block: "nearest" });
    }
    form.ariaBusy = "false";
  };
  // The button that opened the dialog may have been redrawn since.
  dialog.onclose = () => focusOn(opener);
  dialog.replaceChildren(form);
  dialog.showModal();
  return form;
}

function checkFields(form) {
  const wrong = [...form.elements].find((box) => !box.validity.valid || (box.required && !box.value.trim()));
  if (!wrong) return;
  wrong.focus();
  const value = wrong.labels[0].firstChild.textContent;
  throw new Error(say(wrong.type === "date" ? "refused.bad_date" : "refused.blank", { value }));
}

export function field(word, box, ...hints) {
  return element("label.field", {}, element("span", {}, say(word)), box, hints);
}

export function dateFields(rule) {
  const box = (name) => element("input", { type: "date", name, value: rule[name] ?? "", min: "2000-01-01", max: "2199-12-31" });
  return [element("div.pair", {}, field("firstDay", box("since")), field("lastDay", box("until"))), element("p.quiet", {}, say("datesHint"))];
}

export function datesIn({ elements }) {
  return { since: elements.since.value || null, until: elements.until.value || null };
}

/**
 * Return the fields of a rule that the user changed in a form. Saving only these fields keeps a
 * colleague's change to another field. Throws if the new dates would never apply.
 */
export function changedFields(before, after) {
  const changed = Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
  const { since, until } = after;
  if (since && until && until < since) throw new Error(say("refused.dates_reversed"));
  if (until && until !== before.until && until < state.model.today) throw new Error(say("refused.date_past", { value: until }));
  return Object.fromEntries(changed);
}

/** Describe a rule's dates, with a badge that says whether the rule applies today. */
export function period({ since, until }) {
  const { today } = state.model;
  let status = "active";
  if (since && today < since) status = "scheduled";
  if (until && until < today) status = "ended";
  const dates = [since && say("fromDay", { since }), until && say("untilDay", { until })].filter(Boolean);
  return { badge: element(`span.badge.${status}`, {}, say(status)), dates: dates.join(" ") || say("noEnd") };
}
