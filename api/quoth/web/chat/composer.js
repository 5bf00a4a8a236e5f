import { el, iconButton } from "./dom.js";
import { recall, remember } from "./storage.js";

const LONGEST_SELECTION = 4000;

/** Where a question is written. It keeps the draft: what is typed, and the selected text. */
export class Composer {
  input = el("textarea", { rows: 1, dir: "auto", enterKeyHint: "send", autocomplete: "off" });
  node = el("div", { className: "compose" });
  selection = "";
  #quote = el("div", { className: "quote" });
  #panel;

  /** @param {import("./panel.js").Panel} panel */
  constructor(panel) {
    this.#panel = panel;
    this.input.oninput = () => this.set(this.input.value, this.selection);
    this.input.onkeydown = (event) => {
      // Safari ends composition before keydown, and then only the key code tells.
      if (event.key == "Enter" && !event.shiftKey && !event.isComposing && event.keyCode != 229) {
        event.preventDefault();
        panel.submit();
      }
    };
    this.node.append(
      this.#quote,
      this.input,
      iconButton("send", "", () => panel.submit()),
      // It takes the place of Send, and so gets the second half of a double click.
      iconButton("stop", "", (event) => event.detail > 1 || panel.stop()),
    );
  }

  /**
   * @param {string} typed
   * @param {string} selection
   */
  set(typed, selection) {
    // Assigning even the same text would break off a composition.
    if (this.input.value != typed) this.input.value = typed;
    this.selection = selection;
    this.#quote.replaceChildren();
    if (selection) {
      const remove = iconButton("close", this.#panel.setup.labels.remove, () => {
        this.set(this.input.value, "");
        this.input.focus();
      });
      this.#quote.append(el("q", { dir: "auto" }, selection), remove);
    }
    this.fit();
    remember("draft", { typed, selection });
  }

  /** @param {string} text Text of the page, to ask about. */
  select(text) {
    if (text.trim()) this.set(this.input.value, text.trim().slice(0, LONGEST_SELECTION));
  }

  restore() {
    const { typed = "", selection = "" } = recall("draft") ?? {};
    this.set(typed, selection);
  }

  /** Grow with the text. Not every browser has `field-sizing`. */
  fit() {
    const { style } = this.input;
    style.height = "";
    if (this.input.value && this.input.scrollHeight) style.height = `${this.input.scrollHeight}px`;
  }
}
