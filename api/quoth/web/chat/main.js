import { routeUrl } from "./api.js";
import { root } from "./host.js";
import { Panel } from "./panel.js";

customElements.define("quoth-chat", Panel);

/** @type {Promise<Panel> | undefined} */
let panel;

/**
 * What the loader calls. If it rejects, the loader follows the link.
 * @param {HTMLElement} button
 * @param {string} [selection]
 */
export const open = async (button, selection) => {
  const query = new URLSearchParams({ page: location.pathname, lang: root.lang });
  panel ??= fetch(routeUrl(`panel?${query}`)).then(async (response) =>
    // Last in the page, or a citation would highlight the panel's own copy of its quote.
    document.body.appendChild(new Panel(await response.json(), button)),
  );
  (await panel).open(selection);
};
