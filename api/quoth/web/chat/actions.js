// What a visitor can do with a finished answer.

import { SILENCE_MS, post } from "./api.js";
import { el, iconButton } from "./dom.js";

/** @typedef {import("./panel.js").Panel} Panel */

/**
 * @param {string} text
 * @param {Panel} panel
 */
export const copyButton = (text, panel) => {
  const { labels } = panel.setup;
  const button = iconButton("copy", labels.copy, async () => {
    await navigator.clipboard.writeText(text);
    panel.say(labels.copied);
    button.dataset.done = labels.copied;
    setTimeout(() => delete button.dataset.done, 1500);
  });
  // Pages on plain HTTP have no clipboard.
  return navigator.clipboard ? button : "";
};

/**
 * @param {import("./turn.js").Saved} saved It takes the vote and the note.
 * @param {HTMLElement} row The note's field opens below this.
 * @param {Panel} panel
 */
export const voteButtons = (saved, row, panel) => {
  const { labels } = panel.setup;
  const note = el("input", { placeholder: labels.note, ariaLabel: labels.note, maxLength: 1000 });
  const form = el("form", {}, note, el("button", {}, labels.send));
  const reply = el("span");
  const show = () => {
    for (const vote of votes) vote.ariaPressed = `${vote.className == saved.vote}`;
  };
  const send = async () => {
    saved.note = note.value;
    const body = { id: saved.done?.id, helpful: saved.vote == "yes", note: saved.note };
    const response = await post("feedback", body, AbortSignal.timeout(SILENCE_MS)).catch(() => {});
    reply.textContent = response?.ok ? labels.thanks : labels.failed;
    panel.say(reply.textContent);
  };
  const votes = ["yes", "no"].map((name) =>
    iconButton(name, labels[name], () => {
      saved.vote = name;
      show();
      row.after(form);
      form.scrollIntoView({ block: "nearest" });
      send();
    }),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    votes.find((vote) => vote.className == saved.vote)?.focus();
    form.remove();
    send();
  };
  note.value = saved.note ?? "";
  show();
  return [...votes, reply];
};
