import { post } from "./api.js";
import { el, iconButton } from "./dom.js";

/**
 * @typedef {import("./api.js").StreamEvent} StreamEvent
 * @typedef {{url: string, title: string, quote?: string, section?: string, date?: string}} Link
 * @typedef {{question: string, selection: string, page: string}} Asked
 * @typedef {object} Setup
 * @property {Record<string, string>} labels
 * @property {string[]} starters
 * @property {string} notice
 * @property {string} contact
 * @property {boolean} feedback
 */

/** One question and its answer, drawn from the answer's events. Replaying them restores it. */
export class Turn {
  /** @type {StreamEvent[]} */
  events = [];
  /** @type {Link[]} */
  citations = [];
  text = "";
  #pages = el("div", { className: "pages" });
  #status = el("p", { className: "status" });
  #answer = el("div", { className: "answer", dir: "auto" });
  #end = el("div");
  #setup;
  #retry;
  #say;

  /**
   * @param {Asked} asked
   * @param {Setup} setup
   * @param {(turn: Turn) => void} retry
   * @param {(text: string) => void} say Speaks to a screen reader.
   */
  constructor(asked, setup, retry, say) {
    const { question, selection } = (this.asked = asked);
    this.#setup = setup;
    this.#retry = retry;
    this.#say = say;
    this.#status.append(setup.labels.reading);
    this.node = el(
      "article",
      { ariaBusy: "true" },
      selection && el("q", { dir: "auto" }, selection),
      el("h3", { className: "question", dir: "auto" }, question),
      this.#pages,
      this.#answer,
      this.#status,
      this.#end,
    );
  }

  /** The data of the event that ended the answer well, if one did. */
  get done() {
    return this.events.find(([name]) => name == "done")?.[1];
  }

  get spoken() {
    return `${this.#answer.innerText} ${this.#end.querySelector("p")?.innerText ?? ""}`;
  }

  /** @param {StreamEvent} event */
  handle(event) {
    const [name, data] = event;
    const { labels } = this.#setup;
    if (name == "sources") this.#pages.replaceChildren(...data.sources.map(pageLink));
    if (name == "status" && data.query) this.#status.textContent = `${labels.searching}: ${data.query}`;
    if (name == "citation") this.citations[data.n] = data;
    if (name == "text") {
      this.text += data.text;
      this.#status.textContent = "";
    }
    if (name == "html") this.#draw(data);
    if (name == "done" || name == "error") this.#finish(data);
    this.events.push(event);
  }

  /** @param {{add?: string, at: number, blocks?: string[]}} update */
  #draw({ add = "", at, blocks }) {
    if (!blocks) return this.#answer.querySelector("i")?.before(add);
    this.events = this.events.filter(([name, data]) => name != "html" || data.at < at);
    while (this.#answer.children[at]) this.#answer.children[at].remove();
    // The server rendered these, with raw HTML and images off.
    this.#answer.append(...blocks.map((innerHTML) => el("div", { innerHTML })));
  }

  /** @param {Record<string, any>} data That of `done`, or of `error`. */
  #finish(data) {
    const { id, mode, labels: notices = [], code, wait } = data;
    const { labels, contact, feedback } = this.#setup;
    const cited = this.citations.filter(Boolean);
    const flag = (/** @type {(Node | string)[]} */ ...content) =>
      this.#end.append(el("p", { className: "flag" }, ...content));
    const actions = el("div", { className: "actions" });

    this.node.ariaBusy = null;
    this.#status.remove();
    this.#answer.querySelector("i")?.remove();
    if (code == "refused") this.#answer.replaceChildren((this.text = ""));
    for (const pre of this.#answer.querySelectorAll("pre")) {
      const frame = el("div", { className: "code" }, this.#copyButton(pre.textContent.trimEnd()));
      pre.replaceWith(frame);
      frame.prepend(pre);
    }
    if (mode && !cited[0]) this.#pages.replaceChildren();
    if (code) flag((labels[code] ?? labels.failed).replace("{n}", wait));
    for (const name of notices) {
      const words = name == "contact" ? el("a", { href: contact }, labels.contact) : labels[name];
      const notice = el("p", { className: name == "quotes" ? "mode" : "flag" }, words);
      // The model may have written a few words before it failed.
      if (name == "quotes" || name == "closest") this.#answer.querySelector("blockquote")?.before(notice);
      else this.#end.append(notice);
    }
    if (cited[0] && code != "refused") {
      const items = cited.map((citation) => el("li", {}, pageLink(citation), ...dateOf(citation)));
      this.#end.append(el("ol", { className: "cited", ariaLabel: labels.sources }, ...items));
    }
    if (this.text) actions.append(this.#copyButton(this.text));
    actions.append(iconButton("retry", labels.retry, () => this.#retry(this)));
    if (id && feedback) this.#offerVotes(data, actions);
    this.#end.append(actions);
  }

  /** @param {string} text */
  #copyButton(text) {
    const { labels } = this.#setup;
    const button = iconButton("copy", labels.copy, async () => {
      await navigator.clipboard.writeText(text);
      this.#say(labels.copied);
      button.dataset.done = labels.copied;
      setTimeout(() => delete button.dataset.done, 1500);
    });
    // Pages on plain HTTP have no clipboard.
    return navigator.clipboard ? button : "";
  }

  /**
   * @param {Record<string, any>} done It takes the vote too, so that the vote is saved with it.
   * @param {HTMLElement} actions
   */
  #offerVotes(done, actions) {
    const { labels } = this.#setup;
    const note = el("input", { placeholder: labels.note, ariaLabel: labels.note, maxLength: 1000 });
    const reply = el("span");
    const show = () => {
      for (const vote of votes) vote.ariaPressed = `${vote.className == done.vote}`;
    };
    const send = async () => {
      const body = { id: done.id, helpful: done.vote == "yes", note: (done.note = note.value) };
      const response = await post("feedback", body).catch(() => {});
      this.#say((reply.textContent = response?.ok ? labels.thanks : labels.failed));
    };
    const form = el("form", {}, note, el("button", {}, labels.send));
    form.onsubmit = (event) => {
      event.preventDefault();
      votes[done.vote == "no" ? 1 : 0].focus();
      form.remove();
      send();
    };
    const votes = ["yes", "no"].map((name) =>
      iconButton(name, labels[name], () => {
        done.vote = name;
        show();
        actions.after(form);
        send();
      }),
    );
    note.value = done.note ?? "";
    show();
    actions.append(...votes, reply);
  }
}

/** @param {Link} link */
const pageLink = ({ url, title, section }) =>
  el("a", { href: url, dir: "auto" }, section ? `${title} › ${section}` : title);

/** @param {Link} link */
const dateOf = ({ date }) => (date ? [" · ", el("time", {}, date)] : []);
