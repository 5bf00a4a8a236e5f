import { post, readEvents, routeUrl } from "./api.js";
import { el, iconButton } from "./dom.js";
import { makeRoom, pageScheme, root, stored, wide } from "./host.js";
import { Turn } from "./turn.js";

// The loader opens the panel on a new page if this key is set.
const OPEN_KEY = "quoth";
const TURNS_KEY = routeUrl("turns");

export class Panel extends HTMLElement {
  /** @type {Turn[]} */
  #turns = [];
  /** @type {AbortController | undefined} */
  #request;
  #selection = "";
  #savedScroll = 0;
  #dialog;
  #setup;
  #opener;
  #log = el("div", { className: "log", tabIndex: 0 });
  #quote = el("div", { className: "quote" });
  #tip = el("div", { id: "tip", role: "tooltip", dir: "auto", hidden: true });
  #speaker = el("div", { className: "unseen", role: "status" });
  #input = el("textarea", { rows: 1, dir: "auto", enterKeyHint: "send" });

  /**
   * @param {import("./turn.js").Setup} setup
   * @param {HTMLElement} opener
   */
  constructor(setup, opener) {
    super();
    const { labels } = setup;
    const input = this.#input;
    const sheet = new CSSStyleSheet();
    const shadow = this.attachShadow({ mode: "open" });
    const dialog = el(
      "dialog",
      { ariaLabel: labels.title, lang: labels.lang, dir: labels.dir },
      el(
        "div",
        { className: "top" },
        el("h2", {}, labels.title),
        iconButton("new", labels.new, () => this.#reset()),
        iconButton("close", labels.close, () => this.#close()),
      ),
      this.#log,
      el(
        "div",
        { className: "compose" },
        this.#quote,
        input,
        iconButton("send", labels.send, () => this.#submit()),
        // It takes the place of Send, and so gets the second half of a double click.
        iconButton("stop", labels.stop, (event) => event.detail > 1 || this.#stop()),
      ),
      el("small", {}, setup.notice),
      this.#tip,
      this.#speaker,
    );
    this.#setup = setup;
    this.#opener = opener;
    this.#dialog = dialog;
    // Unlike a style element, this is allowed by default-src 'self'.
    sheet.replaceSync(STYLES);
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(dialog);

    input.ariaLabel = labels.placeholder;
    input.onkeydown = (event) => {
      // Safari ends composition before keydown, and then only the key code tells.
      if (event.key == "Enter" && !event.shiftKey && !event.isComposing && event.keyCode != 229) {
        event.preventDefault();
        this.#submit();
      }
    };
    dialog.onkeyup = dialog.onkeypress = (event) => event.stopPropagation();
    dialog.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key == "Escape" && !event.isComposing) {
        event.preventDefault();
        if (this.#tip.hidden) this.#close();
        this.#tip.hidden = true;
      }
    };
    dialog.oncancel = () => this.#close();
    dialog.onclick = (event) => this.#follow(event);
    for (const type of ["pointerover", "focusin"]) {
      dialog.addEventListener(type, (event) => this.#preview(event));
    }
    dialog.onpointerleave = () => (this.#tip.hidden = true);

    const fit = () => this.#fit();
    wide.onchange = () => dialog.open && this.#show();
    visualViewport?.addEventListener("resize", fit);
    visualViewport?.addEventListener("scroll", fit);
    matchMedia("(prefers-color-scheme: dark)").onchange = fit;
    for (const node of [root, document.body]) {
      new MutationObserver(fit).observe(node, { attributes: true });
    }
    addEventListener("pagehide", () => this.#save());
    addEventListener("pageshow", (event) => event.persisted && this.#restore());
    this.#restore();
  }

  /** @param {string} [selection] The page's selected text. Absent when nobody clicked. */
  open(selection) {
    if (selection == null && !wide.matches) return;
    this.#show();
    if (selection) this.#select(selection.trim().slice(0, 4000));
    this.#pin();
    if (selection == null) {
      this.#input.blur();
      this.#log.scrollTop = this.#savedScroll;
    }
  }

  #show() {
    const dialog = this.#dialog;
    dialog.close();
    // Beside the page it must not be modal: a link in a modal dialog highlights nothing.
    dialog[wide.matches ? "show" : "showModal"]();
    makeRoom(wide.matches ? dialog.offsetWidth : 0, dialog.dir == "rtl");
    this.#opener.ariaExpanded = "true";
    this.#input.focus();
    this.#fit();
    stored(OPEN_KEY, wide.matches ? "1" : "");
  }

  #close() {
    this.#dialog.close();
    makeRoom(0, this.#dialog.dir == "rtl");
    this.#opener.ariaExpanded = "false";
    this.#opener.focus({ preventScroll: true });
    stored(OPEN_KEY, "");
  }

  /** Follow the page's colours, and keep the input above a phone's keyboard. */
  #fit() {
    const { style } = this.#dialog;
    const view = !wide.matches && visualViewport?.scale == 1 && visualViewport;
    style.colorScheme = pageScheme();
    style.height = view ? `${view.height}px` : "";
    style.top = view ? `${view.offsetTop}px` : "";
  }

  /** @param {string} text */
  #select(text) {
    this.#selection = text;
    this.#quote.replaceChildren();
    if (!text) return;
    const remove = iconButton("close", this.#setup.labels.remove, () => {
      this.#select("");
      this.#input.focus();
    });
    this.#quote.append(el("q", { dir: "auto" }, text), remove);
  }

  #submit(question = this.#input.value.trim()) {
    if (!question || this.#request) return;
    this.#ask({ question, selection: this.#selection, page: location.pathname });
    this.#input.value = "";
    this.#select("");
  }

  #stop() {
    this.#request?.abort();
    this.#input.focus();
  }

  /**
   * @param {import("./turn.js").Asked} asked
   * @param {Turn} [old] The turn that this one replaces.
   */
  async #ask(asked, old) {
    const history = this.#turns.findLast((turn) => turn.done && turn != old)?.done.history;
    const turn = this.#add(asked);
    const { signal } = (this.#request = new AbortController());
    const body = { ...asked, lang: this.#dialog.lang };
    const replace = () => {
      this.#turns = this.#turns.filter((turn) => turn != old);
      old?.node.remove();
      this.#pin();
    };
    this.#input.focus();
    this.#dialog.className = "busy";
    // An answer stays until its replacement is sure to come.
    if (old?.text) this.#pin();
    else replace();
    try {
      let response = await post("stream", { ...body, history }, signal);
      if (response.status == 400 && (await response.json()).code.startsWith("history")) {
        response = await post("stream", body, signal);
      }
      if (response.ok) {
        if (old) replace();
        await readEvents(response, (event) => turn.handle(event));
      } else {
        const code = { 413: "too_long", 429: "wait" }[response.status] ?? "failed";
        turn.handle(["error", { code, wait: response.headers.get("Retry-After") ?? 60 }]);
        if (code == "too_long") this.#input.value ||= asked.question;
      }
    } catch {}
    if (turn.node.ariaBusy) turn.handle(["error", { code: signal.aborted ? "stopped" : "lost" }]);
    this.#request = undefined;
    if (this.#dialog.querySelector(".stop:focus")) this.#input.focus();
    this.#dialog.className = "";
    if (turn.node.isConnected) this.#speaker.textContent = turn.spoken;
    this.#save();
  }

  /** @param {import("./turn.js").Asked} asked */
  #add(asked) {
    const retry = (/** @type {Turn} */ old) => this.#request || this.#ask(asked, old);
    const say = (/** @type {string} */ text) => (this.#speaker.textContent = text);
    const turn = new Turn(asked, this.#setup, retry, say);
    if (!this.#turns[0]) this.#log.replaceChildren();
    this.#turns.push(turn);
    this.#log.append(turn.node);
    this.#input.placeholder = this.#setup.labels.follow_up;
    return turn;
  }

  /** Bring the latest question to the top. Nothing else ever scrolls the log. */
  #pin() {
    this.#log.scrollTop = this.#turns.at(-1)?.node.offsetTop ?? 0;
  }

  #reset() {
    this.#stop();
    stored(TURNS_KEY, "");
    this.#restore();
  }

  #save() {
    const turns = this.#turns.slice(-10).map((turn) => [turn.asked, turn.events]);
    stored(TURNS_KEY, JSON.stringify([turns, this.#input.value, this.#log.scrollTop]));
  }

  #restore() {
    const { labels, starters } = this.#setup;
    const buttons = starters.map((text) =>
      el("button", { dir: "auto", onclick: () => this.#submit(text) }, text),
    );
    this.#turns = [];
    this.#log.replaceChildren(el("div", { className: "starters" }, el("p", {}, labels.intro), ...buttons));
    this.#input.placeholder = labels.placeholder;
    const [turns = [], typed = "", scroll] = JSON.parse(stored(TURNS_KEY) || "[]");
    this.#input.value ||= typed;
    this.#savedScroll = scroll;
    for (const [asked, events] of turns) {
      const turn = this.#add(asked);
      for (const event of events) turn.handle(event);
      if (turn.node.ariaBusy) turn.handle(["error", { code: "lost" }]);
    }
  }

  /** @param {MouseEvent} event */
  #follow(event) {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link) return;
    const isHere = link.pathname == location.pathname && link.host == location.host;
    // With the page's own query, a citation of this page scrolls to it and reloads nothing.
    if (isHere) link.search = location.search;
    // Leaving would cut short the answer that is being written.
    link.target = this.#request && !(isHere && link.hash) ? "_blank" : "";
    if (!wide.matches && !link.target) this.#close();
  }

  /** @param {Event} event */
  #preview(event) {
    const tip = this.#tip;
    const target = /** @type {HTMLElement} */ (event.target);
    if (tip.contains(target)) return;
    tip.hidden = target.className != "cite";
    if (tip.hidden) return;
    const turn = this.#turns.find(({ node }) => node.contains(target));
    const { title = "", quote = "" } = turn?.citations[+target.innerText] ?? {};
    const { top, bottom } = target.getBoundingClientRect();
    tip.replaceChildren(el("b", {}, title), el("q", {}, quote));
    tip.style.top = `${bottom > innerHeight / 2 ? top - tip.offsetHeight : bottom}px`;
    target.setAttribute("aria-describedby", "tip");
  }
}
