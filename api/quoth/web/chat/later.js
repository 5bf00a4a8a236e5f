// The second bundle, imported once a visitor types, or has a conversation to come back to.

import { Conversation } from "./conversation.js";
import { addStyles } from "./dom.js";
import { guideLinks } from "./links.js";
import { Search } from "./search.js";

/** @param {import("./panel.js").Panel} panel */
export const start = (panel) => {
  addStyles(panel.shadow, STYLES);
  const search = new Search(panel);
  const conversation = new Conversation(panel, () => search.clear());
  guideLinks(panel, conversation);
  return conversation;
};
