// Save changes to the editors' rules, so that no change is lost, and say what was saved.

import { get, post, refreshModel } from "./api.js";
import { byId, element, fault, removeButton } from "./dom.js";
import { state, watch } from "./state.js";
import { say } from "./words.js";

const MOST_ATTEMPTS = 8;
let lastEdit = Promise.resolve();

/**
 * Save the edit that `changeFor(rules)` returns. This page's edits are sent one at a time. If
 * somebody else changed the rules meanwhile, `changeFor` is called again with the newer rules.
 */
export function edit(changeFor) {
  const saved = lastEdit.then(() => save(changeFor));
  lastEdit = saved.catch(() => {});
  return saved;
}

async function save(changeFor) {
  for (let attempt = 1; ; attempt++) {
    const rules = await get("editors");
    try {
      await post("editors", { ...changeFor(rules), revision: rules.revision });
      break;
    } catch (error) {
      if (error.code !== "conflict" || attempt === MOST_ATTEMPTS) throw error;
    }
  }
  // The edit is saved even if this call fails. The next poll then redraws the page.
  await refreshModel().catch(() => {});
}

/** Return the boost or picked shelf with this name, or throw if somebody has removed it. */
export function ruleNamed(rules, name) {
  const rule = rules.find((one) => one.name === name);
  if (!rule) throw new Error(say("refused.gone", { value: name }));
  return rule;
}

/** Build a button that changes the rules. `act` may throw, and its error is shown as a notice. */
export function editButton(selector, label, act, properties = {}) {
  const onclick = async () => {
    if (!byId("notice").contains(button)) clearNotice();
    button.ariaBusy = "true";
    await Promise.resolve().then(act).catch(notifyOfFault);
    button.ariaBusy = "false";
  };
  const locked = state.model.may_write ? {} : { disabled: true, title: say("readOnly") };
  const button = element(`button.edit.${selector}`, { type: "button", onclick, ...properties, ...locked }, label);
  return button;
}

/** Say at the foot of the window what was done. `undo`, if given, is a `changeFor` that takes it back. */
export function notify(sentence, undo) {
  const undoButton = undo && editButton("undo", say("undo"), () => edit(undo).then(() => notify(say("undone"))));
  showNotice(element("p", {}, sentence), undoButton);
}

export function notifyOfFault(error) {
  showNotice(fault(error));
}

function showNotice(...content) {
  byId("notice").replaceChildren(...content.filter(Boolean), removeButton(say("notice"), clearNotice));
}

function clearNotice() {
  byId("notice").replaceChildren();
}

watch(["language", "view"], clearNotice);
