// What the panel's links do: show their quotes, and land on them.

import { el } from "./dom.js";
import { wide } from "./host.js";

/**
 * @typedef {import("./panel.js").Panel} Panel
 * @typedef {import("./conversation.js").Conversation} Conversation
 */

/**
 * @param {Panel} panel
 * @param {Conversation} conversation
 */
export const guideLinks = (panel, conversation) => {
  const skip = el("button", { className: "skip" }, panel.setup.labels.skip);
  skip.onclick = () => {
    const answers = [...panel.log.querySelectorAll(".answer:has(.cite)")];
    /** @type {HTMLElement | null | undefined} */ (answers.at(-1)?.querySelector(".cite"))?.focus();
  };
  panel.composer.node.before(skip);
  showQuotes(panel.dialog, conversation);
  panel.dialog.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    const isModified = event.ctrlKey || event.metaKey || event.shiftKey;
    if (link?.host && !isModified) follow(link, panel, conversation);
  });
};

/**
 * Prepare a link that the browser is about to follow.
 * @param {HTMLAnchorElement} link
 * @param {Panel} panel
 * @param {Conversation} conversation
 */
const follow = (link, panel, conversation) => {
  const isOwn = link.origin == location.origin;
  const isHere = isOwn && pagePath(link) == pagePath(location);
  const quote = conversation.citationOf(link)?.quote ?? "";
  const mayBeStale = isHere && !bare(document.body.textContent).includes(bare(quote));
  // With the page's own address, a citation of this page scrolls to it and reloads nothing.
  if (isHere) Object.assign(link, { pathname: location.pathname, search: location.search });
  const stays = isHere && link.hash && !mayBeStale;
  // Leaving would cut short the answer that is being written.
  link.target = conversation.busy && !stays ? "_blank" : "";
  // Only a tab that has an opener starts with a copy of this one's storage.
  if (isOwn) link.rel = "opener";
  conversation.save();
  if (link.target) return;
  if (!wide.matches) panel.close();
  if (mayBeStale && link.hash) reloadIfRepublished(link.href, quote).catch(() => {});
};

/** @param {{pathname: string}} address */
const pagePath = ({ pathname }) => pathname.replace(/\/index\.html?$/, "/");

/** @param {string} text */
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** @param {string} text */
const bare = (text) => wordsOf(text).join("");

/**
 * Load the page again if the site now has more of the quote than this copy does.
 * Some quotes, such as a table's rows, are in no copy word for word.
 * @param {string} url
 * @param {string} quote
 */
const reloadIfRepublished = async (url, quote) => {
  const response = await fetch(url, { cache: "no-cache" });
  const published = new DOMParser().parseFromString(await response.text(), "text/html");
  const [now, before] = [published, document].map(({ body }) => bare(body.textContent));
  const parts = [bare(quote), ...wordsOf(quote)];
  if (!response.ok || !parts.some((part) => now.includes(part) && !before.includes(part))) return;
  // A reload would forget the highlight, and going to the present address would only scroll.
  history.replaceState(history.state, "", "?republished");
  location.replace(url);
};

/**
 * Show a marker's quote on hover and on focus.
 * @param {HTMLDialogElement} dialog
 * @param {Conversation} conversation
 */
const showQuotes = (dialog, conversation) => {
  const tip = el("div", { id: "tip", role: "tooltip", dir: "auto", hidden: true });
  /** @param {Event} event */
  const show = (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (tip.contains(target)) return;
    const citation = target.matches(".cite") && conversation.citationOf(target);
    tip.hidden = !citation;
    if (!citation) return;
    const { top, bottom } = target.getBoundingClientRect();
    tip.replaceChildren(el("b", {}, citation.title), el("q", {}, citation.quote));
    tip.style.top = `${bottom > innerHeight / 2 ? top - tip.offsetHeight : bottom}px`;
    target.setAttribute("aria-describedby", "tip");
  };
  /** @param {KeyboardEvent} event */
  const dismiss = (event) => {
    if (event.key != "Escape" || tip.hidden) return;
    event.preventDefault();
    tip.hidden = true;
  };
  dialog.append(tip);
  dialog.addEventListener("pointerover", show);
  dialog.addEventListener("focusin", show);
  dialog.addEventListener("keydown", dismiss, { capture: true });
  dialog.onpointerleave = () => (tip.hidden = true);
};
