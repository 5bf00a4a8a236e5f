// The bundle that a click imports. It holds only what an empty panel needs: see later.js.

import { Panel, fetchSetup } from "./panel.js";

/** @type {Panel | undefined} */
let panel;

/**
 * What the loader calls. If it rejects, the loader follows the link.
 * @param {HTMLElement} button
 * @param {string} [selection] The page's selected text. Absent when nobody clicked.
 */
export const open = async (button, selection) => {
  if (!panel) {
    const setup = await fetchSetup();
    // The other half of a double click may have got here first.
    panel ??= new Panel(setup, button);
  }
  await panel.open(button, selection);
};
