import { SILENCE_MS, routeUrl } from "./api.js";
import { Composer } from "./composer.js";
import { addStyles, el, iconButton } from "./dom.js";
import { makeRoom, pageScheme, root, runsLeftward, scrollingEnded, wide } from "./host.js";
import { bringAlong, recall } from "./storage.js";

/**
 * @typedef {import("./conversation.js").Conversation} Conversation
 * @typedef {object} Setup What the server says of one page.
 * @property {Record<string, string>} labels
 * @property {string[]} starters
 * @property {string} notice
 * @property {string} contact
 * @property {boolean} feedback
 */

const setupUrl = () =>
  routeUrl(`panel?${new URLSearchParams({ page: location.pathname, lang: root.lang })}`);

/** @returns {Promise<Setup>} */
export const fetchSetup = async () => {
  const response = await fetch(setupUrl());
  if (!response.ok) throw Error(response.statusText);
  return response.json();
};

/** The dialog, and its place on the page. What is said in it belongs to the Conversation. */
export class Panel {
  dialog = el("dialog");
  log = el("div", { className: "log", tabIndex: 0 });
  starters = el("div", { className: "starters" });
  composer = new Composer(this);
  #host = document.createElement("quoth-chat");
  shadow = this.#host.attachShadow({ mode: "open" });
  #title = el("h2");
  #hint = el("p", { className: "hint" });
  #notice = el("small");
  #speaker = el("div", { className: "unseen", role: "status" });
  #setupUrl = setupUrl();
  #button;
  /** @type {Conversation | undefined} */
  #conversation;
  /** @type {Promise<unknown> | undefined} */
  #loading;
  #failedLoads = 0;

  /**
   * @param {Setup} setup
   * @param {HTMLElement} button
   */
  constructor(setup, button) {
    const { dialog, composer } = this;
    const top = el(
      "div",
      { className: "top" },
      this.#title,
      iconButton("new", "", () => this.#reset()),
      iconButton("close", "", () => this.close()),
    );
    this.setup = setup;
    this.#button = button;
    this.log.append(this.starters);
    dialog.append(top, this.log, this.#hint, composer.node, this.#notice, this.#speaker);
    addStyles(this.shadow, STYLES);
    this.shadow.append(dialog);
    this.#label();
    composer.restore();
    composer.input.addEventListener("input", () => this.#load());
    this.#handleKeys();
    this.#watchPage();
  }

  /**
   * @param {HTMLElement} button
   * @param {string} [selection] The page's selected text. Absent when nobody clicked.
   */
  async open(button, selection) {
    const clicked = selection != null;
    this.#button = button;
    if (!clicked && !wide.matches) return;
    if (recall("turns")?.turns[0]) await this.#load();
    this.#show(clicked);
    if (clicked) this.composer.select(selection);
  }

  close() {
    this.#conversation?.save();
    this.dialog.close();
    makeRoom(0);
    this.#button.ariaExpanded = "false";
    this.#button.focus({ preventScroll: true });
    bringAlong(false);
  }

  /** @param {string} [starter] Asked in place of what is typed. */
  async submit(starter) {
    if (!(starter ?? this.composer.input.value).trim()) return;
    if (!this.#conversation) await this.#load();
    if (this.#conversation) this.#conversation.submit(starter);
    else this.hint(this.setup.labels.lost);
  }

  stop() {
    this.#conversation?.stop("stopped");
    this.composer.input.focus();
  }

  /** @param {string} text For a screen reader. */
  say(text) {
    this.#speaker.textContent = text;
  }

  /** @param {string} text Why the question is still in the input. */
  hint(text) {
    this.#hint.textContent = text;
    this.say(text);
  }

  /** Ask again for the starters, the labels and the notice. The old ones do if that fails. */
  async refresh() {
    const url = (this.#setupUrl = setupUrl());
    const setup = await fetchSetup().catch(() => {});
    if (!setup || url != this.#setupUrl) return;
    this.setup = setup;
    this.#label();
  }

  /** Import the rest of the chat, once. It never rejects, and may be tried again. */
  #load() {
    // A browser remembers that an import failed, so each try needs an address of its own.
    const url = routeUrl(this.#failedLoads ? `later.js?try=${this.#failedLoads}` : "later.js");
    return (this.#loading ??= new Promise((resolve, reject) => {
      import(url).then(resolve, reject);
      setTimeout(reject, SILENCE_MS);
    }).then(
      (later) => (this.#conversation = later.start(this)),
      () => {
        this.#failedLoads++;
        this.#loading = undefined;
      },
    ));
  }

  #reset() {
    this.#conversation?.clear();
    this.composer.set(this.composer.input.value, "");
    this.composer.input.focus();
  }

  #label() {
    const { labels, starters, notice } = this.setup;
    const { input } = this.composer;
    const buttons = starters.map((text) =>
      el("button", { dir: "auto", onclick: () => this.submit(text) }, text),
    );
    Object.assign(this.dialog, { ariaLabel: labels.title, lang: labels.lang, dir: labels.dir });
    for (const button of this.dialog.querySelectorAll(":is(.top, .compose) > button")) {
      Object.assign(button, { title: labels[button.className], ariaLabel: labels[button.className] });
    }
    this.#title.textContent = labels.title;
    this.#notice.textContent = notice;
    this.starters.replaceChildren(el("p", {}, labels.intro), ...buttons);
    input.ariaLabel = labels.placeholder;
    input.placeholder = this.starters.parentNode ? labels.placeholder : labels.follow_up;
  }

  /** @param {boolean} takesFocus False when the panel comes along to a new page. */
  async #show(takesFocus) {
    const { dialog, composer } = this;
    if (this.#host.parentNode != document.body) {
      // A router's copy of an earlier page has an empty copy of the panel.
      document.querySelector("quoth-chat")?.remove();
      // Last in the page, or a citation would highlight the panel's own copy of its quote.
      document.body.append(this.#host);
    }
    // Beside the page it must not be modal: a link in a modal dialog highlights nothing.
    if (dialog.open && dialog.matches(":modal") == wide.matches) dialog.close();
    if (wide.matches) dialog.open = true;
    else if (!dialog.open) dialog.showModal();
    dialog.dataset.side = runsLeftward() ? "left" : "right";
    this.#button.ariaExpanded = "true";
    this.#fit();
    composer.fit();
    this.#conversation?.returnToPlace();
    bringAlong(wide.matches);
    if (this.#setupUrl != setupUrl()) this.refresh();
    if (takesFocus) composer.input.focus({ preventScroll: true });
    else await scrollingEnded();
    makeRoom(wide.matches ? dialog.offsetWidth : 0);
  }

  /** Follow the page's colours, and keep the field in use above a phone's keyboard. */
  #fit() {
    const { style, dataset } = this.dialog;
    const view = !wide.matches && visualViewport?.scale == 1 && visualViewport;
    dataset.scheme = pageScheme();
    style.height = view ? `${view.height}px` : "";
    style.top = view ? `${view.offsetTop}px` : "";
    if (view) this.log.querySelector("input:focus")?.scrollIntoView({ block: "nearest" });
  }

  #handleKeys() {
    const { dialog } = this;
    // The page's shortcuts must not hear typing, nor its router a citation's click.
    for (const type of ["keyup", "keypress", "click"]) {
      dialog.addEventListener(type, (event) => event.stopPropagation());
    }
    dialog.onkeydown = (event) => {
      const isShortcut = event.key == "k" && (event.ctrlKey || event.metaKey);
      if (!isShortcut) event.stopPropagation();
      if (event.key == "Escape" && !event.isComposing && !event.defaultPrevented) {
        event.preventDefault();
        this.close();
      }
    };
    dialog.oncancel = () => this.close();
  }

  #watchPage() {
    const fit = () => this.dialog.open && this.#fit();
    wide.onchange = () => this.dialog.open && this.#show(true);
    visualViewport?.addEventListener("resize", fit);
    visualViewport?.addEventListener("scroll", fit);
    matchMedia("(prefers-color-scheme: dark)").onchange = fit;
    const themes = new MutationObserver(fit);
    const watchTheme = () => {
      for (const node of [root, document.body]) themes.observe(node, { attributes: true });
    };
    watchTheme();
    new MutationObserver(() => {
      if (!document.body) return;
      watchTheme();
      this.#followRouter();
    }).observe(root, { childList: true, subtree: true });
    addEventListener("popstate", () => this.#followRouter());
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      // Other pages have had the conversation since this one was put aside.
      this.composer.restore();
      if (this.#conversation) this.#conversation.restore();
      else if (recall("turns")?.turns[0]) this.#load();
    });
    document.addEventListener("selectionchange", () => {
      const selection = getSelection();
      if (!this.dialog.open || !selection?.rangeCount) return;
      // A selection inside the panel is reported as empty, or as being in the shadow tree.
      const range = selection.getRangeAt(0);
      const isOfPage = !range.collapsed && document.contains(range.startContainer);
      if (isOfPage) this.composer.select(`${selection}`);
    });
  }

  /** A router changes the page with no load, and may throw away the button and the panel. */
  #followRouter() {
    /** @type {HTMLElement | null} */
    const button = this.#button.isConnected ? null : document.querySelector("a[data-quoth]");
    if (button) {
      this.#button = button;
      // Not every router runs the new page's loader.
      button.style.cssText ||= button.dataset.css ?? "";
      button.onclick ??= (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        this.open(button, `${getSelection()}`);
      };
    }
    const hasMoved = !this.#host.isConnected || this.#setupUrl != setupUrl();
    if (!this.dialog.open || !hasMoved) return;
    if (wide.matches) this.#show(false);
    else this.close();
  }
}
